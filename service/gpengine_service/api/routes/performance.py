"""/evaluate and /models/{ref}/performance."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from gpengine_service.api.answers import answered
from gpengine_service.api.downloads import headers_for, table_reply
from gpengine_service.api.parsing.negotiation import VARY, preferred_format
from gpengine_service.api.parsing.parameters import Reference, access_of, backend_of
from gpengine_service.api.parsing.uploads import read_upload
from gpengine_service.api.route_classes import JSONRoute
from gpengine_service.api.schemas import examples
from gpengine_service.api.schemas.openapi import AS_FILES, problems, table_body
from gpengine_service.api.schemas.performance import (
    EvaluateForm,
    EvaluateReply,
    EvaluateRequest,
    PerformanceReply,
)
from gpengine_service.api.schemas.replies import JSONReply
from gpengine_service.api.schemas.requests import TargetQuery
from gpengine_service.operations import registry, track_record
from gpengine_service.questions import work

router = APIRouter(tags=["Versions"], route_class=JSONRoute)


@router.post(
    "/evaluate",
    response_model=EvaluateReply,
    responses=AS_FILES | problems(404, 406, 409, 413, 415, 422, 429),
    openapi_extra=table_body(EvaluateRequest, EvaluateForm, examples.EVALUATE),
)
async def evaluate(request: Request) -> Response:
    """Score several versions on the same results, less those that any of them was fitted to.

    It takes up to 10 versions that forecast the same column in the same unit. Rows are known by
    their ids or, without ids, by their cells. Retracted ids are left out too, with a warning, as
    are rows that look like failed runs, totals or codes for no value.
    """
    format, access = preferred_format(request, "json"), access_of(request)
    rows, body = await read_upload(request, EvaluateRequest, EvaluateForm)
    models = [await registry.resolve_ready(backend_of(request), ref) for ref in body.models]
    fields = {name: getattr(body, name) for name in body.model_fields_set - {"models"}}
    asked = partial(work.evaluate, fields | {"rows": rows}, [own.label for own in models], format)

    def record(digest: Callable[[], Any]) -> None:
        for ref, identity in zip(body.models, models, strict=True):
            access.record_answer("evaluate", identity, ref, digest)

    headers = headers_for(format, models[0], "-scores")
    return await answered(request, "evaluate", asked, models, headers, record)


@router.get(
    "/models/{ref}/performance",
    response_model=PerformanceReply,
    responses=AS_FILES | problems(404, 406, 422),
)
def read_the_track_record(
    request: Request, ref: Reference, query: Annotated[TargetQuery, Query()]
) -> Response:
    """How each added batch was forecast before it was learned from, and what is lately off.

    Up to 5,000 results of a batch are scored, overall and for each level of every group of up to 30
    levels. A batch whose fit failed has no scores, and an imported model starts afresh. Only the
    newest version, and those with an alias, have alarms that are up to date.
    """
    format, backend = preferred_format(request, "json"), backend_of(request)
    model = registry.find(backend.store, ref)
    found = track_record.performance(backend.scores, model, query.target)
    if format == "json":
        return JSONReply({"model": model.label} | found.to_dict(), headers=VARY)
    return table_reply(found.table(), format, model, "-performance")
