"""Which question runs when, and for how long.

A question's cost can't be told from its size. So each starts in the quick lane, and one that is
still running after a second moves to the slow lane, at the lowest priority. If that lane is full,
it is stopped, and starts again when its turn comes.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import BinaryIO

from anyio import to_thread

from gpengine_service.errors import RequestError
from gpengine_service.jobs.policy import LEAST_START_SECONDS
from gpengine_service.questions.lane import Lane
from gpengine_service.questions.process import QuestionProcess, Work
from gpengine_service.settings import Settings

QUICK_SLOTS, QUICK_SECONDS = 4, 1.0
MOST_IDLE = 4

Answer = asyncio.Future[dict[str, str]]


class QuestionPool:
    """Only the event loop may use it."""

    def __init__(self, read_model: Callable[[str], bytes], settings: Settings) -> None:
        self._read, self._settings = read_model, settings
        self._quick = Lane(QUICK_SLOTS, settings.max_queued_questions)
        self._slow = Lane(settings.slow_questions, settings.max_queued_questions)
        self._idle: list[QuestionProcess] = []

    async def answer(
        self, work: Work, model_ids: Sequence[str], out: BinaryIO, advice: str
    ) -> dict[str, str]:
        """Do the work on these models. Cancelling this stops it."""
        start = partial(self._running, work, tuple(model_ids), out)
        seconds = self._settings.question_seconds
        async with AsyncExitStack() as held:
            async with self._quick.slot():
                process, answer = await held.enter_async_context(start())
                if await _ends_within(answer, min(QUICK_SECONDS, seconds)):
                    return answer.result()
            if must_wait := seconds > QUICK_SECONDS and not self._slow.is_free:
                await held.aclose()
            if seconds > QUICK_SECONDS:
                await held.enter_async_context(self._slow.slot())
                if must_wait:
                    process, answer = await held.enter_async_context(start())
                process.lower_priority()
                if await _ends_within(answer, seconds - QUICK_SECONDS * (not must_wait)):
                    return answer.result()
        message = f"This was stopped at the time limit of {seconds:g} seconds. {advice}"
        raise RequestError("too_slow", message, max=seconds)

    def discard(self, model_id: str) -> None:
        """Clear a deleted model from the memory of idle processes."""
        for process in (own for own in self._idle if model_id in own.holds):
            process.kill()

    def stop(self) -> None:
        while self._idle:
            self._idle.pop().kill()

    @asynccontextmanager
    async def _running(
        self, work: Work, ids: tuple[str, ...], out: BinaryIO
    ) -> AsyncIterator[tuple[QuestionProcess, Answer]]:
        """Enter once the work has begun, and stop it on leaving."""
        process, loop = self._take(ids), asyncio.get_running_loop()
        started = loop.create_future()
        out.seek(0)
        out.truncate()
        on_start = partial(loop.call_soon_threadsafe, started.set_result, None)
        answer = asyncio.ensure_future(
            to_thread.run_sync(process.run, work, ids, self._read, out, on_start)
        )
        try:
            seconds = max(self._settings.question_seconds, LEAST_START_SECONDS)
            await asyncio.wait(
                [started, answer], timeout=seconds, return_when=asyncio.FIRST_COMPLETED
            )
            yield process, answer
        finally:
            if answer.done():
                self._idle.append(process)
                if len(self._idle) > MOST_IDLE:
                    self._idle.pop(0).kill()
            else:
                process.kill()
            await asyncio.gather(answer, return_exceptions=True)  # so that `out` is left alone

    def _take(self, ids: tuple[str, ...]) -> QuestionProcess:
        """One that has the models, or else a new one while there is room to keep it."""
        self._idle = [own for own in self._idle if own.usable]
        spare = self._idle[:1] if len(self._idle) >= MOST_IDLE else []
        for process in [own for own in self._idle if own.holds == ids][-1:] or spare:
            self._idle.remove(process)
            return process
        return QuestionProcess(self._settings)


async def _ends_within(answer: Answer, seconds: float) -> bool:
    return bool((await asyncio.wait([answer], timeout=seconds))[0])
