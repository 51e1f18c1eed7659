"""The FastAPI route class for a JSON body."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute

from gpengine_service.api.parsing.bodies import read_json

Handler = Callable[[Request], Coroutine[Any, Any, Response]]


class JSONRoute(APIRoute):
    """A route whose body parameter, if it has one, is read with `read_json`'s limits and errors."""

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()
        if self.body_field is None:
            return handle
        shape: Any = self.body_field.field_info.annotation

        async def read_then_handle(request: Request) -> Response:
            request._json = await read_json(request, shape)  # what `request.json()` then returns
            return await handle(request)

        return read_then_handle
