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


class Destination(NamedTuple):
    label: str
    """The method and the path's template. It never holds what the client wrote."""
    scope: KeyScope | None
    refusal: tuple[int, dict[str, str]] | None = None

    def require_route(self) -> None:
        if self.refusal:
            status, headers = self.refusal
            raise HTTPException(status, headers=headers)


class RouteMap:
    def __init__(self, routes: Sequence[BaseRoute]) -> None:
        self._patterns: dict[re.Pattern[str], dict[str, Destination]] = {}
        self._literals: dict[str, dict[str, Destination]] = {}
        for route in iter_route_contexts(routes):
            path = route.path or ""
            methods = self._patterns.setdefault(route.path_regex, {})
            for method in route.methods or _FILE_METHODS:  # a mount names none
                methods.setdefault(method, Destination(f"{method} {path}", scope_for(method, path)))
            if route.path_regex.groups == 0:
                self._literals[path] = methods
        # The router takes the first route that fits, and a literal path may not be that one.
        for path, methods in self._literals.items():
            self._literals[path] = {m: self._matching(path)[m] for m in methods}

    def find(self, method: str, path: str) -> Destination:
        methods = self._literals.get(path) or self._matching(path)
        if found := methods.get(method):
            return found
        # Any key may learn that there is no such route.
        if methods:
            return _nowhere((405, {"Allow": ", ".join(sorted(methods))}))
        if path.endswith("/") and self._matching(path.rstrip("/")):
            return _nowhere(None)  # the router redirects it
        return _nowhere((404, {}))

    def _matching(self, path: str) -> dict[str, Destination]:
        found: dict[str, Destination] = {}
        for pattern, methods in self._patterns.items():
            if pattern.match(path):
                found = methods | found
        return found


def _nowhere(refusal: tuple[int, dict[str, str]] | None) -> Destination:
    return Destination("other other", KeyScope.PREDICT, refusal)
