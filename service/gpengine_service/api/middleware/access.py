"""The outermost middleware: request ids, authentication, metrics and the access log."""

import asyncio
import logging
import re
from collections.abc import Sequence
from secrets import token_hex
from time import monotonic

from fastapi import Request
from starlette.datastructures import Headers, MutableHeaders
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gpengine_service.api.middleware.origins import OriginGuard
from gpengine_service.api.middleware.prefix import route_path
from gpengine_service.api.middleware.route_map import RouteMap, RouteMatch
from gpengine_service.api.problems import EXPECTED, problem_for
from gpengine_service.caller import CALLER, DEFAULT_PROJECT, Caller
from gpengine_service.errors import ForbiddenError, UnavailableError
from gpengine_service.operations.access import Access
from gpengine_service.operations.keyring import Principal
from gpengine_service.settings import Settings
from gpengine_service.store.keys import KEY_PREFIX, KeyScope
from gpengine_service.store.projects import checked_project

logger = logging.getLogger(__name__)

REQUEST_ID_PATTERN = "[A-Za-z0-9][A-Za-z0-9_.:-]{0,127}"
_REQUEST_ID = re.compile(f"(?!.*{KEY_PREFIX}){REQUEST_ID_PATTERN}")


class AccessMiddleware:
    """Identifies, authorises and counts each request, before any of its body is read."""

    def __init__(
        self, app: ASGIApp, routes: Sequence[BaseRoute], access: Access, settings: Settings
    ) -> None:
        self._app = app
        self._routes = RouteMap(routes)
        self._keyring, self._metrics = access.keyring, access.metrics
        self._origins = OriginGuard(settings.host, settings.allowed_hosts, settings.cors_origins)
        self._logs_requests = settings.access_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        arrived, request = monotonic(), Request(scope)
        secret = _api_key(request.headers)
        request_id = _request_id(request.headers, secret)
        caller = Caller(request_id=request_id)
        route = self._routes.find(request.method, route_path(scope))
        has_replied = False

        async def send_with_id(message: Message) -> None:
            nonlocal has_replied
            if message["type"] == "http.response.start":
                has_replied = True
                MutableHeaders(scope=message).append("x-request-id", request_id)
                self._record(request, route, message["status"], monotonic() - arrived)
            await send(message)

        token = CALLER.set(caller)
        try:
            await self._authorise(caller, request.headers, secret, route.scope)
            if route.error:
                raise route.error
            await self._app(scope, receive, send_with_id)
        except asyncio.CancelledError:
            # Only a shutdown cancels a request. The server would send a 500, which nobody retries.
            if has_replied:
                raise
            stopping = UnavailableError("shutting_down", "The server is stopping. Try again.")
            await problem_for(stopping, request)(scope, receive, send_with_id)
        except Exception as error:
            if not isinstance(error, EXPECTED):
                logger.exception("%s failed", route.label)
            # Otherwise the server drops the connection, which tells the client.
            if not has_replied:
                await problem_for(error, request)(scope, receive, send_with_id)
        finally:
            CALLER.reset(token)
        return None

    async def _authorise(
        self, caller: Caller, headers: Headers, secret: str, needed: KeyScope | None
    ) -> None:
        """Fill in who the caller is and what they may read, or raise a 401 or a 403."""
        # A probe doesn't wait for the keys, so /health answers while the database is down.
        if needed:
            await self._keyring.refresh()
        if not self._keyring.is_required:
            self._origins.check(headers.get("host"), headers.get("origin"))
            _admit(caller, Principal(caller.actor, KeyScope.ADMIN.included), headers)
        elif needed:
            _admit(caller, principal := self._keyring.authenticate(secret.encode()), headers)
            if needed not in principal.scopes:
                raise ForbiddenError(
                    "scope_required",
                    f"This route needs a key with the scope {needed}. "
                    f"`gpengine keys create NAME --scope {needed}` on the server makes one.",
                )

    def _record(self, request: Request, route: RouteMatch, status: int, seconds: float) -> None:
        # Probes aren't counted, so that an idle service writes nothing.
        if route.scope:
            self._metrics.count(route.label, status, seconds)
        if self._logs_requests:
            # Not the path or the query, which can hold labels, or a key pasted in the wrong place.
            client = request.client.host if request.client else None
            fields = {"status": status, "seconds": round(seconds, 6), "client": client}
            logger.info("%s", route.label, extra={"fields": fields})


def _admit(caller: Caller, principal: Principal, headers: Headers) -> None:
    """Give the caller the key's reach, and the project that the request is for."""
    caller.actor, caller.project = principal.actor, principal.project or DEFAULT_PROJECT
    caller.may_read_rows = KeyScope.TRAIN in principal.scopes
    caller.is_admin, named = KeyScope.ADMIN in principal.scopes, headers.get("x-project")
    may_choose = caller.is_admin and principal.project is None
    caller.oversees_all = may_choose and not named
    if named and may_choose:
        caller.project = checked_project(named)
    elif named and named != caller.project:
        message = f"This key works in the project {caller.project}. Leave out X-Project."
        raise ForbiddenError("wrong_project", message)


def _api_key(headers: Headers) -> str:
    """The key that was sent. X-API-Key comes first, because a proxy may use Authorization."""
    if secret := headers.get("x-api-key"):
        return secret.strip()
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def _request_id(headers: Headers, secret: str) -> str:
    """The client's id if it is harmless in a header, a log and the audit trail, or a new one."""
    given = headers.get("x-request-id", "")
    if _REQUEST_ID.fullmatch(given) and not (secret and secret in given):
        return given
    return token_hex(16)
