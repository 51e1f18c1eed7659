"""/evaluate and /models/{ref}/performance."""

import hashlib
from typing import Any

from anyio import to_thread
from fastapi import APIRouter, Request, Response

from gpengine.model.evaluation import evaluation
from gpengine.model.model import forecaster_of
from gpengine.model.performance import score_table
from gpengine_service.api.downloads import table_reply
from gpengine_service.api.parsing.negotiation import VARY, preferred_format
from gpengine_service.api.parsing.parameters import Reference, access_of, backend_of
from gpengine_service.api.parsing.uploads import read_upload
from gpengine_service.api.route_classes import ConcurrencyLimitedRoute
from gpengine_service.api.schemas import examples
from gpengine_service.api.schemas.openapi import AS_FILES, problems, table_body
from gpengine_service.api.schemas.performance import (
    EvaluateForm,
    EvaluateReply,
    EvaluateRequest,
    PerformanceReply,
)
from gpengine_service.api.schemas.replies import JSONReply
from gpengine_service.caller import current_caller
from gpengine_service.operations import registry, track_record

router = APIRouter(tags=["Versions"], route_class=ConcurrencyLimitedRoute)


@router.post(
    "/evaluate",
    response_model=EvaluateReply,
    responses=AS_FILES | problems(404, 406, 409, 413, 415, 422),
    openapi_extra=table_body(EvaluateRequest, EvaluateForm, examples.EVALUATE),
)
async def evaluate(request: Request) -> Response:
    """Score several versions on the same results, less those that any of them was fitted to."""
    format, access = preferred_format(request, "json"), access_of(request)
    rows, body = await read_upload(request, EvaluateRequest, EvaluateForm)
    opened = [await registry.open_ready(backend_of(request), ref) for ref in body.models]

    def answer() -> Response:
        fields: dict[str, Any] = {name: getattr(body, name) for name in body.model_fields_set}
        fields["rows"] = rows
        del fields["models"]
        forecasters, labels = zip(*((forecaster_of(m), i.label) for i, m in opened), strict=True)
        found = evaluation(forecasters, labels, **fields).to_dict()
        reply: Response = JSONReply(found | {"request_id": current_caller().request_id}, 200, VARY)
        if format != "json":
            reply = table_reply(score_table(found["scores"]), format, opened[0][0], "-scores")
        for ref, (identity, _) in zip(body.models, opened, strict=True):
            access.record_answer("evaluate", identity, ref, lambda: hashlib.sha256(reply.body))
        return reply

    return await to_thread.run_sync(answer)


@router.get(
    "/models/{ref}/performance",
    response_model=PerformanceReply,
    responses=AS_FILES | problems(404, 406, 422),
)
def read_the_track_record(request: Request, ref: Reference) -> Response:
    """How each added batch was forecast before it was learned from, and what is lately off."""
    format, backend = preferred_format(request, "json"), backend_of(request)
    model = registry.find(backend.store, ref)
    found = track_record.performance(backend.scores, model)
    if format == "json":
        return JSONReply({"model": model.label} | found.to_dict(), headers=VARY)
    return table_reply(found.table(), format, model, "-performance")
