"""Downloading, importing and deleting models."""

from functools import partial

from fastapi import APIRouter, Request, Response

from gpengine_service.api.downloads import attachment
from gpengine_service.api.new_models import create_and_reply
from gpengine_service.api.parsing.forms import query_fields, read_form
from gpengine_service.api.parsing.parameters import (
    ExactReference,
    IdempotencyKey,
    Reference,
    access_of,
    backend_of,
)
from gpengine_service.api.schemas.openapi import form_body, problems
from gpengine_service.api.schemas.replies import ModelReply
from gpengine_service.api.schemas.requests import ImportForm
from gpengine_service.operations import registry, train

router = APIRouter()

ZIP = "application/zip"
# Generated clients know bytes only as a stream of octets.
_BYTES = {"schema": {"type": "string", "format": "binary"}}


@router.get(
    "/models/{ref}/artifact",
    tags=["Saved models"],
    response_class=Response,
    responses={200: {"content": dict.fromkeys(("application/octet-stream", ZIP), _BYTES)}}
    | problems(404, 409, 422),
)
def download_a_model(request: Request, ref: Reference) -> Response:
    """The saved model, for `gpengine.load` or /models/import. It holds the training table."""
    store = backend_of(request).store
    record = registry.find_ready(store, ref)
    saved = registry.read_artifact(store, record.id)
    access_of(request).record_download("artifact", record)
    return Response(saved, media_type=ZIP, headers=attachment(record, ".zip"))


@router.post(
    "/models/import",
    tags=["Saved models"],
    status_code=201,
    response_model=ModelReply,
    responses=problems(409, 413, 415, 422),
    openapi_extra=form_body(ImportForm, "A saved model."),
)
async def import_a_model(request: Request, key: IdempotencyKey = None) -> Response:
    """Add a model that was downloaded from a service, or saved in Python. Nothing is refitted."""
    # An import has no fit to wait for, but clients send `wait` with every upload.
    saved, fields = await read_form(request, ImportForm, query_fields(request, ["wait"]))
    naming = train.Naming(fields.name, fields.allow_schema_change)
    add = partial(train.add_saved, backend_of(request), naming, saved)
    return await create_and_reply(request, add, saved, fields, key)


@router.delete(
    "/models/{ref}", tags=["Deletion"], status_code=204, responses=problems(404, 409, 422)
)
async def delete_a_model(request: Request, ref: ExactReference) -> None:
    """Delete one version. An unfinished fit is stopped, and its model is left as `cancelled`.

    A `train` key can delete only an unfinished fit that it started, and anything else needs
    `admin`. A second call removes a cancelled model's entry. A version that has an alias can't be
    deleted.
    """
    await registry.delete(backend_of(request), ref)
