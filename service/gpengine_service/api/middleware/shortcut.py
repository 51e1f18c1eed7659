"""A way past FastAPI's router for the busiest route."""

from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from gpengine_service.api.problems import EXPECTED, problem_for


class Shortcut:
    """For a POST route that takes only the request and makes its own reply.

    Matching it, and solving dependencies that it doesn't have, would be a good part of a one-row
    forecast. It stays in the router too, which documents it.
    """

    def __init__(
        self, app: ASGIApp, path: str, endpoint: Callable[[Request], Awaitable[Response]]
    ) -> None:
        self._app, self._path, self._endpoint = app, path, endpoint

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path") != self._path or scope.get("method") != "POST":
            return await self._app(scope, receive, send)
        request = Request(scope, receive, send)
        try:
            reply = await self._endpoint(request)
        except EXPECTED as error:
            reply = problem_for(error, request)
        return await reply(scope, receive, send)
