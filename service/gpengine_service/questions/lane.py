"""A few slots to work in, which no one project can fill, and a bounded queue for them."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from gpengine_service.caller import current_caller
from gpengine_service.errors import TooManyRequestsError


class Lane:
    """Only the event loop may use it."""

    def __init__(self, size: int, most_waiting: int) -> None:
        self._share, self._most_waiting = max(size - 1, 1), most_waiting
        self._all = asyncio.Semaphore(size)
        self._own = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(self._share))
        self._present = Counter[str]()

    @property
    def is_free(self) -> bool:
        """Whether the caller would have a slot at once."""
        return not (self._all.locked() or self._own[current_caller().project].locked())

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        project, most = current_caller().project, self._most_waiting
        if self._present[project] >= self._share + most:
            message = f"The queue of questions is full, at {most}. Try again shortly."
            raise TooManyRequestsError("queue_full", message, max=most)
        self._present[project] += 1
        try:
            async with self._own[project], self._all:
                yield
        finally:
            self._present[project] -= 1
