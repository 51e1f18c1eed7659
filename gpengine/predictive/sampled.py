"""Each row's distribution, where all that is known of it is a sample."""

import numpy as np
from scipy.special import ndtr, ndtri

from gpengine.likelihoods.marginals import Marginals
from gpengine.numerics import Array
from gpengine.predictive.scores import even_levels

KNOTS = 65
FARTHEST = 9.0  # in standard deviations
HEAVIER = 2.0  # than a normal's, the tails beyond the sample: a surprise there is no certainty


class Sampled(Marginals):
    """The sample's quantiles, joined by lines on the probit scale and held within the bounds."""

    def __init__(self, draws: Array, low: float, high: float) -> None:
        """`draws` has a row for each row."""
        self.low, self.high, count = low, high, draws.shape[1]
        draws = np.sort(draws, axis=1)
        held = np.clip(draws, low, high)
        self._moments = np.clip(held.mean(axis=1), low, high), held.var(axis=1)
        z = np.linspace(1, -1, KNOTS) * ndtri(1 / (count + 1))
        knots = _between(draws, np.clip(ndtr(z) * (count + 1) - 1, 0, count - 1))
        reach = HEAVIER * (FARTHEST - z[-1]) / z[-1]
        ends = knots[:, [0, -1]] + reach * (knots[:, [0, -1]] - knots[:, [KNOTS // 2]])
        self._z = np.concatenate([[-FARTHEST], z, [FARTHEST]])
        self._knots = np.column_stack([ends[:, 0], knots, ends[:, 1]])

    def moments(self) -> tuple[Array, Array]:
        return self._moments

    def quantiles(self, levels: Array) -> Array:
        places = np.interp(ndtri(levels), self._z, np.arange(len(self._z)))
        return np.clip(_between(self._knots, places), self.low, self.high)

    def cdf(self, y: Array) -> Array:
        inside = self._reached(y, self._knots[:, None] <= y[..., None])
        return np.where(y < self.low, 0, np.where(y >= self.high, 1, inside))

    def below(self, y: Array) -> Array:
        inside = self._reached(y, self._knots[:, None] < y[..., None])
        return np.where(y <= self.low, 0, np.where(y > self.high, 1, inside))

    def _reached(self, y: Array, passed: np.ndarray) -> Array:
        count = passed.sum(axis=-1)
        after = np.clip(count, 1, len(self._z) - 1)
        left, right = (np.take_along_axis(self._knots, k, axis=1) for k in (after - 1, after))
        share = np.where(
            right > left, (y - left) / np.where(right > left, right - left, 1), count > 0
        )
        return ndtr(self._z[after - 1] + np.clip(share, 0, 1) * np.diff(self._z)[after - 1])


def spread_levels(count: int, seed: int) -> Array:
    """Evenly spaced probabilities in a random order, which is the same in every NumPy."""
    return np.random.RandomState(seed).permutation(even_levels(count))


def _between(values: Array, places: Array) -> Array:
    """Each row at fractional places among its columns."""
    first = np.minimum(places.astype(np.intp), values.shape[1] - 2)
    return values[:, first] + (places - first) * (values[:, first + 1] - values[:, first])
