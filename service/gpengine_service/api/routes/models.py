"""Fitting, listing and reading models."""

from functools import partial
from typing import Annotated, Any
from urllib.parse import urlencode

from anyio import to_thread
from fastapi import APIRouter, Query, Request, Response

from gpengine.tables import row_model
from gpengine_service.api.middleware.prefix import public_path
from gpengine_service.api.new_models import STILL_FITTING, create_and_reply
from gpengine_service.api.parsing.parameters import (
    DEFAULT_WAIT_SECONDS,
    IdempotencyKey,
    Preview,
    Reference,
    Wait,
    backend_of,
)
from gpengine_service.api.parsing.uploads import read_upload
from gpengine_service.api.schemas import examples
from gpengine_service.api.schemas.openapi import problems, table_body
from gpengine_service.api.schemas.replies import JSONReply, ModelPage, ModelReply, ValidationReply
from gpengine_service.api.schemas.requests import FitForm, FitRequest, PageQuery
from gpengine_service.operations import registry, train

router = APIRouter(tags=["Models"])


@router.post(
    "/models",
    status_code=201,
    response_model=ModelReply,
    response_description="The model is ready.",
    responses=STILL_FITTING | problems(409, 413, 415, 422, 429),
    openapi_extra=table_body(FitRequest, FitForm, examples.FIT),
)
async def fit_a_model(
    request: Request, wait: Wait = DEFAULT_WAIT_SECONDS, key: IdempotencyKey = None
) -> Response:
    """Send the table as JSON `rows`, as a form's `file`, or as the body. The rest is inferred.

    A client that hangs up doesn't stop the fit. A fit that fails during the wait is a 422
    `fit_failed`, and one that is deleted a 409 `fit_cancelled`. Both have a `Location`. After any
    other refusal, nothing is stored.
    """
    table, fields = await read_upload(request, FitRequest, FitForm, ["wait"])
    naming = train.Naming(fields.name, fields.allow_schema_change)
    add = partial(train.add_table, backend_of(request), naming, table, fields.options())
    return await create_and_reply(request, add, table, fields, key, wait)


@router.post(
    "/models/validate",
    response_model=ValidationReply,
    response_description="The report, whether or not the table is valid.",
    responses=problems(413, 415, 422),
    openapi_extra=table_body(FitRequest, FitForm, examples.FIT),
)
async def validate_a_table(request: Request, preview: Preview = 0) -> Response:
    """The roles that /models would infer, and every problem. Nothing is fitted or stored.

    It takes any request that /models takes. Only one that is malformed or past a limit is an error.
    """
    # `wait` is let through, so that any request to /models can be tried here as it is.
    table, fields = await read_upload(request, FitRequest, FitForm, ["wait", "preview"])
    naming, backend = train.Naming(fields.name, fields.allow_schema_change), backend_of(request)
    check = partial(train.check, backend, naming, table, fields.options(), preview)
    return JSONReply(await to_thread.run_sync(check))


@router.get("/models", response_model_exclude_unset=True, responses=problems(422))
def list_models(request: Request, query: Annotated[PageQuery, Query()]) -> ModelPage:
    """Every version of every model, newest first.

    Uploads and deletions between two pages never cause a repeat or a gap.
    """
    found = backend_of(request).store.newest(query.limit + 1, query.cursor, query.name)
    page, following = found[: query.limit], None
    if len(found) > len(page):
        onwards = query.model_dump(exclude_none=True) | {"cursor": page[-1].position}
        following = public_path(request.scope, f"/models?{urlencode(onwards)}")
    return ModelPage(items=[ModelReply.of(record) for record in page], next=following)


@router.get("/models/{ref}", response_model_exclude_unset=True, responses=problems(404, 422))
def read_a_model(request: Request, ref: Reference) -> ModelReply:
    """Its status and progress, how its table was read, and what fitting decided.

    A `predict` key sees what a forecast needs, and no part that can quote a row. Of a warning or a
    failure it gets only the `code` and the `column`.
    """
    return ModelReply.of(registry.find(backend_of(request).store, ref))


@router.get("/models/{ref}/schema", responses=problems(404, 409, 422))
async def read_the_row_schema(request: Request, ref: Reference) -> dict[str, Any]:
    """The JSON Schema of a row for /predict and /samples, with the known labels as enums."""
    backend = backend_of(request)
    model = await backend.cache.get((await registry.resolve_ready(backend, ref)).id)
    return await to_thread.run_sync(lambda: row_model(model.schema).model_json_schema())
