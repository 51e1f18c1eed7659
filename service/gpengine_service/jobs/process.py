"""One warm worker process: the pool's handle on it, and its own main loop."""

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
    from gpengine_service.jobs.policy import JobPolicy
    from gpengine_service.store import Job

Task = Callable[["Job"], None]
TaskFactory = Callable[[], Task]
"""Called once in each new process, so it must be picklable."""

NICENESS = 10
MEASURE_EVERY_SECONDS = 0.05
ASK_EVERY_SECONDS = 1.0
DIED = "The worker process died. The usual cause is too little memory for the table."


class WorkerProcess:
    """A child process that runs one job at a time, and is killed if the job passes a limit."""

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
        with contextlib.suppress(OSError):  # a process that died at once is noticed by `run`
            self._pipe.send(make_task)

    @property
    def usable(self) -> bool:
        return not self._killed and self._process.is_alive()

    def run(self, job: "Job", policy: "JobPolicy") -> str | None:
        """Block until the job ends or is cancelled. If it crashed or passed a limit, say why."""
        try:
            self._pipe.send(job)
            return self._await_start(policy) or self._watch(job, policy)
        except (EOFError, OSError, psutil.NoSuchProcess):
            self.kill()
            return DIED

    def _await_start(self, policy: "JobPolicy") -> str | None:
        """Wait for the process to take the job, so that its imports aren't timed with the job."""
        sent = time.monotonic()
        while not self._pipe.poll(ASK_EVERY_SECONDS):
            if reason := policy.start_timeout(time.monotonic() - sent):
                self.kill()
                return reason
        self._pipe.recv()
        return None

    def _watch(self, job: "Job", policy: "JobPolicy") -> str | None:
        process = psutil.Process(self._process.pid)
        started = asked = time.monotonic()
        while not self._pipe.poll(MEASURE_EVERY_SECONDS):
            if reason := policy.exceeded_limit(
                time.monotonic() - started, process.memory_info().rss
            ):
                self.kill()
                return reason
            if time.monotonic() - asked > ASK_EVERY_SECONDS:
                # The job may have just ended itself, so its process gets a moment to say so.
                if not policy.is_wanted(job) and not self._pipe.poll(ASK_EVERY_SECONDS):
                    self.kill()
                    return None
                asked = time.monotonic()
        self._pipe.recv()
        return None

    def kill(self) -> None:
        """Kill the process, from any thread. That makes a blocked `run` return."""
        self._killed = True
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.join()
        self._pipe.close()


def leave_stopping_to_parent() -> None:
    # Ctrl-C and systemd's SIGTERM reach the whole group, and a death here would count as a crash.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _serve(pipe: Connection) -> None:
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    leave_stopping_to_parent()
    with contextlib.suppress(EOFError, ConnectionError):
        task = pipe.recv()()
        while True:
            job = pipe.recv()
            pipe.send(None)
            task(job)
            pipe.send(None)


def _exit_with_parent() -> None:
    """Exit when the parent does, since one that is killed outright can't stop its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
