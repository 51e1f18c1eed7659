"""Covariance functions of θ, and how they add and multiply."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from math import ceil
from operator import add, mul
from typing import Protocol

import numpy as np

from gpengine.kernels.derivatives import Derivative
from gpengine.numerics import Array
from gpengine.numerics.points import Points

TILE = 200  # a square of this side stays in the cache


Evaluation = tuple[Array, Callable[[], list[Derivative]]]
"""A matrix, which the caller must not change, and a closure for its derivatives."""


class Covariance(Protocol):
    """With a batch of θ, the points and every result have a leading axis."""

    def evaluate(self, theta: Array, a: Points, b: Points) -> Evaluation: ...

    def diagonal(self, theta: Array, a: Points) -> Array: ...


@dataclass(frozen=True)
class Added:
    """constant + Σ parts"""

    parts: Sequence[Covariance]
    constant: float = 0.0

    def evaluate(self, theta: Array, a: Points, b: Points) -> Evaluation:
        matrices, closures = zip(*(part.evaluate(theta, a, b) for part in self.parts), strict=True)
        total = reduce(add, matrices)
        if self.constant:
            total = total + self.constant
        return total, lambda: [piece for closure in closures for piece in closure()]

    def diagonal(self, theta: Array, a: Points) -> Array:
        return reduce(add, (part.diagonal(theta, a) for part in self.parts)) + self.constant


@dataclass(frozen=True)
class Multiplied:
    """Π parts"""

    parts: Sequence[Covariance]

    def evaluate(self, theta: Array, a: Points, b: Points) -> Evaluation:
        matrices, closures = zip(*(part.evaluate(theta, a, b) for part in self.parts), strict=True)

        def derivatives() -> list[Derivative]:
            pieces = []
            for index, closure in enumerate(closures):
                others = reduce(mul, matrices[:index] + matrices[index + 1 :])
                pieces += [piece.scaled(others) for piece in closure()]
            return pieces

        return reduce(mul, matrices), derivatives

    def diagonal(self, theta: Array, a: Points) -> Array:
        return reduce(mul, (part.diagonal(theta, a) for part in self.parts))


def added(parts: Sequence[Covariance]) -> Covariance:
    return parts[0] if len(parts) == 1 else Added(parts)


def multiplied(parts: Sequence[Covariance]) -> Covariance:
    return parts[0] if len(parts) == 1 else Multiplied(parts)


def tiles(size: int) -> tuple[slice, ...]:
    """Nearly equal spans of at most TILE."""
    count = ceil(size / TILE)
    return tuple(slice(*ends) for ends in pairwise(k * size // count for k in range(count + 1)))


def strips(rows: int, columns: int) -> list[slice]:
    """Spans of whole rows, each with about a tile's entries."""
    step = max(1, TILE**2 // max(columns, 1))
    return [slice(start, start + step) for start in range(0, rows, step)]


def cross_matrix(
    covariance: Covariance, theta: Array, a: Points, b: Points, out: Array | None = None
) -> Array:
    matrix = np.empty((*theta.shape[:-1], len(a), len(b))) if out is None else out
    for rows in strips(len(a), matrix.size // max(len(a), 1)):
        matrix[..., rows, :], _ = covariance.evaluate(theta, a.rows(rows), b)
    return matrix
