"""The precision matrix P, and what needs it: the evidence's gradient, and held-out forecasts."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from gpengine.inference.laplace import Mode
from gpengine.inference.posterior import Posterior, PseudoObservations
from gpengine.likelihoods.base import NoiseSlopes
from gpengine.numerics import Array


class Slope(NamedTuple):
    """The derivatives of the log evidence, and of the posterior, in θ."""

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


class Unseen(NamedTuple):
    """The latent function at each row, had the row not been seen."""

    mean: Array
    variance: Array
    miss: Array
    """The observation less that mean."""
    miss_variance: Array


class Precision:
    """The matrix P of a posterior. A subclass gives its diagonal, its products and its traces."""

    def __init__(
        self, posterior: Posterior, diagonal: Array, remainder: Array | None = None
    ) -> None:
        """`remainder` is each condition's prior variance that inducing points leave out."""
        self.posterior, self.diagonal, data = posterior, diagonal, posterior.data
        self.remainder = np.zeros(diagonal.shape) if remainder is None else remainder
        self.row_remainder = data.replicates.of_rows(self.remainder)
        between = data.shares**2 * data.replicates.of_rows(diagonal)
        self.row_diagonal = (1 - data.shares) / data.row_noise + between
        """The diagonal of P, before replicates are collapsed."""

    def times(self, columns: Array) -> Array:
        return self.products(columns)[0]

    def products(self, columns: Array) -> tuple[Array, Array]:
        """P C, and Cᵀ P C."""
        raise NotImplementedError

    def without_each_condition(self) -> Unseen:
        """With all of the row's replicates left out too. The miss is that of their mean."""
        data = self.posterior.data
        means = PseudoObservations(data.values, data.noise)
        each = _cavity(means, self.posterior.alpha, self.diagonal, self.remainder)
        return Unseen(*map(data.replicates.of_rows, each))

    def without_each_row(self) -> Unseen:
        posterior = self.posterior
        return _cavity(posterior.pseudo, posterior.row_alpha, self.row_diagonal, self.row_remainder)

    def gradient(self, noise: NoiseSlopes, mode: Mode | None) -> Array:
        """The gradient of the log evidence: ½ tr((ααᵀ − P) ∂K/∂θᵢ), and the mode's part."""
        data, row_alpha = self.posterior.data, self.posterior.row_alpha
        gradient = self._of_the_prior[0].copy()
        # More noise also eases the penalty on the remainder.
        diagonal = self.row_diagonal - self.row_remainder / data.row_noise**2
        gradient[..., noise.slots] += _weighted_sum(0.5 * (row_alpha**2 - diagonal), noise.of_noise)
        if mode is not None:
            # The mode moves the weights in the determinant.
            site = mode.sites.noise
            pull = -0.5 * site**2 * (1 - site * diagonal) * mode.expansion.weight_slope
            gradient += self.through_the_mode(pull, noise)
            if noise.of_density is not None:
                of_sites = 0.5 * (row_alpha**2 - 1 / site)[..., None] * noise.of_noise
                gradient[..., noise.slots] += (noise.of_density - of_sites).sum(axis=-2)
        return gradient

    def through_the_mode(self, pull: Array, noise: NoiseSlopes) -> Array:
        """The part of a gradient that comes from the mode, which θ moves by S P U.

        S is the sites' variance, and `pull` is S times the figure's derivative in the mode.
        """
        data, (moves, _, within) = self.posterior.data, self._all_moves(noise)
        solved = self.times(data.replicates.total(pull * data.shares)[..., None])[..., 0]
        gradient = _weighted_sum(solved, moves)
        gradient[..., noise.slots] += _weighted_sum(pull / data.row_noise, within)
        return gradient

    def slope(self, noise: NoiseSlopes, mode: Mode | None = None) -> Slope:
        moves, between, within = self._all_moves(noise)
        solved, quadratic = self.products(moves)
        information, block = 0.5 * quadratic, (noise.slots[:, None], noise.slots)
        information[block] += 0.5 * (within.T / self.posterior.data.row_noise) @ within
        if noise.of_density is not None:
            # The density's own scores tell most about its noise. Halving keeps the matrix definite.
            information[noise.slots] *= 0.5
            information[:, noise.slots] *= 0.5
            information[block] += noise.of_density.T @ noise.of_density
        held_out_moves = solved / self.diagonal[:, None]
        held_out_moves[:, noise.slots] -= between  # a condition's own noise leaves with it
        kept = self._kept_moves(moves)
        return Slope(self.gradient(noise, mode), information, kept, held_out_moves)

    def _all_moves(self, noise: NoiseSlopes) -> tuple[Array, Array, Array]:
        """U = (∂K/∂θ) α, and the noise's share of it between conditions and within replicates."""
        data, moves = self.posterior.data, self._of_the_prior[1].copy()
        row_moves = noise.of_noise.mT * self.posterior.row_alpha[..., None, :]
        between = data.replicates.total(row_moves * data.shares[..., None, :])
        moves[..., noise.slots] += between.mT
        return moves, between.mT, (row_moves - data.replicates.of_rows(between)).mT

    @cached_property
    def _of_the_prior(self) -> tuple[Array, Array]:
        return self._through_the_prior()

    def _through_the_prior(self) -> tuple[Array, Array]:
        """The gradient and U, with the observations held."""
        raise NotImplementedError

    def _kept_moves(self, moves: Array) -> Array:
        return moves


def _weighted_sum(weights: Array, rows: Array) -> Array:
    return (weights[..., None, :] @ rows)[..., 0, :]


def _cavity(pseudo: PseudoObservations, alpha: Array, diagonal: Array, remainder: Array) -> Unseen:
    """Leave-one-out forecasts (Rasmussen and Williams, equation 5.12)."""
    miss, total = alpha / diagonal, 1 / diagonal
    return Unseen(
        pseudo.values - miss, np.maximum(total - pseudo.noise, 0) + remainder, miss, total
    )
