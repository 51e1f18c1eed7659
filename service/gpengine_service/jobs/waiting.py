"""Waiting for what another process will write to the store."""

import asyncio
import time
from collections.abc import Callable

from anyio import to_thread

SHORTEST_PAUSE_SECONDS = 0.02
LONGEST_PAUSE_SECONDS = 0.5


async def wait_while(
    pending: Callable[[], bool], seconds: float, ended: asyncio.Future[None]
) -> None:
    """Poll `pending` until it is false, `ended` is done or the time is up.

    No thread or connection is held between two polls.
    """
    started = time.monotonic()
    while (waited := time.monotonic() - started) < seconds:
        # The pauses grow, so a quick fit is seen soon and a slow one costs few queries.
        pause = min(max(waited / 10, SHORTEST_PAUSE_SECONDS), LONGEST_PAUSE_SECONDS)
        await asyncio.wait([ended], timeout=min(pause, seconds - waited))
        if ended.done() or not await to_thread.run_sync(pending):
            return
