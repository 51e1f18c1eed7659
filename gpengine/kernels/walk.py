"""A random walk in time, for a response that drifts."""

from dataclasses import dataclass

import numpy as np

from gpengine.kernels.covariance import Evaluation
from gpengine.kernels.derivatives import Whole
from gpengine.numerics import Array
from gpengine.numerics.points import Points


@dataclass(frozen=True)
class RandomWalk:
    """exp θ[slot] × (|s| + |t| − |s − t|) / 2: it starts from 0 at time 0, in both directions.

    If it is `smooth`, its slope takes the walk, and so a steady trend goes on for a while.
    """

    column: int
    slot: int | None = None
    smooth: bool = False

    def evaluate(self, theta: Array, a: Points, b: Points) -> Evaluation:
        s, t, slot = self._times(a)[:, None], self._times(b), self.slot
        unit = (np.abs(s) + np.abs(t) - np.abs(s - t)) / 2
        if self.smooth:
            unit = unit**2 * (3 * np.maximum(np.abs(s), np.abs(t)) - unit) / 2
        if slot is None:
            return unit, list
        matrix = np.exp(theta[..., slot, None, None]) * unit
        return matrix, lambda: [Whole(matrix, slot)]

    def diagonal(self, theta: Array, a: Points) -> Array:
        size = 1.0 if self.slot is None else np.exp(theta[..., self.slot, None])
        return size * np.abs(self._times(a)) ** (3 if self.smooth else 1)

    def _times(self, points: Points) -> Array:
        times = points.values[..., self.column]
        return times if times.ndim == 1 else times[0]  # θ doesn't move them
