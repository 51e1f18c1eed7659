"""What every request passes through: its id, its key, its count and its line in the log.

It is plain ASGI, so it refuses a request before any of the body is read, and adds only
microseconds to a one-row forecast.
"""

import asyncio
import logging
import random
import re
from collections.abc import Sequence
from time import monotonic

from fastapi import Request
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gpengine_service.api.middleware.origins import OriginGuard
from gpengine_service.api.middleware.route_map import Destination, RouteMap
from gpengine_service.api.problems import EXPECTED, problem_for
from gpengine_service.caller import CALLER, Caller
from gpengine_service.errors import ForbiddenError, UnavailableError
from gpengine_service.operations.access import Access
from gpengine_service.settings import Settings
from gpengine_service.store.keys import KEY_PREFIX, KeyScope

logger = logging.getLogger(__name__)

REQUEST_ID_PATTERN = "[A-Za-z0-9][A-Za-z0-9_.:-]{0,127}"
_REQUEST_ID = re.compile(f"(?!.*{KEY_PREFIX}){REQUEST_ID_PATTERN}".encode())


class Gate:
    def __init__(
        self, app: ASGIApp, routes: Sequence[BaseRoute], access: Access, settings: Settings
    ) -> None:
        self._app = app
        self._routes = RouteMap(routes)
        self._keyring, self._meter = access.keyring, access.meter
        self._origins = OriginGuard(settings.host, settings.allowed_hosts)
        self._logs_requests = settings.access_log
        # An id must be unique, not secret, and this makes no system call.
        self._random_bits = random.Random().getrandbits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        arrived, headers = monotonic(), dict(scope["headers"])
        secret = _secret_in(headers)
        request_id = _own_id(headers, secret) or b"%032x" % self._random_bits(128)
        caller = Caller(request_id=request_id.decode())
        destination = self._routes.find(scope["method"], scope["path"])
        has_replied = False

        async def send_marked(message: Message) -> None:
            nonlocal has_replied
            if message["type"] == "http.response.start":
                has_replied = True
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", request_id)]
                self._note(scope, destination, message["status"], monotonic() - arrived)
            await send(message)

        token = CALLER.set(caller)
        try:
            keyring, needed = self._keyring, destination.scope
            # A probe doesn't wait for the keys, so /health answers while the database is down.
            if needed and not keyring.is_fresh(arrived):
                await keyring.refresh(arrived)
            if not keyring.is_required:
                self._origins.check(headers.get(b"host"), headers.get(b"origin"))
                caller.may_read_rows = True
            elif needed:
                caller.actor, scopes = keyring.holder_of(secret)
                if needed not in scopes:
                    raise _lacking(needed)
                caller.may_read_rows = KeyScope.TRAIN in scopes
            destination.require_route()
            await self._app(scope, receive, send_marked)
        except asyncio.CancelledError:
            # Only a shutdown cancels a request. The server would send a 500, which nobody retries.
            if has_replied:
                raise
            stopping = UnavailableError("shutting_down", "The server is stopping. Try again.")
            await problem_for(stopping, Request(scope))(scope, receive, send_marked)
        except Exception as error:
            if not isinstance(error, EXPECTED):
                logger.exception("%s failed", destination.label)
            # Otherwise the server drops the connection, which tells the client.
            if not has_replied:
                await problem_for(error, Request(scope))(scope, receive, send_marked)
        finally:
            CALLER.reset(token)
        return None

    def _note(self, scope: Scope, destination: Destination, status: int, seconds: float) -> None:
        # Probes aren't counted, so that an idle service writes nothing.
        if destination.scope:
            self._meter.count(destination.label, status, seconds)
        if self._logs_requests:
            # Not the path or the query, which can hold labels, or a key pasted in the wrong place.
            client = scope["client"][0] if scope.get("client") else None
            fields = {"status": status, "seconds": round(seconds, 6), "client": client}
            logger.info("%s", destination.label, extra={"fields": fields})


def _secret_in(headers: dict[bytes, bytes]) -> bytes:
    """X-API-Key comes first, because a proxy may use Authorization for its own sign-in."""
    if secret := headers.get(b"x-api-key"):
        return secret.strip()
    scheme, _, secret = headers.get(b"authorization", b"").partition(b" ")
    return secret.strip() if scheme.lower() == b"bearer" else b""


def _own_id(headers: dict[bytes, bytes], secret: bytes) -> bytes | None:
    """The client's id, if it can do no harm in a header, a log line or the audit trail."""
    given = headers.get(b"x-request-id")
    if given and _REQUEST_ID.fullmatch(given) and not (secret and secret in given):
        return given
    return None


def _lacking(needed: KeyScope) -> ForbiddenError:
    message = (
        f"This route needs a key with the scope {needed}. "
        f"`gpengine keys create NAME --scope {needed}` on the server makes one."
    )
    return ForbiddenError("scope_required", message)
