"""One warm worker process, seen from the server and from inside."""

import contextlib
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection

from service.jobs import Job

Task = Callable[[Job], None]
TaskFactory = Callable[[], Task]
"""Called once in each new process, so it must be picklable."""

NICENESS = 15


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

    def run(self, job: Job) -> bool:
        """Block until the job ends. False if the process died first."""
        try:
            self._pipe.send(job)
            self._pipe.recv()
        except (EOFError, OSError):
            self.kill()
            return False
        return True

    def kill(self) -> None:
        """Safe from any thread. It makes a blocked `run` return."""
        self._killed = True
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.join()
        self._pipe.close()


def _serve(pipe: Connection) -> None:
    # Ctrl-C reaches the whole process group, and it is for the server to stop its workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with contextlib.suppress(EOFError, ConnectionError):
        task = pipe.recv()()
        while True:
            task(pipe.recv())
            pipe.send(None)


def _exit_with_parent() -> None:
    """A server that is killed outright can't stop its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
