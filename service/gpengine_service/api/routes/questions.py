"""A route for each of the library's questions: /predict, /samples, /suggest and the rest."""

import hashlib
import io
from functools import partial
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from gpengine.model.questions import QUESTIONS
from gpengine.model.questions.question import Question
from gpengine.tables.files.workbook import SIGNATURES
from gpengine_service.api.answers import answered
from gpengine_service.api.downloads import headers_for
from gpengine_service.api.parsing.negotiation import preferred_format
from gpengine_service.api.parsing.parameters import access_of, backend_of
from gpengine_service.api.parsing.uploads import read_upload
from gpengine_service.api.route_classes import JSONRoute
from gpengine_service.api.schemas import examples, openapi
from gpengine_service.api.schemas.questions import SHAPES
from gpengine_service.operations import registry
from gpengine_service.questions import work

router = APIRouter(
    responses=openapi.AS_FILES | openapi.problems(404, 406, 409, 413, 415, 422, 429),
    route_class=JSONRoute,
)

# A forecast this small takes little longer than the trip to another process.
SMALL_BYTES, FEW_ROWS, FEW_QUANTILES = 32 * 2**10, 50, 20


async def _answer(
    request: Request, question: Question[..., Any], body: BaseModel, **table: Any
) -> Response:
    """Look up the model that a validated body names, and ask it."""
    format, backend = preferred_format(request, "json"), backend_of(request)
    fields = {name: getattr(body, name) for name in body.model_fields_set} | table
    identity = await registry.resolve_ready(backend, ref := fields.pop("model"))
    asked = partial(work.question, question.name, fields, identity.label, format)
    record = partial(access_of(request).record_answer, question.name, identity, ref)
    ending = "predictions" if question.name == "predict" else question.path[1:]
    headers = headers_for(format, identity, f"-{ending}")
    if question.name != "predict" or not _is_small(request, fields):
        return await answered(request, question.name, asked, [identity], headers, record)
    model = await backend.cache.get(identity.id)

    def here() -> Response:
        headers.update(asked([model], out := io.BytesIO()))
        record(lambda: hashlib.sha256(out.getbuffer()))
        return Response(out.getvalue(), headers=headers)

    return await to_thread.run_sync(here)


def _is_small(request: Request, fields: dict[str, Any]) -> bool:
    if int(request.headers.get("content-length", SMALL_BYTES + 1)) > SMALL_BYTES:
        return False
    if isinstance(rows := fields["rows"], bytes):
        if rows.startswith(SIGNATURES):  # a workbook, which may hold far more than its size
            return False
        rows = rows.splitlines()
    return len(rows) <= FEW_ROWS and len(fields.get("quantiles") or ()) <= FEW_QUANTILES


def _add_route(question: Question[..., Any]) -> None:
    shapes, example = SHAPES[question.name], examples.of(question.name)
    json_body = Annotated[shapes.request, openapi.json_body(example)]  # type: ignore[name-defined]

    async def from_json(request: Request, body: json_body) -> Response:
        return await _answer(request, question, body)

    async def from_table(request: Request) -> Response:
        preferred_format(request, "json")  # so that a 406 comes before the body is read
        rows, body = await read_upload(request, shapes.request, shapes.form)
        return await _answer(request, question, body, rows=rows)

    route: dict[str, Any] = {"endpoint": from_json}
    if question.takes_rows:
        body = openapi.table_body(shapes.request, shapes.form, example)
        route = {"endpoint": from_table, "openapi_extra": body}
    router.add_api_route(
        question.path,
        methods=["POST"],
        name=_OPERATION_IDS.get(question.name, question.name),
        tags=["Forecasts" if question.needs_rows else "Decisions"],
        description=question.description + _MORE.get(question.name, ""),
        response_model=shapes.reply,
        **route,
    )


_OPERATION_IDS = {"sample": "draw_samples"}  # which generated clients use
_MORE = {
    "predict": "\n\nIf `Accept` prefers CSV, TSV or XLSX, the reply is the same table with the "
    "figures as columns, such as `pred_mean` and `pred_q0.1`. `pred_warnings` and `pred_errors` "
    "hold each row's codes and messages, and `pred_model` the version that answered. The counts "
    "of `check` are then in the header `X-Check`."
}
for _question in QUESTIONS.values():
    _add_route(_question)
