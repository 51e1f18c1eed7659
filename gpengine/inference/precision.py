"""What takes the inverse matrix: the slope of the evidence, and forecasts of rows left out."""

from typing import NamedTuple

import numpy as np

from gpengine.inference.exact import Posterior
from gpengine.numerics import Array, Indices
from gpengine.numerics.linalg import backward_solve, invert_in_place, symmetric_product


class Slope(NamedTuple):
    gradient: Array
    information: Array
    """The average information ½ Uᵀ P U, where column i of U is (∂K/∂θᵢ) α."""
    alpha_moves: Array
    """∂α/∂θ, with the readings held still."""


class Precision:
    """The matrix P of a posterior. It overwrites that posterior's factor, so it comes last."""

    def __init__(self, posterior: Posterior) -> None:
        self.posterior = posterior
        self.low_rank = backward_solve(posterior.factor, posterior.projection)
        self.inverse = invert_in_place(posterior.factor)
        del posterior.factor
        self.diagonal = self.inverse.diagonal() - np.einsum(
            "ij,ij->i", self.low_rank, self.low_rank
        )

    def times(self, columns: Array) -> Array:
        return symmetric_product(self.inverse, columns) - self.low_rank @ (
            self.low_rank.T @ columns
        )

    @property
    def row_diagonal(self) -> Array:
        """The diagonal of P, before replicates are collapsed."""
        data = self.posterior.data
        between = data.shares**2 * self.diagonal[data.replicates.of_row]
        return (1 - data.shares) / data.row_noise + between

    def slope(self, noise_slots: Indices, noise_slopes: Array) -> Slope:
        """`noise_slopes` has the derivative of each row's noise in each of `noise_slots`."""
        posterior, data = self.posterior, self.posterior.data
        prior, alpha, beta = posterior.prior, posterior.alpha, posterior.coefficients
        low_rank = np.column_stack([alpha, self.low_rank])
        gradient, moves = prior.gram.contract(self.inverse, low_rank, alpha)

        basis_weights = np.outer(alpha, beta) - self.low_rank @ posterior.basis_root
        for slot, columns, change in prior.process.mean.derivatives(prior.theta, prior.points):
            gradient[slot] += np.vdot(basis_weights[:, columns], change)
            moves[:, slot] += change @ beta[columns] + prior.basis[:, columns] @ (alpha @ change)

        row_alpha = posterior.row_alpha
        gradient[noise_slots] += 0.5 * (row_alpha**2 - self.row_diagonal) @ noise_slopes
        row_moves = noise_slopes * row_alpha[:, None]
        between = data.replicates.total(row_moves * data.shares[:, None])
        within = row_moves - between[data.replicates.of_row]
        moves[:, noise_slots] += between

        solved = self.times(moves)
        information = 0.5 * moves.T @ solved
        information[np.ix_(noise_slots, noise_slots)] += 0.5 * (within.T / data.row_noise) @ within
        return Slope(gradient, information, -solved)
