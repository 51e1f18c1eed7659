"""The slope of the variational bound, and its forecasts of rows left out."""

import numpy as np
from scipy.linalg import blas

from gpengine.inference.precision import Precision
from gpengine.inference.sparse import SLACK, SparsePosterior
from gpengine.kernels.covariance import tiles
from gpengine.numerics import Array
from gpengine.numerics.linalg import backward_solve, forward_solve, inner, solve, whole_inverse
from gpengine.numerics.points import Points

DIAGONAL_TILE = 100


class SparsePrecision(Precision):
    """P = S⁻¹ − S⁻¹Φ A⁻¹ ΦᵀS⁻¹, which is never formed."""

    posterior: SparsePosterior

    def __init__(self, posterior: SparsePosterior) -> None:
        self.posterior, prior, noise = posterior, posterior.prior, posterior.data.noise
        self.covariance = whole_inverse(posterior.factor)  # A⁻¹
        count = len(prior.theta)
        self._gradient, self._moves = np.zeros(count), np.zeros((len(noise), count))
        self._pushes = np.zeros((len(prior.factor), count))  # on Φᵀα, with α held
        explained = np.concatenate([self._take_block(*block) for block in prior.blocks()])
        self._take_inducing_points()
        self._take_remainder()
        self._pushes = forward_solve(prior.factor, self._pushes)
        super().__init__(
            posterior, np.maximum(1 - explained / noise, 1e-14) / noise, posterior.remainder
        )

    def products(self, columns: Array) -> tuple[Array, Array]:
        """P C, and Cᵀ P C as a ridge fit's sum of squares, which rounding can't make negative."""
        noise = self.posterior.data.noise[:, None]
        v = solve(self.posterior.factor, self._transposed_times(columns / noise))
        residuals = columns - self.posterior.prior.times(v)
        solved = residuals / noise
        return solved, residuals.T @ solved + v.T @ v

    def _through_the_prior(self) -> tuple[Array, Array]:
        return self._gradient, self._moves + self.posterior.prior.times(self._pushes)

    def _kept_moves(self, moves: Array) -> Array:
        """The derivative in θ of the whitened inducing values v, with the whitening held fixed.

        It is pushes − ΦᵀP U. Those nearly cancel if there is little noise, so A⁻¹ is factored out.
        """
        direct = self._moves + (moves - self._of_the_prior[1])  # U, less Φ times the pushes
        pull = self._transposed_times(direct / self.posterior.data.noise[:, None])
        return solve(self.posterior.factor, self._pushes - pull)

    def _transposed_times(self, columns: Array) -> Array:
        return np.sum([block @ columns[rows] for rows, block in self.posterior.prior.blocks()], 0)

    def _take_block(self, rows: slice, features: Array) -> Array:
        """Adds these conditions' share of the slope, and gives the variance of Φv at each."""
        posterior, prior, size = self.posterior, self.posterior.prior, self.posterior.prior.size
        points, alpha = prior.points.rows(rows), posterior.alpha[rows]
        # ∂bound/∂Φᵀ. The remainder's penalty adds Φᵀ/S, except for the trend, which has none.
        weights = inner(self.covariance, features)
        explained = np.einsum("ij,ij->j", weights, features)
        np.subtract(features[:size], weights[:size], out=weights[:size])
        weights[size:] *= -1
        weights /= posterior.data.noise[rows]
        weights = blas.dger(1.0, posterior.v, alpha, a=weights, overwrite_a=1)
        weights = backward_solve(prior.factor, weights, overwrite=True).T
        for index, centres in enumerate(prior.centres):
            moves = self._contract(index, points, weights[:, centres.span], alpha)
            self._moves[rows] += moves
        for slot, columns, change in prior.process.mean.derivatives(prior.theta, points):
            self._gradient[slot] += np.vdot(weights[:, size:][:, columns], change)
            self._moves[rows, slot] += change @ posterior.coefficients[columns]
            self._pushes[size:][columns, slot] += alpha @ change
        return explained

    def _take_inducing_points(self) -> None:
        posterior, prior = self.posterior, self.posterior.prior
        whitened = inner(posterior.factor.T, posterior.factor.T) + self.covariance
        whitened += np.outer(posterior.v, posterior.v) - 2 * np.eye(len(whitened))
        weights = -0.5 * backward_solve(prior.factor, backward_solve(prior.factor, whitened).T)
        np.einsum("ii->i", weights)[:] *= 1 + SLACK
        for index, (_, points, span) in enumerate(prior.centres):
            self._contract(index, points, weights[span, span], -posterior.weights[span])

    def _take_remainder(self) -> None:
        prior, noise = self.posterior.prior, self.posterior.data.noise
        for start in range(0, len(noise), DIAGONAL_TILE):
            rows = slice(start, start + DIAGONAL_TILE)
            points = prior.points.rows(rows)
            _, derivatives = prior.process.covariance.evaluate(prior.theta, points, points)
            for piece in derivatives():
                self._gradient -= piece.traces(np.diag(0.5 / noise[rows]), len(self._gradient))

    def _contract(self, index: int, points: Points, weights: Array, alpha: Array) -> Array:
        """For the covariances C of these points with one set of centres, and each θᵢ:

        adds Σ weights ∘ ∂C/∂θᵢ to the gradient and (∂C/∂θᵢ)ᵀα to the pushes, and gives ∂C/∂θᵢ
        times the centres' weights.
        """
        prior, count = self.posterior.prior, len(self._gradient)
        covariance, centres, span = prior.centres[index]
        moves, pushes = np.zeros((len(points), count)), self._pushes[span]
        own = self.posterior.weights[span]
        for rows in tiles(len(points)):
            for columns in tiles(len(centres)):
                pair = points.rows(rows), centres.rows(columns)
                for piece in covariance.evaluate(prior.theta, *pair)[1]():
                    self._gradient += piece.traces(weights[rows, columns], count)
                    moves[rows] += piece.times(own[columns], count)
                    pushes[columns] += piece.transposed.times(alpha[rows], count)
        return moves
