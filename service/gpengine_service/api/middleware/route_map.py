"""Which route a request is for, known before the router runs."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fastapi.routing import iter_route_contexts
from starlette.exceptions import HTTPException
from starlette.routing import BaseRoute

from gpengine_service.api.middleware.scopes import scope_for
from gpengine_service.store.keys import KeyScope

_FILE_METHODS = ("GET", "HEAD")


class RouteMatch(NamedTuple):
    """The route that a request is for, or the 404 or 405 that it gets in place of one."""

    label: str
    """The method and the path's template. It never holds what the client wrote."""
    scope: KeyScope | None
    error: HTTPException | None = None


class RouteMap:
    """The application's routes with their scopes, looked up by method and path."""

    def __init__(self, routes: Sequence[BaseRoute]) -> None:
        self._patterns: dict[re.Pattern[str], dict[str, RouteMatch]] = {}
        for route in iter_route_contexts(routes):
            path = route.path or ""
            methods = self._patterns.setdefault(route.path_regex, {})
            for method in route.methods or _FILE_METHODS:  # a mount names none
                methods.setdefault(method, RouteMatch(f"{method} {path}", scope_for(method, path)))

    def find(self, method: str, path: str) -> RouteMatch:
        patterns = self._matching(path)
        # As in OpenAPI, /models/import doesn't take the methods of /models/{ref}.
        closest = [pattern for pattern in patterns if not pattern.groups] or patterns
        allowed = {each for pattern in closest for each in self._patterns[pattern]}
        if method in allowed:  # the router takes the first route that fits
            return next(found for each in patterns if (found := self._patterns[each].get(method)))
        if allowed:
            return _unrouted(HTTPException(405, headers={"Allow": ", ".join(sorted(allowed))}))
        if path.endswith("/") and self._matching(path.rstrip("/")):
            return _unrouted(None)  # the router redirects it
        return _unrouted(HTTPException(404))

    def _matching(self, path: str) -> list[re.Pattern[str]]:
        return [pattern for pattern in self._patterns if pattern.match(path)]


def _unrouted(error: HTTPException | None) -> RouteMatch:
    # Any key may learn that there is no such route.
    return RouteMatch("other other", KeyScope.PREDICT, error)
