"""A count whose rate is uncertain.

K ≤ k exactly when the rate's link z is below a threshold Tₖ, a logit-beta or log-gamma variable.
So the CDF is an integral over z or over Tₖ, and quadrature takes the narrower, across which the
other's CDF is smooth. For large counts z − Tₖ is nearly normal, and needs no quadrature.
"""

import numpy as np
from scipy.special import betainc, expit, log_expit, ndtr, ndtri, pdtr, softmax

from gpengine.likelihoods.marginals import Marginals, Transformed
from gpengine.numerics import Array, Mask
from gpengine.transforms.tail import tamed, untamed

NORMAL_NODES, _weights = np.polynomial.hermite_e.hermegauss(20)
NORMAL_WEIGHTS = _weights / _weights.sum()
MOST_KURTOSIS = 2e-3  # of z − Tₖ; the expansion's error in a probability is a twentieth of it
THRESHOLD_NODES = np.linspace(-9, 9, 31)  # in widths; at k = 0 one tail is only exponential


class Count(Marginals):
    """A count out of each row's trials, given the distribution of its rate."""

    grid: Array

    def __init__(self, rate: Transformed, trials: Array) -> None:
        self.rate, self.grid = rate, trials[:, None]

    def cdf(self, y: Array) -> Array:
        k = np.floor(y * self.grid + 1e-9)
        inside = (k >= 0) & (k < self.grid * self.rate.transform.high)
        result = (k >= 0).astype(float)
        rate = self.rate
        knee = np.full(len(k), np.inf) if rate.knee is None else rate.knee
        known = np.broadcast_arrays(k, self.grid, *(v[:, None] for v in (rate.mean, rate.sd, knee)))
        k, trials, mean, sd, knee = (array[inside] for array in known)
        a, b = k + 1, self._others(k, trials)
        found, is_rough = self._by_cumulants(a, b, mean, sd)
        centre, width = _log_ratio(a, b), np.sqrt(1 / a + 1 / b)
        if rate.knee is not None:  # past it Tₖ is stretched, and no longer nearly normal
            is_rough |= centre + 5 * width > knee
            width = (untamed(centre + width, knee) - untamed(centre - width, knee)) / 2
        is_sure = is_rough & (sd < width)
        for rows, integral in (
            (is_sure, self._over_rate),
            (is_rough & ~is_sure, self._over_threshold),
        ):
            found[rows] = integral(*(array[rows, None] for array in (k, trials, mean, sd, knee)))
        result[inside] = np.minimum(found, 1)
        return result

    def quantile_bounds(self, levels: Array) -> tuple[Array, Array]:
        # Half of each tail goes to the rate, and half to the count, by Bernstein's inequality.
        tails = levels / 2, (1 - levels) / 2
        ends = []
        for sign, tail in zip((-1, 1), tails, strict=True):
            rate, surprise = (
                self.rate.at(-sign * self.rate.sd[:, None] * ndtri(tail)),
                -np.log(tail),
            )
            spread = np.sqrt(2 * surprise * self.grid * self._one_trial_variance(rate))
            end = rate + sign * (spread + 2 * surprise / 3 + 1) / self.grid
            ends.append(np.clip(end, 0, self.rate.transform.high))
        return ends[0], ends[1]

    def _over_rate(self, k: Array, trials: Array, mean: Array, sd: Array, knee: Array) -> Array:
        z = mean + sd * NORMAL_NODES
        z = z if self.rate.knee is None else tamed(z, knee)
        return self._cdf_given(k, trials, z) @ NORMAL_WEIGHTS

    def _over_threshold(
        self, k: Array, trials: Array, mean: Array, sd: Array, knee: Array
    ) -> Array:
        a, b = k + 1, self._others(k, trials)
        t = _log_ratio(a, b) + np.sqrt(1 / a + 1 / b) * THRESHOLD_NODES
        weights = softmax(self._log_threshold_density(k, trials, t), axis=1)
        t = t if self.rate.knee is None else untamed(t, knee)
        return np.einsum("ij,ij->i", weights, ndtr((t - mean) / sd))

    def _by_cumulants(self, a: Array, b: Array, mean: Array, sd: Array) -> tuple[Array, Mask]:
        """P(z − Tₖ < 0) by a Cornish-Fisher expansion, and where that is too rough to use."""
        p, q = 1 / a, 1 / b
        centre = _log_ratio(a, b) - (p - q) / 2 - (p * p - q * q) / 12
        variance = sd**2 + p * (1 + p / 2 + p * p / 6) + q * (1 + q / 2 + q * q / 6)
        spread = np.sqrt(variance)
        skew = (p * p * (1 + p) - q * q * (1 + q)) / (variance * spread)
        u = np.clip((centre - mean) / spread, -40, 40)
        is_rough = (p * p * p + q * q * q > MOST_KURTOSIS * variance**2 / 2) | (
            np.maximum(p, q) > 0.1
        )
        bent = np.clip(u, -8, 8)
        return ndtr(u - skew / 6 * (bent**2 - 1)), is_rough

    def _others(self, k: Array, trials: Array) -> Array:
        """b, where Tₖ = log Gamma(k + 1) − log Gamma(b). If it is infinite, that term is absent."""
        raise NotImplementedError

    def _one_trial_variance(self, rate: Array) -> Array:
        raise NotImplementedError

    def _cdf_given(self, k: Array, trials: Array, z: Array) -> Array:
        raise NotImplementedError

    def _log_threshold_density(self, k: Array, trials: Array, t: Array) -> Array:
        raise NotImplementedError


def _log_ratio(a: Array, b: Array) -> Array:
    return np.log(a / np.where(np.isinf(b), 1, b))


class LogitNormalBinomial(Count):
    """A binomial share whose logit is normal."""

    def moments(self) -> tuple[Array, Array]:
        mean, variance = self.rate.moments()
        return mean, variance + np.maximum(mean * (1 - mean) - variance, 0) / self.grid[:, 0]

    def cdf(self, y: Array) -> Array:
        if (self.grid == 1).all():  # exactly the mean, which a classifier's users compare it with
            return np.where(y < 0, 0, np.where(y < 1, 1 - self.rate.moments()[0][:, None], 1))
        return super().cdf(y)

    def _one_trial_variance(self, rate: Array) -> Array:
        return rate * (1 - rate)

    def _cdf_given(self, k: Array, trials: Array, z: Array) -> Array:
        return betainc(trials - k, k + 1, expit(-z))

    def _others(self, k: Array, trials: Array) -> Array:
        return trials - k

    def _log_threshold_density(self, k: Array, trials: Array, t: Array) -> Array:
        return (trials + 1) * log_expit(t) - (trials - k) * t


class LogNormalPoisson(Count):
    """A Poisson count whose log rate is normal."""

    def moments(self) -> tuple[Array, Array]:
        mean, variance = self.rate.moments()
        return mean, variance + mean

    def _one_trial_variance(self, rate: Array) -> Array:
        return rate

    def _cdf_given(self, k: Array, trials: Array, z: Array) -> Array:
        return pdtr(k, self.rate.transform.inverse(z))

    def _others(self, k: Array, trials: Array) -> Array:
        return np.full_like(k, np.inf)

    def _log_threshold_density(self, k: Array, trials: Array, t: Array) -> Array:
        step = t - np.log(k + 1)
        return (k + 1) * (step - np.expm1(step))
