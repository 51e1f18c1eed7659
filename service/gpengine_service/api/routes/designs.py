"""/designs."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from gpengine.model.designs import DesignFields
from gpengine_service.api.answers import answered
from gpengine_service.api.downloads import headers_for
from gpengine_service.api.parsing.negotiation import preferred_format
from gpengine_service.api.parsing.parameters import backend_of
from gpengine_service.api.route_classes import JSONRoute
from gpengine_service.api.schemas import examples
from gpengine_service.api.schemas.openapi import AS_FILES, json_body, problems
from gpengine_service.questions import work

router = APIRouter(tags=["Decisions"], route_class=JSONRoute)


class DesignReply(BaseModel):
    rows: list[dict[str, Any]] = Field(description="In a random order, fit to be run as it is.")


@router.post(
    "/designs", response_model=DesignReply, responses=AS_FILES | problems(406, 413, 415, 422, 429)
)
async def design(
    request: Request, asked: Annotated[DesignFields, json_body(examples.DESIGN)]
) -> Response:
    """A first batch of runs that fills the space, and meets the constraints. It needs no model."""
    format, limits = preferred_format(request, "json"), backend_of(request).limits
    planned = partial(work.design, dict(asked) | {"limits": limits}, format)
    return await answered(request, "design", planned, [], headers_for(format, None, "design"))
