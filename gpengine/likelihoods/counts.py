"""Counts of successes and of events. Overdispersion is a normal term for each row."""

from functools import cached_property

import numpy as np
from scipy.special import expit, gammaln, log_expit, logit

from gpengine.likelihoods.base import Drawn, Expansion, Likelihood, Observed
from gpengine.likelihoods.count_marginals import LogitNormalBinomial, LogNormalPoisson
from gpengine.likelihoods.marginals import Marginals
from gpengine.numerics import Array
from gpengine.transforms.outputs import OutputTransform

LARGEST_RATE = 1e15


class Binomial(Likelihood):
    """successes ~ Binomial(trials, p), where logit p = centre + scale × (f + noise)."""

    name = "binomial"

    @staticmethod
    def rough_latent(observed: Observed, transform: OutputTransform) -> Array:
        assert observed.trials is not None
        return logit((observed.values * observed.trials + 0.5) / (observed.trials + 1))

    @cached_property
    def _counts(self) -> tuple[Array, Array, Array]:
        trials = self.observed.trials
        assert trials is not None
        hits = np.rint(self.observed.values * trials)
        misses = trials - hits
        return hits, misses, gammaln(trials + 1) - gammaln(hits + 1) - gammaln(misses + 1)

    def expand(self, theta: Array, g: Array, noise: Array) -> Expansion:
        (hits, misses, ways), scale = self._counts, self.link.scale
        z = self.link.centre + scale * g
        p, q = expit(z), expit(-z)
        weight = scale**2 * (hits + misses) * p * q
        density = ways + hits * log_expit(z) + misses * log_expit(-z)
        gradient = scale * (hits * q - misses * p)
        return Expansion(density, gradient, weight, scale * weight * (q - p), weight)

    def marginals(
        self, theta: Array, mean: Array, variance: Array, noise: Array, trials: Array | None
    ) -> Marginals:
        rate = self.link.marginals(mean, variance + noise)
        return rate if trials is None else LogitNormalBinomial(rate, trials)

    def measure(
        self, theta: Array, f: Drawn, noise: Array, trials: Array | None, rng: np.random.Generator
    ) -> Array:
        rate = self._noisy_response(f, noise, rng)
        if trials is None:
            return rate
        whole = np.minimum(np.nan_to_num(trials, nan=1), LARGEST_RATE)
        return np.where(np.isnan(trials), rate, rng.binomial(whole.astype(np.int64), rate) / whole)


class Bernoulli(Binomial):
    """One trial a row, which can't show overdispersion."""

    name = "bernoulli"

    @staticmethod
    def scale_of(z: Array, centre: float, transform: OutputTransform) -> float:
        return 2.0  # the logit of a useful classifier spans several units


class Poisson(Likelihood):
    """count ~ Poisson(λ), where log λ = centre + scale × (f + noise)."""

    name = "poisson"

    @staticmethod
    def rough_latent(observed: Observed, transform: OutputTransform) -> Array:
        return np.log(observed.values + 0.5)

    def expand(self, theta: Array, g: Array, noise: Array) -> Expansion:
        counts, scale = self.observed.values, self.link.scale
        z = self.link.centre + scale * g
        rate = self.link.transform.inverse(z)
        weight = scale**2 * rate
        density = counts * z - rate - gammaln(counts + 1)
        return Expansion(density, scale * (counts - rate), weight, scale * weight, weight)

    def marginals(
        self, theta: Array, mean: Array, variance: Array, noise: Array, trials: Array | None
    ) -> Marginals:
        return LogNormalPoisson(self.link.marginals(mean, variance + noise), np.ones(len(mean)))

    def measure(
        self, theta: Array, f: Drawn, noise: Array, trials: Array | None, rng: np.random.Generator
    ) -> Array:
        rate = self._noisy_response(f, noise, rng)
        return np.where(rate < LARGEST_RATE, rng.poisson(np.minimum(rate, LARGEST_RATE)), rate)
