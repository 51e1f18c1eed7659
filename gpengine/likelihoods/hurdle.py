"""A target that is on its lower bound, on its upper bound, or else somewhere between."""

import numpy as np

from gpengine.likelihoods.marginals import Marginals, mixture_moments
from gpengine.numerics import Array


class Hurdled(Marginals):
    """`at_zero` is P(0), and `at_top` is P(top) given that it isn't 0."""

    def __init__(self, between: Marginals, at_zero: Array, at_top: Array, top: float) -> None:
        self.between, self.top, self.grid = between, top, between.grid
        self.zero = at_zero[:, None]
        self.full = (1 - self.zero) * at_top[:, None]
        self.rest = (1 - self.zero) * (1 - at_top[:, None])

    def moments(self) -> tuple[Array, Array]:
        nothing = np.zeros(len(self.zero))
        each = [(nothing, nothing), (nothing + self.top, nothing), self.between.moments()]
        return mixture_moments(each, np.hstack([self.zero, self.full, self.rest]).T)

    def cdf(self, y: Array) -> Array:
        inside = self.zero + self.rest * self.between.cdf(y)
        return np.where(y < 0, 0, np.where(y >= self.top, 1, inside))

    def below(self, y: Array) -> Array:
        inside = self.zero + self.rest * self.between.below(y)
        return np.where(y <= 0, 0, np.where(y > self.top, 1, inside))

    def quantiles(self, levels: Array) -> Array:
        within = (levels - self.zero) / np.maximum(self.rest, 1e-300)
        inside = self.between.quantiles(np.clip(within, 1e-15, 1 - 1e-15))
        return np.where(within <= 0, 0, np.where(within >= 1, self.top, inside))
