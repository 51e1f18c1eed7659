"""Each row's distribution under a weighted mixture of members."""

from collections.abc import Callable, Sequence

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

    def rough_quantiles(self, levels: Array) -> Array:
        return _pooled([part.rough_quantiles(levels) for part in self.parts], self.weights)

    def _average(self, probabilities: list[Array]) -> Array:
        total = self.weights[0] * probabilities[0]
        for weight, probability in zip(self.weights[1:], probabilities[1:], strict=True):
            total += weight * probability
        return np.minimum(total, 1)


class Averaged(Marginals):
    """An even mixture of `count` distributions for each row, which `each` holds as runs of rows."""

    def __init__(self, each: Marginals, count: int) -> None:
        self.each, self.count = each, count
        self.grid = None if each.grid is None else self._by_run(each.grid)[0]

    def moments(self) -> tuple[Array, Array]:
        means, variances = map(self._by_run, self.each.moments())
        mean = np.clip(means.sum(axis=0) / self.count, means.min(axis=0), means.max(axis=0))
        return mean, (variances + (means - mean) ** 2).sum(axis=0) / self.count

    def cdf(self, y: Array) -> Array:
        return self._average(self.each.cdf, y)

    def below(self, y: Array) -> Array:
        return self._average(self.each.below, y)

    def quantile_bounds(self, levels: Array) -> tuple[Array, Array]:
        if levels.ndim == 2:  # a row for each row
            levels = self._for_each_run(levels)
        low, high = map(self._by_run, self.each.quantile_bounds(levels))
        return low.min(axis=0), high.max(axis=0)

    def rough_quantiles(self, levels: Array) -> Array:
        each = self._by_run(self.each.rough_quantiles(levels))
        return _pooled(list(each), np.full(self.count, 1 / self.count))

    def _average(self, probability: Callable[[Array], Array], y: Array) -> Array:
        each = probability(y if len(y) == 1 else self._for_each_run(y))
        return self._by_run(each).sum(axis=0) / self.count

    def _for_each_run(self, rows: Array) -> Array:
        return np.tile(rows, (self.count, 1))

    def _by_run(self, rows: Array) -> Array:
        return rows.reshape(self.count, -1, *rows.shape[1:])


def mixed(parts: Sequence[Marginals], weights: Array) -> Marginals:
    return parts[0] if len(parts) == 1 else Mixture(parts, weights)


def _pooled(each: Sequence[Array], weights: Array) -> Array:
    """A mixture's quantiles at evenly spaced levels, from its parts' at the same levels."""
    (rows, count), values = each[0].shape, np.hstack(each)
    order = np.argsort(values, axis=1)
    reached = np.cumsum(weights.repeat(count)[order], axis=1)  # in steps between levels
    offsets = np.arange(rows)[:, None] * count  # so that one search serves all the rows
    found = np.searchsorted((reached + offsets).ravel(), np.arange(count) + 0.5 + offsets)
    return np.take_along_axis(values, order, axis=1).ravel()[found]
