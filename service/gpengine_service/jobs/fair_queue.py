"""A queue in which projects take turns."""

import threading
from collections import deque

from gpengine_service.store import Job


class FairQueue:
    """Each project's jobs leave in order, one for each project in turn. Threads can share it."""

    def __init__(self) -> None:
        self._lines: dict[str, deque[Job]] = {}
        self._changed = threading.Condition()
        self._is_closed = False

    def put(self, job: Job, project: str) -> None:
        with self._changed:
            self._lines.setdefault(project, deque()).append(job)
            self._changed.notify()

    def get(self) -> tuple[Job, str] | None:
        """Wait for the next job and its project. None once the queue is closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._lines or self._is_closed)
            if self._is_closed:
                return None
            line = self._lines.pop(project := next(iter(self._lines)))
            if len(line) > 1:
                self._lines[project] = line
            return line.popleft(), project

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
