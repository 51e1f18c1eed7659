"""/models/{ref}/diagnostics."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from service.api.diagnostics_reply import DiagnosticsReply
from service.api.openapi import problems
from service.api.parameters import Reference, backend_of
from service.api.replies import Health, JSONReply
from service.api.requests import DiagnosticsQuery
from service.operations import diagnose

router = APIRouter(tags=["Forecasts"])

RETRY_AFTER_SECONDS = 1


@router.get(
    "/models/{ref}/diagnostics",
    response_model=DiagnosticsReply,
    responses={202: {"model": Health, "description": "Being computed. Ask again shortly."}}
    | problems(404, 409, 422),
)
async def read_diagnostics(
    request: Request, ref: Reference, query: Annotated[DiagnosticsQuery, Query()]
) -> Response:
    """What was chosen and why, how well it forecasts unseen rows, and how alike the labs are."""
    report = await diagnose.report(backend_of(request), ref, query.scale, query.wait)
    if report is None:
        return JSONReply({"status": "computing"}, 202, {"Retry-After": str(RETRY_AFTER_SECONDS)})
    return Response(report, media_type=JSONReply.media_type)
