"""The prior over the latent function, and its distribution at some rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gpengine.kernels.covariance import Covariance, added, cross_matrix
from gpengine.kernels.labels import SameLevel
from gpengine.means import Mean
from gpengine.numerics import Array, Indices
from gpengine.numerics.linalg import column_norms, inner
from gpengine.numerics.points import Points
from gpengine.transforms.inputs import InputMap


class Projection(NamedTuple):
    """The latent function at some rows, with covariance k − removedᵀremoved + addedᵀadded.

    The data remove variance, and the uncertainty of a trend or of θ adds it.
    """

    covariance: Covariance
    theta: Array
    points: Points
    mean: Array
    removed: Array
    added: Array
    cells: Indices | None = None
    """Each row's neighbourhood, if k − removedᵀremoved holds only within one."""

    @property
    def variance(self) -> Array:
        left = self.covariance.diagonal(self.theta, self.points) - column_norms(self.removed)
        return np.maximum(left, 0) + column_norms(self.added)

    @property
    def joint(self) -> tuple[Array, Array]:
        """The mean and the whole covariance."""
        return self.mean, self.covariance_with(self)

    def covariance_with(self, other: "Projection") -> Array:
        matrix = cross_matrix(self.covariance, self.theta, self.points, other.points)
        matrix -= inner(self.removed, other.removed)
        if self.cells is not None:
            matrix *= self.cells[:, None] == other.cells
        return matrix + inner(self.added, other.added)


@dataclass(frozen=True)
class LatentProcess:
    """f(x) = h(x)ᵀβ + GP(0, surface + Σ offsets), with β standard normal, all standardised."""

    inputs: InputMap
    surface: Covariance
    offsets: Sequence[SameLevel]
    mean: Mean

    @cached_property
    def covariance(self) -> Covariance:
        return added([self.surface, *self.offsets])

    def project(self, theta: Array, x: Array) -> Projection:
        points, nothing = self.inputs(theta, x), np.empty((0, len(x)))
        basis = self.mean.basis(theta, points)
        return Projection(self.covariance, theta, points, np.zeros(len(x)), nothing, basis.T)
