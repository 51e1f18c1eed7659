"""Fitting, listing and reading models."""

from typing import Annotated, Any
from urllib.parse import urlencode

from anyio import to_thread
from fastapi import APIRouter, Query, Request, Response

from gpengine.options import FitOptions
from gpengine.tables import row_model
from service.api import examples
from service.api.bodies import FORM, JSON, read_json, require_media_type
from service.api.forms import read_form
from service.api.openapi import form_content, json_content, problems, request_body
from service.api.parameters import Reference, backend_of
from service.api.problems import problem
from service.api.replies import JSONReply, ModelPage, ModelReply
from service.api.requests import FitForm, FitQuery, FitRequest, PageQuery
from service.operations import catalogue, train
from service.store import ModelRecord, Status

router = APIRouter(tags=["Models"])


@router.post(
    "/models",
    status_code=201,
    response_model=ModelReply,
    response_description="The model is ready.",
    responses={202: {"model": ModelReply, "description": "The fit goes on. Poll `Location`."}}
    | problems(409, 413, 415, 422),
    openapi_extra=request_body(
        json_content(FitRequest, examples.FIT), form_content(FitForm, "The table, as CSV.")
    ),
)
async def fit_a_model(request: Request, query: Annotated[FitQuery, Query()]) -> Response:
    """Send the table as JSON `rows`, or as a form's `file`. What isn't said is inferred."""
    table: train.Table
    fields: FitForm
    if require_media_type(request, JSON, FORM) == JSON:
        fields = await read_json(request, FitRequest)
        table = fields.rows
    else:
        table, fields = await read_form(request, FitForm)
    given = fields.model_fields_set & FitOptions.model_fields.keys()
    options = FitOptions(**{name: getattr(fields, name) for name in given})
    backend = backend_of(request)
    record = await train.submit(backend, fields.name, table, options)
    return new_model_reply(await train.wait_for_fit(backend, record, query.wait))


def new_model_reply(record: ModelRecord) -> Response:
    location = {"Location": f"/models/{record.id}"}
    if record.error:
        return problem(422, [record.error], headers=location)
    if record.status is Status.CANCELLED:
        error = {"code": "fit_cancelled", "message": "The model was deleted during its fit."}
        return problem(409, [error], headers=location)
    body = ModelReply.of(record).model_dump(exclude_unset=True)
    return JSONReply(body, 201 if record.status is Status.READY else 202, location)


@router.get("/models", response_model_exclude_unset=True, responses=problems(422))
def list_models(request: Request, query: Annotated[PageQuery, Query()]) -> ModelPage:
    """Every version of every model, newest first."""
    found = backend_of(request).store.newest(query.limit + 1, query.cursor, query.name)
    page, following = found[: query.limit], None
    if len(found) > len(page):
        onwards = query.model_dump(exclude_none=True) | {"cursor": page[-1].position}
        following = f"/models?{urlencode(onwards)}"
    return ModelPage(items=[ModelReply.of(record) for record in page], next=following)


@router.get("/models/{ref}", response_model_exclude_unset=True, responses=problems(404, 422))
def read_a_model(request: Request, ref: Reference) -> ModelReply:
    """Its status and progress, how its table was read, and what fitting decided."""
    return ModelReply.of(catalogue.find(backend_of(request).store, ref))


@router.get("/models/{ref}/schema", responses=problems(404, 409, 422))
async def read_the_row_schema(request: Request, ref: Reference) -> dict[str, Any]:
    """The JSON Schema of a row for /predict and /samples, with the known labels as enums."""
    _, model = await catalogue.open_ready(backend_of(request), ref)
    return await to_thread.run_sync(lambda: row_model(model.schema).model_json_schema())
