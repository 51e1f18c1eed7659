"""Each row's distribution on the target's own scale."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from gpengine.numerics import Array
from gpengine.transforms.outputs import OutputTransform

NODES, WEIGHTS = np.polynomial.legendre.leggauss(64)
SMALLEST_SD = 1e-150
MOST_CELLS = 96  # with more possible counts than this, rounding hardly moves the moments


class Marginals:
    """Arguments and results of shape (rows, k) hold k values for each row."""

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

    def quantiles(self, levels: Array) -> Array:
        """For each level, the smallest y whose CDF reaches it."""
        raise NotImplementedError

    def quantile_bounds(self, levels: Array) -> tuple[Array, Array]:
        """Values either side of the quantiles, where those are cheaper to find."""
        exact = self.quantiles(levels)
        return exact, exact


@dataclass
class Transformed(Marginals):
    """g⁻¹(Z), where Z is normal."""

    transform: OutputTransform
    mean: Array
    sd: Array

    def __post_init__(self) -> None:
        self.sd = np.maximum(self.sd, SMALLEST_SD)

    def moments(self) -> tuple[Array, Array]:
        transform, mean, sd = self.transform, self.mean[:, None], self.sd[:, None]
        lowest, highest = transform.ends
        if transform.name == "identity" and np.isinf([lowest, highest]).all():
            return self.mean, self.sd**2
        # Gauss-Legendre between the bounds, where g⁻¹ is smooth, and the tails as two masses.
        reach = np.clip(np.hstack(transform.reach(mean, sd)), lowest, highest)
        ends = np.clip((reach - mean) / sd, -38, 38)
        start, stop = ends[:, :1], ends[:, 1:]
        nodes = start + (stop - start) * (NODES + 1) / 2
        inside = WEIGHTS * np.exp(-0.5 * nodes**2) * (stop - start) / np.sqrt(8 * np.pi)
        weights = np.hstack([inside, ndtr(start), ndtr(-stop)])
        weights[:, -2] += ~weights.any(axis=1)  # an sd below the mean's precision
        values = transform.inverse(np.hstack([mean + sd * nodes, reach]))
        average, variance = weighted_moments(values, weights / weights.sum(axis=1, keepdims=True))
        return np.clip(average, transform.low, transform.high), variance

    def cdf(self, y: Array) -> Array:
        return np.where(
            y < self.transform.low, 0, np.where(y >= self.transform.high, 1, self._inside(y))
        )

    def below(self, y: Array) -> Array:
        return np.where(
            y <= self.transform.low, 0, np.where(y > self.transform.high, 1, self._inside(y))
        )

    def quantiles(self, levels: Array) -> Array:
        return self.transform.inverse(self.mean[:, None] + self.sd[:, None] * ndtri(levels))

    def _inside(self, y: Array) -> Array:
        with np.errstate(divide="ignore", over="ignore"):
            z = self.transform.forward(np.clip(y, self.transform.low, self.transform.high))
            return ndtr((z - self.mean[:, None]) / self.sd[:, None])


class Rounded(Marginals):
    """A fraction, rounded to the nearest whole number of successes."""

    grid: Array

    def __init__(self, fraction: Marginals, trials: Array) -> None:
        self.fraction, self.grid = fraction, trials[:, None]

    def moments(self) -> tuple[Array, Array]:
        first, last = np.rint(self.quantiles(np.array([1e-9, 1 - 1e-9])) * self.grid).T
        cells = int(min(np.max(last - first) + 1, MOST_CELLS))
        values = np.minimum(first[:, None] + np.arange(cells), self.grid) / self.grid
        masses = np.diff(self.cdf(values[:, :-1]), prepend=0, append=1, axis=1)
        summed = weighted_moments(values, masses)
        few = last - first < MOST_CELLS
        if few.all():
            return summed
        mean, variance = self.fraction.moments()
        widened = variance + 1 / (12 * self.grid[:, 0] ** 2)  # Sheppard's correction
        return np.where(few, summed[0], mean), np.where(few, summed[1], widened)

    def cdf(self, y: Array) -> Array:
        return self.fraction.cdf((np.floor(y * self.grid + 1e-9) + 0.5) / self.grid)

    def quantiles(self, levels: Array) -> Array:
        return np.abs(np.ceil(self.fraction.quantiles(levels) * self.grid - 0.5)) / self.grid


def weighted_moments(values: Array, weights: Array) -> tuple[Array, Array]:
    mean = np.einsum("ij,ij->i", values, weights)
    return mean, np.einsum("ij,ij->i", (values - mean[:, None]) ** 2, weights)
