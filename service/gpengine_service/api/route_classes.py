"""FastAPI route classes: for a JSON body, and for a limit on concurrent requests."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute

from gpengine_service.api.parsing.bodies import read_json

Handler = Callable[[Request], Coroutine[Any, Any, Response]]

# For each route. All routes share 40 threads, which /ready and /predict need too.
MOST_AT_ONCE = 4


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


class ConcurrencyLimitedRoute(JSONRoute):
    """A route that works on `MOST_AT_ONCE` requests at a time, while the rest wait."""

    def get_route_handler(self) -> Handler:
        handle, slots = super().get_route_handler(), asyncio.Semaphore(MOST_AT_ONCE)

        async def wait_then_handle(request: Request) -> Response:
            await request.body()  # first, so that a stalled client holds no slot
            async with slots:
                return await handle(request)

        return wait_then_handle
