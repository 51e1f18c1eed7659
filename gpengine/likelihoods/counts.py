"""Counts of successes and of events. Overdispersion is a normal term for each row."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy.special import expit, gammaln, log_expit, logit

from gpengine.likelihoods.base import Expansion, LatentDraws, Likelihood, Request
from gpengine.likelihoods.count_marginals import LogitNormalBinomial, LogNormalPoisson
from gpengine.likelihoods.marginals import Marginals
from gpengine.numerics import Array
from gpengine.records import Conditions, Observations
from gpengine.transforms.outputs import OutputTransform

LARGEST_RATE = 1e15  # NumPy can't draw far larger counts, whose scatter is negligible
ODD_ONES = 1.0  # imagined outcomes of the other kind, shared among the rows at each bound
CLASSIFIER_SCALE = 2.0  # the logit of a useful classifier spans several units


class Binomial(Likelihood):
    """successes ~ Binomial(trials, p), where logit p = centre + scale × (f + noise)."""

    name = "binomial"
    wording = "as successes out of trials, with extra scatter between rows"
    sample_space = "counts"
    kinds: ClassVar[tuple[str, ...]] = ("successes", "binary")
    tried_for = ("successes",)
    default_transform, has_link = "logit", True

    @staticmethod
    def rough_latent(observed: Observations, transform: OutputTransform) -> Array:
        assert observed.trials is not None
        return logit((observed.values * observed.trials + 0.5) / (observed.trials + 1))

    @cached_property
    def _counts(self) -> tuple[Array, Array, Array]:
        trials = self.observed.trials
        assert trials is not None
        hits = np.rint(self.observed.values * trials)
        misses = trials - hits
        ways = gammaln(trials + 1) - gammaln(hits + 1) - gammaln(misses + 1)
        if self.whole.is_all_or_nothing:
            # No size of logit is too large for such rows, and Laplace's method then knows nothing.
            none, every = (max(np.sum(self.whole.values == end), 1) for end in (0, 1))
            hits, misses = np.maximum(hits, ODD_ONES / none), np.maximum(misses, ODD_ONES / every)
        return hits, misses, ways

    def expand(self, theta: Array, g: Array, noise: Array) -> Expansion:
        (hits, misses, ways), scale = self._counts, self.link.scale
        z = self.link.centre + scale * g
        p, q = expit(z), expit(-z)
        weight = scale**2 * (hits + misses) * p * q
        density = ways + hits * log_expit(z) + misses * log_expit(-z)
        gradient = scale * (hits * q - misses * p)
        return Expansion(density, gradient, weight, scale * weight * (q - p), weight)

    def marginals(
        self, theta: Array, mean: Array, variance: Array, noise: Array, at: Conditions
    ) -> Marginals:
        rate = self.link.marginals(mean, variance + noise)
        return rate if at.trials is None else LogitNormalBinomial(rate, at.trials)

    def measure(
        self, theta: Array, f: LatentDraws, noise: Array, at: Conditions, rng: np.random.Generator
    ) -> Array:
        rate, trials = self._noisy_response(f, noise, rng), at.trials
        if trials is None:
            return rate
        whole = np.minimum(np.nan_to_num(trials, nan=1), LARGEST_RATE)
        return np.where(np.isnan(trials), rate, rng.binomial(whole.astype(np.int64), rate) / whole)


class Bernoulli(Binomial):
    """A yes or a no: the binomial with one trial a row, which can't show overdispersion."""

    name = "bernoulli"
    wording = "as the chance of a yes"
    kinds = tried_for = ("binary",)
    has_noise = False

    @classmethod
    def conflicts(cls, request: Request) -> Iterator[str]:
        yield from super().conflicts(request)
        if request.noise not in ("auto", "none"):
            yield "A yes-or-no target has no noise to set. Leave noise as auto."

    @staticmethod
    def scale_of(z: Array, centre: float, transform: OutputTransform) -> float:
        return CLASSIFIER_SCALE

    def measure(
        self, theta: Array, f: LatentDraws, noise: Array, at: Conditions, rng: np.random.Generator
    ) -> Array:
        return super().measure(theta, f, noise, replace(at, trials=np.ones(len(at))), rng)


class Poisson(Likelihood):
    """count ~ Poisson(λ), where log λ = centre + scale × (f + noise)."""

    name = "poisson"
    wording = "as a count of events, with extra scatter between rows"
    sample_space = "counts"
    kinds = tried_for = ("count",)
    leads_search = True
    default_transform, has_link = "log", True

    @staticmethod
    def rough_latent(observed: Observations, transform: OutputTransform) -> Array:
        return np.log(observed.values + 0.5)

    def expand(self, theta: Array, g: Array, noise: Array) -> Expansion:
        counts, scale = self.observed.values, self.link.scale
        z = self.link.centre + scale * g
        rate = self.link.transform.inverse(z)
        weight = scale**2 * rate
        density = counts * z - rate - gammaln(counts + 1)
        return Expansion(density, scale * (counts - rate), weight, scale * weight, weight)

    def marginals(
        self, theta: Array, mean: Array, variance: Array, noise: Array, at: Conditions
    ) -> Marginals:
        return LogNormalPoisson(self.link.marginals(mean, variance + noise), np.ones(len(mean)))

    def measure(
        self, theta: Array, f: LatentDraws, noise: Array, at: Conditions, rng: np.random.Generator
    ) -> Array:
        rate = self._noisy_response(f, noise, rng)
        return np.where(rate < LARGEST_RATE, rng.poisson(np.minimum(rate, LARGEST_RATE)), rate)
