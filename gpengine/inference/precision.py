"""What takes the inverse matrix: the slope of the evidence, and forecasts of rows left out."""

from typing import NamedTuple

import numpy as np

from gpengine.inference.laplace import Mode
from gpengine.inference.posterior import Posterior, Readings
from gpengine.likelihoods.base import NoiseSlopes
from gpengine.numerics import Array


class Slope(NamedTuple):
    gradient: Array
    information: Array
    """The average information, ½ Uᵀ P U."""
    moves: Array
    """U, whose column i is (∂K/∂θᵢ) α, with the mean's basis and the noise counted in K.

    With inducing points it is only what U does to their weights.
    """
    held_out_moves: Array
    """Roughly the derivative of each condition's held-out mean."""


class Normal(NamedTuple):
    mean: Array
    variance: Array


class Precision:
    """The matrix P of a posterior. A subclass gives its diagonal, its products and its traces."""

    def __init__(
        self, posterior: Posterior, diagonal: Array, remainder: Array | None = None
    ) -> None:
        """`remainder` is each condition's prior variance that inducing points leave out."""
        self.posterior, self.diagonal, data = posterior, diagonal, posterior.data
        self.remainder = np.zeros(len(diagonal)) if remainder is None else remainder
        self.row_remainder = self.remainder[data.replicates.of_row]
        between = data.shares**2 * diagonal[data.replicates.of_row]
        self.row_diagonal = (1 - data.shares) / data.row_noise + between
        """The diagonal of P, before replicates are collapsed."""

    def times(self, columns: Array) -> Array:
        raise NotImplementedError

    def without_each_condition(self) -> Normal:
        """The latent function at each condition, had none of its replicates been seen."""
        posterior = self.posterior
        means = Readings(posterior.data.values, posterior.data.noise)
        return _cavity(means, posterior.alpha, self.diagonal, self.remainder)

    def without_each_row(self) -> Normal:
        return _cavity(
            self.posterior.readings, self.posterior.row_alpha, self.row_diagonal, self.row_remainder
        )

    def slope(self, noise: NoiseSlopes, mode: Mode | None = None) -> Slope:
        posterior, data = self.posterior, self.posterior.data
        gradient, moves = self._through_the_prior()
        row_alpha, of_row = posterior.row_alpha, data.replicates.of_row
        # More noise also eases the penalty on the remainder.
        diagonal = self.row_diagonal - self.row_remainder / data.row_noise**2
        gradient[noise.slots] += 0.5 * (row_alpha**2 - diagonal) @ noise.of_noise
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
            pull = -0.5 * site**2 * (1 - site * diagonal) * mode.expansion.weight_slope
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
        return Slope(gradient, information, self._kept_moves(moves, solved), held_out_moves)

    def _through_the_prior(self) -> tuple[Array, Array]:
        """The gradient and U, with the readings held."""
        raise NotImplementedError

    def _kept_moves(self, moves: Array, solved: Array) -> Array:
        return moves


def _cavity(readings: Readings, alpha: Array, diagonal: Array, remainder: Array) -> Normal:
    variance = np.maximum(1 / diagonal - readings.noise, 0) + remainder
    return Normal(readings.values - alpha / diagonal, variance)
