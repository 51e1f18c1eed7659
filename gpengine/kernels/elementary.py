"""Kernels whose only setting is their variance."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from gpengine.kernels.base import Kernel
from gpengine.kernels.covariance import Evaluation
from gpengine.kernels.derivatives import Derivative, Outer
from gpengine.numerics import Array, Indices
from gpengine.numerics.linalg import for_each
from gpengine.numerics.points import Points


class Linear(Kernel):
    """a · b: a plane through the middle of the data, or through 0 if the variance is given."""

    name = "linear"

    @property
    def in_own_units(self) -> bool:
        return "variance" in self.fixed  # it is the variance of a slope

    def matrix(self, a: Array, b: Array, *_: Any, **values: Any) -> Array:
        return a @ b.mT

    def diagonal(self, a: Array, values: Mapping[str, Array]) -> Array:
        return np.vecdot(a, a)

    def evaluate(
        self, a: Points, b: Points, values: Mapping[str, Array], slots: Mapping[str, Indices]
    ) -> Evaluation:
        def derivatives() -> list[Derivative]:
            left, right = a.columns(a.warped), b.columns(b.warped)
            return [
                Outer(
                    np.ones((len(a), len(b))),
                    np.concatenate([left.tangents, left.values], axis=-1),
                    np.concatenate([right.values, right.tangents], axis=-1),
                    np.tile(left.warp_slots, 2),
                )
            ]

        return self.matrix(a.values, b.values), derivatives if len(a.warped) else list


class Flat(Kernel):
    """A kernel that no warp can change."""

    def diagonal(self, a: Array, values: Mapping[str, Array]) -> Array:
        return np.ones(a.shape[:-1])

    def evaluate(
        self, a: Points, b: Points, values: Mapping[str, Array], slots: Mapping[str, Indices]
    ) -> Evaluation:
        return self.matrix(a.values, b.values), list


class Constant(Flat):
    """1: an unknown level that all rows share."""

    name = "constant"

    def matrix(self, a: Array, b: Array, *_: Any, **values: Any) -> Array:
        return np.ones((*a.shape[:-1], b.shape[-2]))


class White(Flat):
    """1 where the columns are equal, else 0: scatter that replicates share, unlike noise."""

    name = "white"

    def matrix(self, a: Array, b: Array, *_: Any, **values: Any) -> Array:
        return (for_each(partial(cdist, metric="cityblock"), a, b) == 0).astype(float)
