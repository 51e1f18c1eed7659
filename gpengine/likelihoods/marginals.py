"""Each row's distribution on the target's own scale."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import ndtr, ndtri

from gpengine.numerics import Array
from gpengine.numerics.roots import bracketed_root, first_reaching
from gpengine.transforms.outputs import OutputTransform
from gpengine.transforms.tail import tamed, untamed

NODES, WEIGHTS = np.polynomial.legendre.leggauss(64)
SMALLEST_SD = 1e-150
MOST_CELLS = 96  # with more possible counts than this, rounding hardly moves the moments


class Marginals:
    """A distribution for each row. Arrays of shape (rows, k) hold k values for each.

    A subclass gives `quantiles` or, if they have no closed form, `quantile_bounds`.
    """

    grid: Array | None = None
    """If the distribution is discrete, the steps to one unit of the target, as (rows, 1)."""

    def moments(self) -> tuple[Array, Array]:
        """The mean and the variance."""
        raise NotImplementedError

    def cdf(self, y: Array) -> Array:
        """P(Y ≤ y)"""
        raise NotImplementedError

    def below(self, y: Array) -> Array:
        """P(Y < y)"""
        assert self.grid is not None
        return self.cdf((np.ceil(y * self.grid - 1e-9) - 1) / self.grid)

    def quantile_bounds(self, levels: Array) -> tuple[Array, Array]:
        """Values either side of the quantiles. Only a bound of the target may carry mass."""
        exact = self.quantiles(levels)
        return exact, exact

    def rough_quantiles(self, levels: Array) -> Array:
        """Quantiles at `even_levels`, near enough to score forecasts by and often far quicker."""
        return self.quantiles(levels)

    def quantiles(self, levels: Array) -> Array:
        """For each level, the smallest y whose CDF reaches it."""
        low, high = self.quantile_bounds(levels)
        if self.grid is not None:
            return first_reaching(self.cdf, levels, low, high, self.grid)

        def excess(probability: Array) -> Array:
            # A CDF is nearly straight on the probit scale, so secants converge in a few steps.
            return ndtri(np.clip(probability, 1e-300, 1 - 1e-16)) - ndtri(levels)

        ends = excess(self.cdf(low)), excess(self.below(high))
        return bracketed_root(lambda y: excess(self.cdf(y)), (low, high), ends)


@dataclass
class Transformed(Marginals):
    """g⁻¹(Z), where Z is normal, and is tamed past each row's `knee` if there is one."""

    transform: OutputTransform
    mean: Array
    sd: Array
    knee: Array | None = None

    def __post_init__(self) -> None:
        self.sd = np.maximum(self.sd, SMALLEST_SD)

    def at(self, step: Array) -> Array:
        """The result when Z is this far from its mean."""
        z = self.mean[:, None] + step
        return self.transform.inverse(z if self.knee is None else tamed(z, self.knee[:, None]))

    def moments(self) -> tuple[Array, Array]:
        transform, mean, sd = self.transform, self.mean[:, None], self.sd[:, None]
        if transform.is_unbounded_identity:
            return self.mean, self.sd**2
        if transform.name == "identity" and transform.high == np.inf:
            return _floored_moments(self.mean, self.sd, transform.low)
        # Gauss-Legendre where the result is smooth, and the tails beyond as two masses.
        reach = np.clip(np.hstack(transform.reach(mean, sd)), *transform.ends) - mean
        start, stop = np.hsplit(np.clip(reach / sd, -38, 38), 2)
        edges = [start, stop]
        if self.knee is not None:
            bend = np.clip((self.knee[:, None] - mean) / sd, start, stop)
            edges = [start, bend, np.minimum(stop, np.maximum(bend, 0) + 8)]
        steps, weights = [reach], [ndtr(start), ndtr(-stop)]
        for left, right in pairwise(edges):
            nodes = left + (right - left) * (NODES + 1) / 2
            steps.append(sd * nodes)
            weights.append(WEIGHTS * np.exp(-0.5 * nodes**2) * (right - left) / np.sqrt(8 * np.pi))
        masses = np.hstack(weights)
        masses /= masses.sum(axis=1, keepdims=True)
        average, variance = weighted_moments(self.at(np.hstack(steps)), masses)
        return np.clip(average, transform.low, transform.high), variance

    def cdf(self, y: Array) -> Array:
        return self.probability(y, self._below_on_modelled_scale, inclusive=True)

    def below(self, y: Array) -> Array:
        return self.probability(y, self._below_on_modelled_scale, inclusive=False)

    def quantiles(self, levels: Array) -> Array:
        return self.at(self.sd[:, None] * ndtri(levels))

    def probability(self, y: Array, modelled: Callable[[Array], Array], inclusive: bool) -> Array:
        """P(Y ≤ y) or P(Y < y), given the CDF on the modelled scale."""
        low, high = self.transform.low, self.transform.high
        with np.errstate(divide="ignore", over="ignore"):
            inside = modelled(self.transform.forward(np.minimum(np.maximum(y, low), high)))
        under, over = (y < low, y >= high) if inclusive else (y <= low, y > high)
        return np.where(under, 0, np.where(over, 1, inside))

    def _below_on_modelled_scale(self, z: Array) -> Array:
        if self.knee is not None:
            z = untamed(z, self.knee[:, None])
        return ndtr((z - self.mean[:, None]) / self.sd[:, None])


