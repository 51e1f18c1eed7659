"""A cap on how many slow questions are worked on at once."""

import asyncio
from collections.abc import Iterable

from starlette.types import ASGIApp, Message, Receive, Scope, Send

# For each route. All routes share 40 threads, which /ready and /predict need too.
MOST_AT_ONCE = 4


class Turns:
    """A turn lasts from the body's end to the reply's start, so a stalled client holds none."""

    def __init__(self, app: ASGIApp, paths: Iterable[str]) -> None:
        self._app = app
        self._turns = {path: asyncio.Semaphore(MOST_AT_ONCE) for path in paths}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (turns := self._turns.get(scope.get("path", ""))) is None:
            return await self._app(scope, receive, send)
        has_turn = False

        def end_turn() -> None:
            nonlocal has_turn
            if has_turn:
                has_turn = False
                turns.release()

        async def receive_then_wait() -> Message:
            nonlocal has_turn
            message = await receive()
            if message["type"] == "http.request" and not (message.get("more_body") or has_turn):
                has_turn = await turns.acquire()
            return message

        async def end_turn_then_send(message: Message) -> None:
            end_turn()
            await send(message)

        try:
            return await self._app(scope, receive_then_wait, end_turn_then_send)
        finally:
            end_turn()
