"""The covariance of labels, which are equal or not, and never near one another."""

from dataclasses import dataclass

import numpy as np

from gpengine.kernels.covariance import Derivative, Evaluation
from gpengine.numerics import Array, Indices
from gpengine.numerics.points import Points

AVERAGE = -1.0
"""The code of the average level, which departs from nothing."""


@dataclass(frozen=True)
class SameLevel:
    """exp θ[slot of the level] between rows with the same label, else 0.

    `slots` has one entry for each known level, then one for all other levels. With that last entry
    alone, every level has the same variance.
    """

    column: int
    slots: Indices

    def evaluate(self, theta: Array, a: Points, b: Points) -> Evaluation:
        left, right = a.values[:, self.column], b.values[:, self.column]
        matrix = (left[:, None] == right) * self.diagonal(theta, a)[:, None]

        def derivatives() -> list[Derivative]:
            own = self._slots_of(left)
            present = np.unique(own)
            members = (own[:, None] == present).astype(float)
            return [Derivative(matrix, members, np.ones((len(b), len(present))), present)]

        return matrix, derivatives

    def diagonal(self, theta: Array, a: Points) -> Array:
        codes = a.values[:, self.column]
        return np.exp(theta[self._slots_of(codes)]) * (codes != AVERAGE)

    def _slots_of(self, codes: Array) -> Indices:
        return self.slots.take(codes.astype(np.intp), mode="clip")