def _floored_moments(mean: Array, sd: Array, floor: float) -> tuple[Array, Array]:
    """The mean and variance of max(Z, floor), where Z is normal."""
    height = np.clip((mean - floor) / sd, -38, 38)
    density, chance = np.exp(-0.5 * height**2) / np.sqrt(2 * np.pi), ndtr(height)
    above, below = density + height * chance, density - height * ndtr(-height)
    gained = np.maximum(np.minimum(above, below), 0)
    return np.maximum(mean, floor) + sd * gained, sd**2 * np.maximum(chance - above * below, 0)


class Rounded(Marginals):
    """A continuous target, rounded to the nearest whole number of successes or events."""

    grid: Array

    def __init__(self, smooth: Marginals, trials: Array) -> None:
        self.smooth, self.grid = smooth, trials[:, None]

    def moments(self) -> tuple[Array, Array]:
        first, last = np.rint(self.quantiles(np.array([1e-9, 1 - 1e-9])) * self.grid).T
        cells = int(min(np.max(last - first) + 1, MOST_CELLS))
        values = np.minimum(first[:, None] + np.arange(cells), last[:, None]) / self.grid
        masses = np.diff(self.cdf(values[:, :-1]), prepend=0, append=1, axis=1)
        summed = weighted_moments(values, masses)
        few = last - first < MOST_CELLS
        if few.all():
            return summed
        mean, variance = self.smooth.moments()
        widened = variance + 1 / (12 * self.grid[:, 0] ** 2)  # Sheppard's correction
        return np.where(few, summed[0], mean), np.where(few, summed[1], widened)

    def cdf(self, y: Array) -> Array:
        return self.smooth.cdf((np.floor(y * self.grid + 1e-9) + 0.5) / self.grid)

    def quantiles(self, levels: Array) -> Array:
        return self._rounded(self.smooth.quantiles(levels))

    def rough_quantiles(self, levels: Array) -> Array:
        return self._rounded(self.smooth.rough_quantiles(levels))

    def _rounded(self, y: Array) -> Array:
        return np.abs(np.ceil(y * self.grid - 0.5)) / self.grid


def weighted_moments(values: Array, weights: Array) -> tuple[Array, Array]:
    mean = np.einsum("ij,ij->i", values, weights)
    return mean, np.einsum("ij,ij->i", (values - mean[:, None]) ** 2, weights)


def mixture_moments(each: Sequence[tuple[Array, Array]], weights: Array) -> tuple[Array, Array]:
    """A mixture's mean and variance. A part has one weight, or one for each row."""
    means, variances = np.array(each).transpose(1, 0, 2)
    weights = weights.reshape(len(means), -1)
    mean = np.clip((weights * means).sum(axis=0), means.min(axis=0), means.max(axis=0))
    return mean, (weights * (variances + (means - mean) ** 2)).sum(axis=0)
