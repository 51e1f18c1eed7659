"""The covariance of labels, which are equal or not, and never near one another."""

from dataclasses import dataclass

import numpy as np

from gpengine.kernels.covariance import Evaluation
from gpengine.kernels.derivatives import Derivative, Outer, Whole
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

    def size(self, theta: Array, points: Points) -> Array:
        """The standard deviation, as a column."""
        return np.exp(self._features(points) @ theta[..., self.slots, None])

    def slopes(self, theta: Array, points: Points) -> tuple[Array, Indices]:
        """The derivatives of the log of `size`, and their slots."""
        chosen, count = points.columns(self.columns), len(self.columns)
        weights, inside = theta[..., None, self.slots], np.abs(chosen.values) < 0.5
        steepness = 2 * weights[..., :count] + 12 * weights[..., count:] * chosen.values
        by_warp = (steepness * inside * chosen.tangents)[..., chosen.warped]
        slopes = np.concatenate([self._features(points), by_warp], axis=-1)
        return slopes, np.concatenate([self.slots, chosen.warp_slots[chosen.warped]])

    def _features(self, points: Points) -> Array:
        u = 2 * np.minimum(np.maximum(points.values[..., self.columns], -0.5), 0.5)
        return np.concatenate([u, 1.5 * u**2 - 0.5], axis=-1)


@dataclass(frozen=True)
class SameLevel:
    """exp θ[slot of the level] between rows with the same label, else 0.

    `slots` has one entry for each known level, then one for all other levels. With that last entry
    alone, every level has the same variance.
    """

    column: int
    slots: Indices
    envelope: Envelope | None = None
    cautious: bool = False
    """Whether the other levels get the largest of the variances, and not the typical one."""

    def evaluate(self, theta: Array, a: Points, b: Points) -> Evaluation:
        left, right = self._codes(a), self._codes(b)
        sizes, envelope = self._variances(theta, left)[..., None], self.envelope
        same = (left[:, None] == right).astype(float)
        if envelope:
            sizes, same = sizes * envelope.size(theta, a), same * envelope.size(theta, b).mT
        matrix = sizes * same

        def derivatives() -> list[Derivative]:
            pieces: list[Derivative] = [Whole(matrix, self.slots[0])]
            if len(self.slots) > 1:
                on_left = (self._slots_of(left)[:, None] == self.slots).astype(float)
                pieces = [Outer(matrix, on_left, np.ones((len(b), 1)), self.slots)]
            if envelope:
                (of_a, moved), (of_b, _) = (envelope.slopes(theta, side) for side in (a, b))
                on_a = np.concatenate([of_a, np.ones_like(of_a)], axis=-1)
                on_b = np.concatenate([np.ones_like(of_b), of_b], axis=-1)
                pieces.append(Outer(matrix, on_a, on_b, np.concatenate([moved, moved])))
            return pieces

        return matrix, derivatives

    def diagonal(self, theta: Array, a: Points) -> Array:
        variances = self._variances(theta, self._codes(a))
        return variances * self.envelope.size(theta, a)[..., 0] ** 2 if self.envelope else variances

    def _codes(self, points: Points) -> Array:
        codes = points.values[..., self.column]
        return codes if codes.ndim == 1 else codes[0]  # θ doesn't move them

    def _variances(self, theta: Array, codes: Array) -> Array:
        sizes = np.exp(theta[..., self._slots_of(codes)])
        if self.cautious:
            most = np.exp(theta[..., self.slots]).max(axis=-1, keepdims=True)
            sizes = np.where(codes >= len(self.slots) - 1, most, sizes)
        return sizes * (codes != AVERAGE)

    def _slots_of(self, codes: Array) -> Indices:
        return self.slots.take(codes.astype(np.intp), mode="clip")
