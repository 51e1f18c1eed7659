"""The precision of an exact posterior, inverted in place."""

import numpy as np

from gpengine.inference.exact import ExactPosterior
from gpengine.inference.precision import Precision
from gpengine.numerics import Array
from gpengine.numerics.linalg import backward_solve, invert_in_place, symmetric_product


class ExactPrecision(Precision):
    """P as a dense inverse less a low-rank term. It overwrites the posterior's factor."""

    posterior: ExactPosterior

    def __init__(self, posterior: ExactPosterior, with_moves: bool = True) -> None:
        """Without the moves U it is quicker, and serves only a Gaussian likelihood's gradient."""
        self._with_moves = with_moves
        self.low_rank = backward_solve(posterior.factor, posterior.projection)
        self.inverse = invert_in_place(posterior.factor)
        del posterior.factor
        diagonal = self.inverse.diagonal(0, -2, -1)
        removed = np.vecdot(self.low_rank, self.low_rank)
        super().__init__(posterior, np.maximum(diagonal - removed, 1e-14 * diagonal))

    def times(self, columns: Array) -> Array:
        removed = self.low_rank @ (self.low_rank.mT @ columns)
        return symmetric_product(self.inverse, columns) - removed

    def products(self, columns: Array) -> tuple[Array, Array]:
        """P C, and Cᵀ P C less any negative part that the inverse's rounding gave it."""
        solved = self.times(columns)
        quadratic = columns.T @ solved
        quadratic = (quadratic + quadratic.T) / 2
        sizes, directions = np.linalg.eigh(quadratic)
        return solved, quadratic - (directions * np.minimum(sizes, 0)) @ directions.T

    def _through_the_prior(self) -> tuple[Array, Array]:
        posterior = self.posterior
        prior, alpha, beta = (
            posterior.prior,
            posterior.alpha[..., None],
            posterior.coefficients[..., None],
        )
        low_rank = np.concatenate([alpha, self.low_rank], axis=-1)
        wanted = posterior.alpha if self._with_moves else None
        gradient, moves = prior.gram.contract(self.inverse, low_rank, wanted)
        basis_weights = alpha * beta.mT - self.low_rank @ posterior.basis_root
        for slot, columns, change in prior.process.mean.derivatives(prior.theta, prior.points):
            gradient[..., slot] += (basis_weights[..., columns] * change).sum(axis=(-2, -1))
            if self._with_moves:
                turned = prior.basis[..., columns] @ (change.mT @ alpha)
                moves[..., slot, None] += change @ beta[..., columns, :] + turned
        return gradient, moves
