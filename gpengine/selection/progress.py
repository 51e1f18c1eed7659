"""Progress through stages whose number of steps isn't known in advance."""

from collections.abc import Callable
from threading import Lock


class Progress:
    """Reports the share of a fit that is done, from any thread."""

    def __init__(self, report: Callable[[float], None]) -> None:
        self._report, self._lock = report, Lock()
        self._done, self._goal, self._pace = 0.0, 0.0, 0.0
        self._stride: float | None = None

    def head_for(self, goal: float, steps: int) -> None:
        """Begin a stage of about `steps` steps. Each covers a share of what is left to `goal`."""
        self._goal, self._pace, self._stride = goal, 1 / steps, None

    def count_to(self, goal: float, steps: int) -> None:
        """Begin a stage of exactly `steps` steps."""
        self._stride = (goal - self._done) / steps

    def rest(self) -> "Progress":
        """The progress of all that is left, from 0 to 1."""
        done = self._done
        return Progress(lambda share: self._report(done + (1 - done) * share))

    def finish(self) -> None:
        self._report(1.0)

    def step(self) -> None:
        with self._lock:
            self._done += self._stride or self._pace * (self._goal - self._done)
            self._report(self._done)
