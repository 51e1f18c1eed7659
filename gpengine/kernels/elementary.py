"""Kernels whose only setting is their variance."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from gpengine.kernels.base import Kernel
from gpengine.kernels.covariance import Derivative, Evaluation
from gpengine.numerics import Array, Indices
from gpengine.numerics.points import Points


class Linear(Kernel):
    """a · b: a plane through the middle of the data, or through 0 if the variance is given."""

    name = "linear"

    @property
    def in_own_units(self) -> bool:
        return "variance" in self.fixed  # it is the variance of a slope

    def matrix(self, a: Array, b: Array, *_: Any, **values: Any) -> Array:
        return a @ b.T

    def diagonal(self, a: Array, values: Mapping[str, Array]) -> Array:
        return np.einsum("ij,ij->i", a, a)

    def evaluate(
        self, a: Points, b: Points, values: Mapping[str, Array], slots: Mapping[str, Indices]
    ) -> Evaluation:
        def derivatives() -> list[Derivative]:
            left, right = a.columns(a.warped), b.columns(b.warped)
            return [
                Derivative(
                    np.ones((len(a), len(b))),
                    np.hstack([left.tangents, left.values]),
                    np.hstack([right.values, right.tangents]),
                    np.tile(left.warp_slots, 2),
                )
            ]

        return self.matrix(a.values, b.values), derivatives


class Flat(Kernel):
    """A kernel that no warp can change."""

    def diagonal(self, a: Array, values: Mapping[str, Array]) -> Array:
        return np.ones(len(a))

    def evaluate(
        self, a: Points, b: Points, values: Mapping[str, Array], slots: Mapping[str, Indices]
    ) -> Evaluation:
        return self.matrix(a.values, b.values), list


class Constant(Flat):
    """1: an unknown level that all rows share."""

    name = "constant"

    def matrix(self, a: Array, b: Array, *_: Any, **values: Any) -> Array:
        return np.ones((len(a), len(b)))


class White(Flat):
    """1 where the columns are equal, else 0: scatter that replicates share, unlike noise."""

    name = "white"

    def matrix(self, a: Array, b: Array, *_: Any, **values: Any) -> Array:
        return (cdist(a, b, "cityblock") == 0).astype(float)
