"""Downloading, importing and deleting models."""

from urllib.parse import quote

from fastapi import APIRouter, Request, Response

from service.api.forms import read_form
from service.api.models import new_model_reply
from service.api.openapi import form_content, problems, request_body
from service.api.parameters import ExactReference, Reference, backend_of
from service.api.replies import ModelReply
from service.api.requests import ImportForm
from service.operations import catalogue, train

router = APIRouter()

ZIP = "application/zip"


@router.get(
    "/models/{ref}/artifact",
    tags=["Saved models"],
    response_class=Response,
    responses={200: {"content": {ZIP: {}}}} | problems(404, 409, 422),
)
def download_a_model(request: Request, ref: Reference) -> Response:
    """The saved model, for `gpengine.load` or /models/import. It holds the training table."""
    store = backend_of(request).store
    record = catalogue.find(store, ref)
    catalogue.require_ready(record)
    # A header can't hold a name in any alphabet as it is (RFC 6266).
    file_name = f"{record.name}-v{record.version}.zip"
    encoded = quote(file_name)
    disposition = f'filename="{encoded}"' if encoded == file_name else f"filename*=utf-8''{encoded}"
    return Response(
        catalogue.read_artifact(store, record.id),
        media_type=ZIP,
        headers={"Content-Disposition": f"attachment; {disposition}"},
    )


@router.post(
    "/models/import",
    tags=["Saved models"],
    status_code=201,
    response_model=ModelReply,
    responses=problems(413, 415, 422),
    openapi_extra=request_body(form_content(ImportForm, "A saved model.")),
)
async def import_a_model(request: Request) -> Response:
    """Add a model that was downloaded from a service, or saved in Python. Nothing is refitted."""
    saved, fields = await read_form(request, ImportForm)
    return new_model_reply(await train.import_saved(backend_of(request), fields.name, saved))


@router.delete("/models/{ref}", tags=["Deletion"], status_code=204, responses=problems(404, 422))
async def delete_a_model(request: Request, ref: ExactReference) -> None:
    """Delete one version. An unfinished fit is stopped, and its model is left as `cancelled`."""
    await catalogue.delete(backend_of(request), ref)
