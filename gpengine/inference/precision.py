"""What takes the inverse matrix: the slope of the evidence, and forecasts of rows left out."""

from typing import NamedTuple

import numpy as np

from gpengine.inference.exact import Posterior
from gpengine.inference.laplace import Mode
from gpengine.likelihoods.base import NoiseSlopes
from gpengine.numerics import Array
from gpengine.numerics.linalg import backward_solve, invert_in_place, symmetric_product


class Slope(NamedTuple):
    gradient: Array
    information: Array
    """The average information, ½ Uᵀ P U."""
    moves: Array
    """U, whose column i is (∂K/∂θᵢ) α, with the mean's basis and the noise counted in K."""
    held_out_moves: Array
    """Roughly the derivative of each condition's held-out mean."""


class Normal(NamedTuple):
    mean: Array
    variance: Array


class Precision:
    """The matrix P of a posterior. It overwrites that posterior's factor, so it comes last."""

    def __init__(self, posterior: Posterior) -> None:
        self.posterior = posterior
        self.low_rank = backward_solve(posterior.factor, posterior.projection)
        self.inverse = invert_in_place(posterior.factor)
        del posterior.factor
        diagonal = self.inverse.diagonal()
        removed = np.einsum("ij,ij->i", self.low_rank, self.low_rank)
        self.diagonal = np.maximum(diagonal - removed, 1e-14 * diagonal)
        data = posterior.data
        between = data.shares**2 * self.diagonal[data.replicates.of_row]
        self.row_diagonal = (1 - data.shares) / data.row_noise + between
        """The diagonal of P, before replicates are collapsed."""

    def times(self, columns: Array) -> Array:
        removed = self.low_rank @ (self.low_rank.T @ columns)
        return symmetric_product(self.inverse, columns) - removed

    def without_each_condition(self) -> Normal:
        """The latent function at each condition, had none of its replicates been seen."""
        posterior = self.posterior
        return _cavity(posterior.data.values, posterior.data.noise, posterior.alpha, self.diagonal)

    def without_each_row(self) -> Normal:
        return _cavity(*self.posterior.readings, self.posterior.row_alpha, self.row_diagonal)

    def slope(self, noise: NoiseSlopes, mode: Mode | None = None) -> Slope:
        posterior, data = self.posterior, self.posterior.data
        gradient, moves = self._through_the_prior()
        row_alpha, of_row = posterior.row_alpha, data.replicates.of_row
        gradient[noise.slots] += 0.5 * (row_alpha**2 - self.row_diagonal) @ noise.of_noise
        row_moves = noise.of_noise * row_alpha[:, None]
        between = data.replicates.total(row_moves * data.shares[:, None])
        within = row_moves - between[of_row]
        moves[:, noise.slots] += between

        solved, block = self.times(moves), np.ix_(noise.slots, noise.slots)
        information = 0.5 * moves.T @ solved
        information[block] += 0.5 * (within.T / data.row_noise) @ within
        if mode is not None:
            # θ moves the mode by S P U, and the mode moves the weights in the determinant.
            site = mode.sites.noise
            pull = -0.5 * site**2 * (1 - site * self.row_diagonal) * mode.expansion.weight_slope
            gradient += data.replicates.total(pull * data.shares) @ solved
            gradient[noise.slots] += (pull / data.row_noise) @ within
            if noise.of_density is not None:
                of_sites = 0.5 * (row_alpha**2 - 1 / site)[:, None] * noise.of_noise
                gradient[noise.slots] += (noise.of_density - of_sites).sum(axis=0)
                information[block] = (
                    noise.of_density.T @ noise.of_density + 0.25 * information[block]
                )

        held_out_moves = solved / self.diagonal[:, None]
        held_out_moves[:, noise.slots] -= between  # a condition's own noise leaves with it
        return Slope(gradient, information, moves, held_out_moves)

    def _through_the_prior(self) -> tuple[Array, Array]:
        posterior = self.posterior
        prior, alpha, beta = posterior.prior, posterior.alpha, posterior.coefficients
        low_rank = np.column_stack([alpha, self.low_rank])
        gradient, moves = prior.gram.contract(self.inverse, low_rank, alpha)
        basis_weights = np.outer(alpha, beta) - self.low_rank @ posterior.basis_root
        for slot, columns, change in prior.process.mean.derivatives(prior.theta, prior.points):
            gradient[slot] += np.vdot(basis_weights[:, columns], change)
            moves[:, slot] += change @ beta[columns] + prior.basis[:, columns] @ (alpha @ change)
        return gradient, moves


def _cavity(values: Array, noise: Array, alpha: Array, diagonal: Array) -> Normal:
    return Normal(values - alpha / diagonal, np.maximum(1 / diagonal - noise, 0))
