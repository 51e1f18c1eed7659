"""The reply to any request that makes a model."""

from fastapi import Request, Response
from pydantic import BaseModel

from gpengine_service.api.middleware.prefix import public_path, route_path
from gpengine_service.api.parsing.parameters import backend_of
from gpengine_service.api.problems import problem
from gpengine_service.api.schemas.replies import JSONReply, ModelReply
from gpengine_service.operations.creation import AddModel, IdempotentRequest, Table, create
from gpengine_service.store import Status

STILL_FITTING: dict[int | str, dict[str, object]] = {
    202: {"model": ModelReply, "description": "The fit goes on. Poll `Location`."}
}


async def create_and_reply(
    request: Request,
    add: AddModel,
    table: Table,
    fields: BaseModel,
    key: str | None,
    wait: float = 0,
) -> Response:
    """Add a model, once for each idempotency key, and reply with its state after `wait` seconds."""
    idempotent = None
    if key is not None:
        given = fields.model_dump(mode="json", exclude={"rows"}, exclude_defaults=True)
        idempotent = IdempotentRequest(key, route_path(request.scope), given, table)
    model, replayed = await create(backend_of(request), add, idempotent, wait)
    headers = {"Location": public_path(request.scope, f"/models/{model.id}")}
    if replayed:
        headers["Idempotent-Replayed"] = "true"
    if model.error:
        return problem(422, [model.error], headers=headers)
    if model.status is Status.CANCELLED:
        error = {"code": "fit_cancelled", "message": "The model was deleted during its fit."}
        return problem(409, [error], headers=headers)
    body = ModelReply.of(model).model_dump(exclude_unset=True)
    done = 201 if model.unchanged_by is None else 200
    return JSONReply(body, done if model.status is Status.READY else 202, headers)
