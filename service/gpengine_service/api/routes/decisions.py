"""/suggest, /solve and /compare."""

from collections.abc import Callable
from typing import Any

from anyio import to_thread
from fastapi import APIRouter, Request, Response

from gpengine import Model
from gpengine_service.api.parsing.bodies import read_json
from gpengine_service.api.parsing.parameters import backend_of
from gpengine_service.api.routes.forecasts import recorded_reply, recorder
from gpengine_service.api.schemas import decision_bodies as bodies
from gpengine_service.api.schemas import examples
from gpengine_service.api.schemas.openapi import json_content, problems, request_body
from gpengine_service.operations import catalogue, forecast
from gpengine_service.store.audit import Action

router = APIRouter(tags=["Decisions"], responses=problems(404, 409, 413, 415, 422))


@router.post(
    "/suggest",
    response_model=bodies.SuggestReply,
    openapi_extra=request_body(json_content(bodies.SuggestRequest, examples.SUGGEST)),
)
async def suggest(request: Request) -> Response:
    """The next experiments: to maximise, minimise, hit a value or learn the most."""
    return await _answer(
        request,
        bodies.SuggestRequest,
        Action.SUGGEST,
        lambda model, fields: model.suggest(**fields).to_dict(),
    )


@router.post(
    "/solve",
    response_model=bodies.SolveReply,
    openapi_extra=request_body(json_content(bodies.SolveRequest, examples.SOLVE)),
)
async def solve(request: Request) -> Response:
    """Where along one column the response first crosses a value, such as an IC50."""
    return await _answer(
        request,
        bodies.SolveRequest,
        Action.SOLVE,
        lambda model, fields: {"solutions": [each.to_dict() for each in model.solve(**fields)]},
    )


@router.post(
    "/compare",
    response_model=bodies.CompareReply,
    openapi_extra=request_body(json_content(bodies.CompareRequest, examples.COMPARE)),
)
async def compare(request: Request) -> Response:
    """The difference between two conditions or labs, allowing for their correlation."""
    return await _answer(
        request,
        bodies.CompareRequest,
        Action.COMPARE,
        lambda model, fields: model.compare(**fields).to_dict(),
    )


async def _answer(
    request: Request,
    shape: type[bodies.Question],
    action: Action,
    ask: Callable[[Model, dict[str, Any]], dict[str, Any]],
) -> Response:
    asked = await read_json(request, shape)
    identity, model = await catalogue.open_ready(backend_of(request), asked.model)
    record, heading = recorder(request, action, identity, asked.model), forecast.heading
    return await to_thread.run_sync(
        lambda: recorded_reply(heading(identity, model) | ask(model, asked.arguments()), record)
    )
