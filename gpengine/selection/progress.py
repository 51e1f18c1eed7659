"""Progress through stages whose number of steps isn't known in advance."""

from collections.abc import Callable
from threading import Lock


class Progress:
    def __init__(self, report: Callable[[float], None]) -> None:
        self._report, self._lock = report, Lock()
        self._done, self._goal, self._pace = 0.0, 0.0, 0.0
        self._stride: float | None = None

    def head_for(self, goal: float, steps: int) -> None:
        """`steps` is a guess. Each step covers a share of what is left, so none overshoots."""
        self._goal, self._pace, self._stride = goal, 1 / steps, None

    def count_to(self, goal: float, steps: int) -> None:
        """For a stage whose steps are known."""
        self._stride = (goal - self._done) / steps

    def finish(self) -> None:
        self._report(1.0)

    def step(self) -> None:
        with self._lock:
            self._done += self._stride or self._pace * (self._goal - self._done)
            self._report(self._done)
