"""Normal noise on the transformed target."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from math import log

import numpy as np
from scipy.special import ndtri, stdtrit

from gpengine.likelihoods.base import LatentDraws, Likelihood, Request
from gpengine.likelihoods.marginals import Marginals, Rounded
from gpengine.likelihoods.noise import (
    BINOMIAL_FACTOR,
    ERROR_FACTOR,
    NOISE,
    NOISE_OF_A_CONSTANT,
    OVERDISPERSION,
)
from gpengine.likelihoods.stated_errors import StatedErrors
from gpengine.numerics import Array
from gpengine.parameters import Hyperprior, Parameter
from gpengine.records import Conditions, Observations
from gpengine.transforms.outputs import OutputTransform

ARCSINE_SQUEEZE = 1e-4  # the arcsine is finite on a bound, and only its slope needs the gap
LOGIT_SQUEEZES = (0.002, 0.02)  # less makes a bound an outlier, and more bends the scale
CONSTANT_SCALE = 0.01  # of its size, for a constant target, which has no spread to go by


class Gaussian(Likelihood):
    """g(y) = centre + scale × (f + noise). A discrete target is rounded to its grid."""

    name = "gaussian"
    is_conjugate = learns_scale = takes_limits = takes_errors = True

    @classmethod
    def conflicts(cls, request: Request) -> Iterator[str]:
        yield from super().conflicts(request)
        if request.observed.sides is not None and request.fit_method == "cv":
            yield "fit_method=cv can't judge results past a limit. Leave fit_method as auto."
        if request.observed.errors is not None and request.noise in ("none", 0):
            yield "The table states each result's error, so it can't go with noise=none."

    @classmethod
    def transforms_to_try(cls, observed: Observations) -> list[str]:
        if observed.kind == "binary" or observed.is_all_or_nothing:  # ties would pass for no noise
            return []
        if not np.ptp(observed.values):
            return ["identity"]
        if observed.high < np.inf:
            return ["arcsine", "logit", "identity"]
        has_log = cls.takes("log") and observed.values.min() >= observed.zero
        return ["identity", "log"] if has_log else ["identity"]

    @staticmethod
    def squeeze(observed: Observations, transform: str) -> float:
        """Half the smallest gap to a bound that the table resolves. The evidence never sets it."""
        if transform == "log":
            positive = observed.values[observed.values > observed.zero] - observed.zero
            smallest = float(positive.min()) if len(positive) else 1.0
            return 0.0 if len(positive) == len(observed) else smallest / 2
        if transform == "identity" or not observed.on_bound.any():
            return 0.0
        if transform == "arcsine":
            return ARCSINE_SQUEEZE
        shares = observed.values[~observed.on_bound] / observed.high
        return float(np.clip(np.minimum(shares, 1 - shares).min(initial=1) / 2, *LOGIT_SQUEEZES))

    @staticmethod
    def rough_latent(observed: Observations, transform: OutputTransform) -> Array:
        return transform.forward(observed.values)

    @staticmethod
    def scale_of(z: Array, centre: float, transform: OutputTransform) -> float:
        spread, size = float(np.sqrt(np.mean((z - centre) ** 2))), float(np.abs(z).max())
        if spread > max(1e-13 * size, 1e-140):
            return spread
        stand_in = transform.high if transform.high < np.inf else 1
        return CONSTANT_SCALE * (size if size > 1e-100 else stand_in)

    def noise_prior(self) -> Hyperprior:
        if not np.ptp(self.whole.values):
            return NOISE_OF_A_CONSTANT
        if self.sampling_factor():
            return OVERDISPERSION
        # The variance of a few rows can be far too small by chance, as Student's t allows for.
        widening = stdtrit(len(self.whole) - 1, 0.975) / ndtri(0.975)
        return replace(NOISE, centre=NOISE.centre + 2 * log(widening))

    def sampling_factor(self) -> Parameter | None:
        if self.whole.errors is not None:
            return ERROR_FACTOR
        return BINOMIAL_FACTOR if self.whole.kind == "successes" else None

    def sampling_variance(self, at: Conditions, level: Array) -> Array | None:
        if self.whole.errors is not None:
            return self._stated_errors(level, at.errors)
        if self.whole.kind != "successes" or at.trials is None:
            return None
        return np.where(np.isnan(at.trials), 0, self._one_trial_variance / at.trials)

    @cached_property
    def _stated_errors(self) -> StatedErrors:
        link, whole = self.link, self.whole
        assert whole.errors is not None
        levels = (link.transform.forward(whole.values) - link.centre) / link.scale
        return StatedErrors(link, levels, whole.errors)

    @cached_property
    def _one_trial_variance(self) -> float:
        """Binomial noise on the standardised scale, at the pooled rate.

        It is exact for the arcsine. A row's own rate would give its lucky zeros too much weight.
        """
        trials = self.whole.trials
        assert trials is not None
        rate = np.array((self.whole.values @ trials + 0.5) / (trials.sum() + 1))
        return float(rate * (1 - rate) * (self.link.transform.slope(rate) / self.link.scale) ** 2)

    def marginals(
        self, theta: Array, mean: Array, variance: Array, noise: Array, at: Conditions
    ) -> Marginals:
        return self._on_grid(self.link.marginals(mean, variance + noise), at)

    def measure(
        self, theta: Array, f: LatentDraws, noise: Array, at: Conditions, rng: np.random.Generator
    ) -> Array:
        values, trials = self._noisy_response(f, noise, rng), at.trials
        if trials is None:
            return values
        return np.where(np.isnan(trials), values, np.rint(values * trials) / trials)

    def _on_grid(self, continuous: Marginals, at: Conditions) -> Marginals:
        return continuous if at.trials is None else Rounded(continuous, at.trials)
