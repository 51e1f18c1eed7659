"""Each row's distribution under a weighted mixture of candidates."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from gpengine.likelihoods.marginals import Marginals
from gpengine.numerics import Array
from gpengine.numerics.roots import bracketed_root, first_reaching


class Mixed(Marginals):
    """The parts are all continuous between the target's bounds, or all on one grid."""

    def __init__(self, parts: Sequence[Marginals], weights: Array) -> None:
        self.parts, self.weights, self.grid = parts, weights, parts[0].grid

    def moments(self) -> tuple[Array, Array]:
        means, variances = np.array([part.moments() for part in self.parts]).transpose(1, 0, 2)
        mean = np.clip(self.weights @ means, means.min(axis=0), means.max(axis=0))
        return mean, self.weights @ (variances + (means - mean) ** 2)

    def cdf(self, y: Array) -> Array:
        return self._average([part.cdf(y) for part in self.parts])

    def below(self, y: Array) -> Array:
        return self._average([part.below(y) for part in self.parts])

    def quantiles(self, levels: Array) -> Array:
        each = np.array([part.quantile_bounds(levels) for part in self.parts])
        low, high = each[:, 0].min(axis=0), each[:, 1].max(axis=0)
        if self.grid is not None:
            return first_reaching(self.cdf, levels, low, high, self.grid)

        def excess(probability: Array) -> Array:
            # A CDF is nearly straight on the probit scale, so secants converge in a few steps.
            return ndtri(np.clip(probability, 1e-300, 1 - 1e-16)) - ndtri(levels)

        ends = excess(self.cdf(low)), excess(self.below(high))
        return bracketed_root(lambda y: excess(self.cdf(y)), (low, high), ends)

    def _average(self, probabilities: list[Array]) -> Array:
        total = self.weights[0] * probabilities[0]
        for weight, probability in zip(self.weights[1:], probabilities[1:], strict=True):
            total += weight * probability
        return np.minimum(total, 1)


def mixed(parts: Sequence[Marginals], weights: Array) -> Marginals:
    return parts[0] if len(parts) == 1 else Mixed(parts, weights)
