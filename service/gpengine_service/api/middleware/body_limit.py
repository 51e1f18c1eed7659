"""The cap on a request's size. Starlette's own answers in plain text, not as a problem."""

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gpengine_service.errors import TooLargeError


class BodyLimit:
    """Middleware that raises a 413 when a route reads a body that is over the limit."""

    def __init__(self, app: ASGIApp, most_bytes: int) -> None:
        self._app = app
        self._most_bytes = most_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        declared, received = int(Headers(scope=scope).get("content-length", 0)), 0

        async def receive_counted() -> Message:
            nonlocal received
            self._check(declared)
            message = await receive()
            # A chunked body declares no length.
            received += len(message.get("body", b""))
            self._check(received)
            return message

        return await self._app(scope, receive_counted, send)

    def _check(self, size: int) -> None:
        if size > self._most_bytes:
            raise TooLargeError(
                "body_too_large",
                f"The body is over the limit of {self._most_bytes:,} bytes "
                "(GPENGINE_MAX_BODY_BYTES).",
                max=self._most_bytes,
            )
