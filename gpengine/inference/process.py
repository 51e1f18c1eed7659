"""The prior over the latent function."""

from dataclasses import dataclass

import numpy as np

from gpengine.kernels.covariance import Covariance
from gpengine.means import Mean
from gpengine.numerics import Array
from gpengine.transforms.inputs import InputMap


@dataclass(frozen=True)
class Process:
    """f(x) = h(x)ᵀβ + GP(0, k), with β standard normal, on the standardised scale."""

    inputs: InputMap
    covariance: Covariance
    mean: Mean

    def joint(self, theta: Array, x: Array) -> tuple[Array, Array]:
        points = self.inputs(theta, x)
        basis = self.mean.basis(theta, points)
        matrix, _ = self.covariance.evaluate(theta, points, points)
        return np.zeros(len(x)), matrix + basis @ basis.T
