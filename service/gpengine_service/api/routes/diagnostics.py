"""The route that gives a model's diagnostics."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from gpengine_service.api.parsing.parameters import Reference, backend_of
from gpengine_service.api.schemas.diagnostics_reply import DiagnosticsReply
from gpengine_service.api.schemas.openapi import problems
from gpengine_service.api.schemas.replies import Health, JSONReply
from gpengine_service.api.schemas.requests import DiagnosticsQuery
from gpengine_service.operations import diagnose

router = APIRouter(tags=["Forecasts"])

RETRY_AFTER_SECONDS = 1
COMPUTING: dict[int | str, dict[str, Any]] = {
    202: {
        "description": "The diagnostics are being computed. Ask again shortly.",
        "content": {JSONReply.media_type: {"schema": Health.model_json_schema()}},
    }
}


def computing() -> Response:
    """The 202 reply while diagnostics are being computed."""
    return JSONReply({"status": "computing"}, 202, {"Retry-After": str(RETRY_AFTER_SECONDS)})


@router.get(
    "/models/{ref}/diagnostics",
    response_model=DiagnosticsReply,
    responses=COMPUTING | problems(404, 409, 422),
)
async def read_diagnostics(
    request: Request, ref: Reference, query: Annotated[DiagnosticsQuery, Query()]
) -> Response:
    """What was chosen and why, how well it forecasts unseen rows, and how alike the labs are.

    The first request starts the work, and the result is stored for every scale. For `log` and
    `logit`, values are first kept half the table's smallest gap away from 0 and the upper bound.
    """
    report = await diagnose.report(backend_of(request), ref, query.scale, query.wait, query.target)
    if report is None:
        return computing()
    return Response(report, media_type=JSONReply.media_type)
