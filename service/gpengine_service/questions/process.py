"""One process that answers questions: the pool's handle on it, and its own main loop."""

import contextlib
import logging
import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from multiprocessing.connection import Connection
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO, cast

import gpengine
from gpengine.numerics.threads import limit_threads
from gpengine_service.caller import CALLER, Caller, current_caller
from gpengine_service.errors import InternalError, UnavailableError
from gpengine_service.jobs.process import leave_stopping_to_parent
from gpengine_service.logs import configure_logging
from gpengine_service.settings import Settings

logger = logging.getLogger(__name__)

Work = Callable[[Sequence[gpengine.Model], BinaryIO], dict[str, str]]
"""Writes a reply's body, and gives its headers. It goes to another process, so it must pickle."""

MOST_BYTES_IN_MEMORY = 16 * 2**20
BLOCK_BYTES = 2**20
LOWEST_PRIORITY = 19
DIED = "The process that worked on this died. The usual cause is too little memory."


def new_spool() -> BinaryIO:
    return cast(BinaryIO, SpooledTemporaryFile(MOST_BYTES_IN_MEMORY))


class QuestionProcess:
    """A child process that answers one question at a time, and keeps the last one's models."""

    def __init__(self, settings: Settings) -> None:
        # A fork of a clean process that has done the imports starts in milliseconds.
        can_fork = "forkserver" in multiprocessing.get_all_start_methods()
        context: Any = multiprocessing.get_context("forkserver" if can_fork else "spawn")
        context.set_forkserver_preload([__name__, "gpengine_service.questions.work", "scipy.stats"])
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end, settings), daemon=True)
        self._thread_id: int | None = None
        self._far_end, self._is_killed = far_end, False
        self.holds: tuple[str, ...] = ()

    @property
    def usable(self) -> bool:
        return not self._is_killed and self._process.is_alive()

    def run(
        self,
        work: Work,
        ids: tuple[str, ...],
        read: Callable[[str], bytes],
        out: BinaryIO,
        on_start: Callable[[], object],
    ) -> dict[str, str]:
        """Block until the answer is in `out`. `on_start` is called once the models are loaded."""
        saved = None if ids == self.holds else list(map(read, ids))
        self.holds = ()
        try:
            if self._process.pid is None:
                with self._far_end:
                    self._process.start()
            if self._is_killed:
                raise EOFError
            self._pipe.send((work, saved, current_caller()))
            self._thread_id = _unless_error(self._pipe.recv())
            self.holds = ids
            on_start()
            headers = _unless_error(self._pipe.recv())
            out.writelines(iter(self._pipe.recv_bytes, b""))
        except (EOFError, OSError):
            self.kill()
            raise UnavailableError("question_failed", DIED) from None
        return headers

    def lower_priority(self) -> None:
        """For this question alone: on Linux a thread has its own, and can't raise it again."""
        if sys.platform == "linux" and self._thread_id:
            with contextlib.suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self._thread_id, LOWEST_PRIORITY)

    def kill(self) -> None:
        """From any thread. That makes a blocked `run` return."""
        self._is_killed = True
        if self._process.pid is not None:
            self._process.kill()


def _unless_error(message: Any) -> Any:
    if isinstance(message, Exception | None):
        raise message or InternalError()
    return message


def _serve(pipe: Connection, settings: Settings) -> None:
    leave_stopping_to_parent()
    configure_logging(settings.log_level, settings.log_format)
    limit_threads(settings.predict_threads)
    models: list[gpengine.Model] = []

    def answer(work: Work, saved: list[bytes] | None, caller: Caller) -> None:
        CALLER.set(caller)
        with new_spool() as out:
            try:
                if saved is not None:
                    models.clear()
                    models.extend(gpengine.load(own, limits=settings.limits) for own in saved)
                pipe.send(threading.get_native_id())
                headers = work(models, out)
            except gpengine.InputError as error:
                return pipe.send(error)
            except Exception:
                logger.exception("A question failed")
                return pipe.send(None)
            pipe.send(headers)
            out.seek(0)
            for block in iter(partial(out.read, BLOCK_BYTES), b""):
                pipe.send_bytes(block)
            return pipe.send_bytes(b"")

    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            with ThreadPoolExecutor(1) as thread:  # a new one, at the usual priority
                thread.submit(answer, *pipe.recv()).result()
