"""The posterior under independent Gaussian readings (Rasmussen and Williams, 2.2 and 2.7)."""

from typing import NamedTuple

import numpy as np

from gpengine.inference.gram import Gram
from gpengine.inference.process import Process
from gpengine.inference.replicates import Collapsed, Replicates
from gpengine.numerics import Array
from gpengine.numerics.linalg import (
    backward_solve,
    cholesky,
    forward_solve,
    log_determinant,
    small_cholesky,
)
from gpengine.numerics.points import Points

CROSS_TILE = 40_000  # entries of a cross-covariance computed at once, to stay in the cache


class Readings(NamedTuple):
    """Row i reads the latent function as `values[i]`, with error variance `noise[i]`."""

    values: Array
    noise: Array


class TrainingPrior:
    """The process at one θ, on the training conditions."""

    def __init__(self, process: Process, theta: Array, replicates: Replicates, keep: bool) -> None:
        """`keep` holds on to work that a gradient or a second factorisation can use."""
        self.process, self.theta, self.replicates = process, theta, replicates
        self.points = process.inputs(theta, replicates.conditions)
        self.basis = process.mean.basis(theta, self.points)
        self.gram = Gram(process.covariance, theta, self.points, keep)


class Posterior:
    """With L Lᵀ = K + noise, Q = L⁻¹H and M Mᵀ = I + QᵀQ, the precision of the readings is

    P = L⁻ᵀ (I − R Rᵀ) L⁻¹, where R = Q M⁻ᵀ.
    """

    def __init__(self, prior: TrainingPrior, readings: Readings, jitter: float = 0.0) -> None:
        self.prior, self.readings = prior, readings
        self.data = Collapsed(prior.replicates, *readings)
        self.factor, self.jitter = cholesky(prior.gram.assemble, self.data.noise, jitter)
        whitened = forward_solve(self.factor, np.column_stack([self.data.values, prior.basis]))
        values, self.whitened_basis = whitened[:, 0], whitened[:, 1:]
        identity = np.eye(prior.basis.shape[1])
        basis_factor = small_cholesky(identity + self.whitened_basis.T @ self.whitened_basis)
        self.basis_root = forward_solve(basis_factor, identity)  # M⁻¹
        self.projection = self.whitened_basis @ self.basis_root.T  # R
        self.coefficients = (values @ self.projection) @ self.basis_root
        residual = values - self.whitened_basis @ self.coefficients
        self.alpha = backward_solve(self.factor, residual[:, None])[:, 0]
        misfit = residual @ residual + self.coefficients @ self.coefficients
        volume = log_determinant(self.factor) + log_determinant(basis_factor)
        of_means = -0.5 * (misfit + volume + len(values) * np.log(2 * np.pi))
        self.log_evidence = float(of_means) + self.data.log_scatter_density

    @property
    def row_alpha(self) -> Array:
        """P times the readings, before replicates are collapsed."""
        data = self.data
        return data.scatter / data.row_noise + data.shares * self.alpha[data.replicates.of_row]

    @property
    def fitted(self) -> Array:
        """The mean at each training condition."""
        return self.data.values - (self.data.noise + self.jitter) * self.alpha

    def marginal(self, points: Points) -> tuple[Array, Array]:
        """The mean and variance at each row."""
        theta, process = self.prior.theta, self.prior.process
        mean, explained, unexplained = self._project(points)
        variance = process.covariance.diagonal(theta, points) - _column_norms(explained)
        return mean, np.maximum(variance, 0) + _column_norms(unexplained)

    def joint(self, points: Points) -> tuple[Array, Array]:
        """The mean and the covariance between rows."""
        theta, process = self.prior.theta, self.prior.process
        mean, explained, unexplained = self._project(points)
        matrix, _ = process.covariance.evaluate(theta, points, points)
        return mean, matrix - explained.T @ explained + unexplained.T @ unexplained

    def _project(self, points: Points) -> tuple[Array, Array, Array]:
        """The mean, and roots of the variance that the data remove and that the trend adds."""
        theta, process, known = self.prior.theta, self.prior.process, self.prior.points
        cross = np.empty((len(points), len(known)))
        step = max(1, CROSS_TILE // len(known))
        for start in range(0, len(points), step):
            rows = slice(start, start + step)
            cross[rows], _ = process.covariance.evaluate(theta, points.rows(rows), known)
        basis = process.mean.basis(theta, points)
        mean = cross @ self.alpha + basis @ self.coefficients
        explained = forward_solve(self.factor, cross.T, overwrite=True)
        return mean, explained, self.basis_root @ (basis.T - self.whitened_basis.T @ explained)


def _column_norms(matrix: Array) -> Array:
    return np.einsum("ij,ij->j", matrix, matrix)
