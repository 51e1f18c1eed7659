"""The posterior under independent Gaussian observations (Rasmussen and Williams, 2.2 and 2.7)."""

import numpy as np

from gpengine.inference.gram import Gram
from gpengine.inference.posterior import Centres, Posterior, PseudoObservations, TrainingPrior
from gpengine.inference.process import LatentProcess, Projection
from gpengine.inference.replicates import Replicates
from gpengine.kernels.covariance import cross_matrix
from gpengine.numerics import Array, Batched
from gpengine.numerics.linalg import (
    backward_solve,
    cholesky,
    column_norms,
    forward_solve,
    log_determinant,
    small_cholesky,
)
from gpengine.numerics.points import Points


class ExactPrior(TrainingPrior):
    """The prior with the whole kernel matrix of the training conditions."""

    def __init__(
        self, process: LatentProcess, theta: Array, replicates: Replicates, keep: bool
    ) -> None:
        """`keep` holds on to work that a gradient or a second factorisation can use."""
        super().__init__(process, theta, replicates)
        self.centres = [Centres(process.covariance, self.points, slice(None))]
        self.gram = Gram(process.covariance, theta, self.points, keep)

    def given(self, pseudo: PseudoObservations, jitter: Batched = 0.0) -> "ExactPosterior":
        return ExactPosterior(self, pseudo, jitter)


class ExactPosterior(Posterior):
    """The posterior by a Cholesky factor, L Lᵀ = K + noise.

    With Q = L⁻¹H and M Mᵀ = I + QᵀQ, the precision is P = L⁻ᵀ (I − R Rᵀ) L⁻¹, where R = Q M⁻ᵀ.
    θ may be a batch, and then every array has a leading axis.
    """

    prior: ExactPrior

    def __init__(self, prior: ExactPrior, pseudo: PseudoObservations, jitter: Batched) -> None:
        super().__init__(prior, pseudo)
        self.factor, self.jitter = cholesky(prior.gram.assemble, self.data.noise, jitter)
        columns = np.concatenate([self.data.values[..., None], prior.basis], axis=-1)
        whitened = forward_solve(self.factor, columns)
        values, self.whitened_basis = whitened[..., :1], whitened[..., 1:]
        identity = np.eye(prior.basis.shape[-1])
        basis_factor = small_cholesky(identity + self.whitened_basis.mT @ self.whitened_basis)
        self.basis_root = forward_solve(basis_factor, identity)  # M⁻¹
        self.projection = self.whitened_basis @ self.basis_root.mT  # R
        coefficients = self.basis_root.mT @ (self.projection.mT @ values)
        residual = values - self.whitened_basis @ coefficients
        self.weights = self.alpha = backward_solve(self.factor, residual)[..., 0]
        self.coefficients = coefficients[..., 0]
        self.log_evidence = self._log_density(
            misfit=(column_norms(residual) + column_norms(coefficients))[..., 0],
            volume=log_determinant(self.factor) + log_determinant(basis_factor),
        )
        self.nbytes = self.factor.nbytes

    def project(self, points: Points) -> Projection:
        theta, process = self.prior.theta, self.prior.process
        cross = cross_matrix(process.covariance, theta, points, self.prior.points)
        basis = process.mean.basis(theta, points)
        mean = (cross @ self.alpha[..., None] + basis @ self.coefficients[..., None])[..., 0]
        removed = forward_solve(self.factor, cross.mT, overwrite=True)
        added = self.basis_root @ (basis.mT - self.whitened_basis.mT @ removed)
        return Projection(process.covariance, theta, points, mean, removed, added)

    def shifts(self, moves: Array, root: Array) -> tuple[Array, Array]:
        whitened = forward_solve(self.factor, moves)
        whitened -= self.projection @ (self.projection.T @ whitened)
        of_alpha = -backward_solve(self.factor, whitened)
        prior = self.prior
        of_coefficients = prior.basis.T @ of_alpha
        for slot, columns, change in prior.process.mean.derivatives(prior.theta, prior.points):
            of_coefficients[columns] += np.outer(self.alpha @ change, root[slot])
        return of_alpha, of_coefficients
