"""More axes for a stationary kernel: a direction across the columns, and places for labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Protocol

import numpy as np

from gpengine.kernels.binding import Term
from gpengine.kernels.coordinates import Coordinates, Moves
from gpengine.kernels.covariance import Evaluation
from gpengine.kernels.stationary import Stationary
from gpengine.numerics import Array, Indices
from gpengine.numerics.points import Points


class Embedding(Protocol):
    def __call__(self, theta: Array, points: Points) -> Coordinates: ...


@dataclass(frozen=True)
class Direction:
    """A weighted sum of the numeric columns (Rasmussen and Williams, equation 5.2).

    A response often follows such a sum, as a reaction follows time and heat together. Lengthscales
    alone would have to be short in every column to show that.
    """

    columns: Indices
    slots: Indices
    """Of each column's weight."""

    def __call__(self, theta: Array, points: Points) -> Coordinates:
        chosen, weights = points.columns(self.columns), theta[..., None, self.slots]

        def moves() -> Moves:
            by_warp = (chosen.tangents * weights)[..., chosen.warped]
            slots = np.concatenate([self.slots, chosen.warp_slots[chosen.warped]])
            return Moves(np.concatenate([chosen.values, by_warp], -1), np.zeros_like(slots), slots)

        return Coordinates(chosen.values @ weights.mT, moves)


@dataclass(frozen=True)
class Places:
    """Puts two levels of a factor at the squared distance (sₐ + s_b) / 2.

    With an s for each level, most levels can act alike while a few stand apart.
    """

    column: int
    slots: Indices
    """Of log s, for each level."""

    def __call__(self, theta: Array, points: Points) -> Coordinates:
        axes = np.arange(len(self.slots))
        reach = sqrt(0.5) * np.exp(0.5 * theta[..., None, self.slots])
        values = (points.values[..., self.column, None] == axes) * reach
        return Coordinates(values, lambda: Moves(0.5 * values, axes, self.slots))


@dataclass(frozen=True)
class Embedded(Term):
    """A stationary term whose distances also run along the axes of some embeddings."""

    kernel: Stationary
    embeddings: Sequence[Embedding]

    def _unit(self, theta: Array, a: Points, b: Points) -> Evaluation:
        values, slots = self._values(theta), self.slots

        def coordinates(points: Points) -> Coordinates:
            own = Coordinates.scaled(
                self._seen(points), values["lengthscale"], slots["lengthscale"]
            )
            return Coordinates.joined([own, *(each(theta, points) for each in self.embeddings)])

        left = coordinates(a)
        return self.kernel.between(left, left if b is a else coordinates(b), values, slots)
