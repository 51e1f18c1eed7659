"""The covariance of labels, which are equal or not, and never near one another."""

from dataclasses import dataclass

import numpy as np

from gpengine.kernels.covariance import Derivative, Evaluation
from gpengine.numerics import Array, Indices
from gpengine.numerics.points import Points

AVERAGE = -1.0
"""The code of the average level, which departs from nothing."""


@dataclass(frozen=True)
class Envelope:
    """A log standard deviation that is quadratic in each numeric column, and level beyond the data.

    It lets labs agree at the controls and part ways as the dose rises.
    """

    columns: Indices
    slots: Indices
    """The weights of the linear terms, then of the quadratic ones."""

    def log_size(self, theta: Array, points: Points) -> Array:
        return self._features(points) @ theta[self.slots]

    def slopes(self, theta: Array, points: Points) -> tuple[Array, Indices]:
        """The derivatives of `log_size`, and their slots."""
        chosen = points.columns(self.columns)
        linear, quadratic = theta[self.slots].reshape(2, -1)
        inside = np.abs(chosen.values) < 0.5
        by_warp = (2 * linear + 12 * quadratic * chosen.values) * inside * chosen.tangents
        slopes = np.hstack([self._features(points), by_warp[:, chosen.warped]])
        return slopes, np.concatenate([self.slots, chosen.warp_slots[chosen.warped]])

    def _features(self, points: Points) -> Array:
        u = 2 * np.minimum(np.maximum(points.values[:, self.columns], -0.5), 0.5)
        return np.concatenate([u, 1.5 * u**2 - 0.5], axis=1)


@dataclass(frozen=True)
class SameLevel:
    """exp θ[slot of the level] between rows with the same label, else 0.

    `slots` has one entry for each known level, then one for all other levels. With that last entry
    alone, every level has the same variance.
    """

    column: int
    slots: Indices
    envelope: Envelope | None = None

    def evaluate(self, theta: Array, a: Points, b: Points) -> Evaluation:
        left, right = a.values[:, self.column], b.values[:, self.column]
        sizes = self._variances(theta, left)[:, None]
        if self.envelope:
            sizes_a, sizes_b = (np.exp(self.envelope.log_size(theta, side)) for side in (a, b))
            sizes = (sizes * sizes_a[:, None]) @ sizes_b[None]
        matrix = np.where(left[:, None] == right, sizes, 0.0)

        def derivatives() -> list[Derivative]:
            if len(self.slots) == 1:
                slots, on_left = self.slots, np.ones((len(a), 1))
            else:
                own = self._slots_of(left)
                slots = np.unique(own)
                on_left = (own[:, None] == slots).astype(float)
            on_right = np.ones((len(b), len(slots)))
            if self.envelope:
                (of_a, moved), (of_b, _) = (self.envelope.slopes(theta, side) for side in (a, b))
                on_left = np.hstack([on_left, of_a, np.ones_like(of_a)])
                on_right = np.hstack([on_right, np.ones_like(of_b), of_b])
                slots = np.concatenate([slots, moved, moved])
            return [Derivative(matrix, on_left, on_right, slots)]

        return matrix, derivatives

    def diagonal(self, theta: Array, a: Points) -> Array:
        variances = self._variances(theta, a.values[:, self.column])
        return (
            variances * np.exp(2 * self.envelope.log_size(theta, a)) if self.envelope else variances
        )

    def _variances(self, theta: Array, codes: Array) -> Array:
        return np.exp(theta[self._slots_of(codes)]) * (codes != AVERAGE)

    def _slots_of(self, codes: Array) -> Indices:
        return self.slots.take(codes.astype(np.intp), mode="clip")
