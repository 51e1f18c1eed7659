"""Each row's distribution under a weighted mixture of members."""

from collections.abc import Sequence

import numpy as np

from gpengine.likelihoods.marginals import Marginals, mixture_moments
from gpengine.numerics import Array


class Mixture(Marginals):
    """A weighted mixture of parts, all continuous between the bounds, or all on one grid."""

    def __init__(self, parts: Sequence[Marginals], weights: Array) -> None:
        self.parts, self.weights, self.grid = parts, weights, parts[0].grid

    def moments(self) -> tuple[Array, Array]:
        return mixture_moments([part.moments() for part in self.parts], self.weights)

    def cdf(self, y: Array) -> Array:
        return self._average([part.cdf(y) for part in self.parts])

    def below(self, y: Array) -> Array:
        return self._average([part.below(y) for part in self.parts])

    def quantile_bounds(self, levels: Array) -> tuple[Array, Array]:
        each = np.array([part.quantile_bounds(levels) for part in self.parts])
        return each[:, 0].min(axis=0), each[:, 1].max(axis=0)

    def _average(self, probabilities: list[Array]) -> Array:
        total = self.weights[0] * probabilities[0]
        for weight, probability in zip(self.weights[1:], probabilities[1:], strict=True):
            total += weight * probability
        return np.minimum(total, 1)


def mixed(parts: Sequence[Marginals], weights: Array) -> Marginals:
    return parts[0] if len(parts) == 1 else Mixture(parts, weights)
