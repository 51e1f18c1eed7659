"""Serving under a path, behind a proxy that may or may not strip it."""

from starlette.types import ASGIApp, Receive, Scope, Send


class Prefix:
    """Puts the prefix back on a path that lacks it, as ASGI expects, and sets `root_path`."""

    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self._app, self._prefix = app, prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            scope["root_path"] = self._prefix
            if not scope["path"].startswith(f"{self._prefix}/"):
                scope["path"] = self._prefix + scope["path"]
        await self._app(scope, receive, send)


def route_path(scope: Scope) -> str:
    return scope["path"].removeprefix(scope.get("root_path", ""))


def public_path(scope: Scope, path: str) -> str:
    """A route's path, as clients reach it."""
    return scope.get("root_path", "") + path
