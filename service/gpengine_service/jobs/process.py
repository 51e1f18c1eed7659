"""One warm worker process, seen from its pool and from inside."""

import contextlib
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING

import psutil

if TYPE_CHECKING:  # a new process loads this file before it has lowered its priority
    from gpengine_service.jobs.referee import Referee
    from gpengine_service.store import Job

Task = Callable[["Job"], None]
TaskFactory = Callable[[], Task]
"""Called once in each new process, so it must be picklable."""

NICENESS = 10
MEASURE_EVERY_SECONDS = 0.05
ASK_EVERY_SECONDS = 1.0
DIED = "The worker process died. The usual cause is too little memory for the table."


class WorkerProcess:
    def __init__(self, make_task: TaskFactory) -> None:
        # Not fork: the server has threads, and SQLite connections that must not be shared.
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end,), name="gpengine-worker")
        self._process.start()
        far_end.close()
        self._killed = False
        # Sent, not passed, so that the process lowers its priority before it unpickles this and
        # imports NumPy. On Linux only threads started later inherit the priority.
        with contextlib.suppress(OSError):  # a stillborn process is noticed by `run`
            self._pipe.send(make_task)

    @property
    def usable(self) -> bool:
        return not self._killed and self._process.is_alive()

    def run(self, job: "Job", referee: "Referee") -> str | None:
        """Block until the job ends or is no longer wanted. If its process went first, say why."""
        try:
            self._pipe.send(job)
            return self._await_start(referee) or self._watch(job, referee)
        except (EOFError, OSError, psutil.NoSuchProcess):
            self.kill()
            return DIED

    def _await_start(self, referee: "Referee") -> str | None:
        """Timed apart, so that a new process's imports aren't on the job's clock."""
        sent = time.monotonic()
        while not self._pipe.poll(ASK_EVERY_SECONDS):
            if breach := referee.late_start(time.monotonic() - sent):
                self.kill()
                return breach
        self._pipe.recv()
        return None

    def _watch(self, job: "Job", referee: "Referee") -> str | None:
        process = psutil.Process(self._process.pid)
        started = asked = time.monotonic()
        while not self._pipe.poll(MEASURE_EVERY_SECONDS):
            if breach := referee.breach(time.monotonic() - started, process.memory_info().rss):
                self.kill()
                return breach
            if time.monotonic() - asked > ASK_EVERY_SECONDS:
                # The job may have just ended itself, so its process gets a moment to say so.
                if not referee.is_wanted(job) and not self._pipe.poll(ASK_EVERY_SECONDS):
                    self.kill()
                    return None
                asked = time.monotonic()
        self._pipe.recv()
        return None

    def kill(self) -> None:
        """Safe from any thread. It makes a blocked `run` return."""
        self._killed = True
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.join()
        self._pipe.close()


def _serve(pipe: Connection) -> None:
    # Ctrl-C and systemd's SIGTERM reach the whole group, and a death here would count as a crash.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with contextlib.suppress(EOFError, ConnectionError):
        task = pipe.recv()()
        while True:
            job = pipe.recv()
            pipe.send(None)
            task(job)
            pipe.send(None)


def _exit_with_parent() -> None:
    """A parent that is killed outright can't stop its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
