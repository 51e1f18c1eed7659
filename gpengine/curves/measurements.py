"""A new measurement, given draws of the response and of the scatter about it."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, logit, ndtri, stdtrit

from gpengine.curves.cells import COUNTED, LEAST_RATE, Scale, relative_errors
from gpengine.likelihoods.count_marginals import LogitNormalBinomial
from gpengine.likelihoods.counts import LARGEST_RATE
from gpengine.likelihoods.marginals import Marginals, Rounded, Transformed
from gpengine.numerics import Array, Indices
from gpengine.predictive.mixture import Averaged
from gpengine.predictive.sampled import Sampled, spread_levels
from gpengine.records import Conditions, Observations
from gpengine.transforms.outputs import Logit

PAIRS = 1_024  # of simulated results for each row, one either side of a drawn response
RATE_BINS = 16  # logit-normals, whose mixture stands for the drawn rates of success


class Scatter(NamedTuple):
    """Standardised, with a column for each draw. The last two have one row for all rows."""

    response: Array
    sd: Array
    shared: Array
    degrees: Array

    def of_draws(self, which: Indices) -> "Scatter":
        """With the draws that `which` lists for each row."""
        own = (np.take_along_axis(each, which, axis=1) for each in self[:2])
        return Scatter(*own, *(np.median(each, keepdims=True) for each in self[2:]))


@dataclass(frozen=True)
class Measurements:
    seen: Observations
    scale: Scale

    @property
    def bounds(self) -> tuple[float, float]:
        return self.seen.low, self.seen.high

    def marginals(self, scatter: Scatter, at: Conditions) -> Marginals:
        scatter = Scatter(*(each[:, np.arange(PAIRS) % each.shape[1]] for each in scatter))
        normals, mixing, t = _even_noise(scatter.degrees.tobytes())
        if self.seen.kind not in COUNTED:
            steps = self._sd(scatter, at) * t
            both = self.scale.own(np.hstack([scatter.response + steps, scatter.response - steps]))
            found = Sampled(both, *self.bounds)
            return found if at.trials is None else Rounded(found, at.trials)
        rates = np.hstack([self._rates(scatter, mixing, sign * normals) for sign in (1, -1)])
        return Sampled(rates, 0, 1) if at.trials is None else _Successes(rates, at.trials)

    def simulated(self, scatter: Scatter, at: Conditions, rng: np.random.Generator) -> Array:
        shape, trials = scatter.response.shape, None if at.trials is None else at.trials[:, None]
        normals, mixing = (
            rng.standard_normal(shape),
            scatter.degrees / rng.chisquare(scatter.degrees, shape),
        )
        if self.seen.kind not in COUNTED:
            noisy = scatter.response + self._sd(scatter, at) * np.sqrt(mixing) * normals
            values = np.clip(self.scale.own(noisy), *self.bounds)
            return values if trials is None else np.rint(values)
        rates = self._rates(scatter, mixing, normals)
        if trials is None:
            return rates
        whole = np.minimum(np.nan_to_num(trials, nan=1), LARGEST_RATE)
        return np.where(
            np.isnan(trials), rates, rng.binomial(whole.astype(np.int64), rates) / whole
        )

    def variances(self, scatter: Scatter, at: Conditions) -> Array:
        """Roughly each row's variance about the response, standardised."""
        if self.seen.kind not in COUNTED or at.trials is None:
            return (self._sd(scatter, at) ** 2).mean(axis=1)
        rate = scatter.response.clip(LEAST_RATE, 1 - LEAST_RATE)
        return (rate * (1 - rate) * (scatter.sd**2 + 1 / at.trials[:, None])).mean(axis=1)

    def _sd(self, scatter: Scatter, at: Conditions) -> Array:
        has_errors = at.errors is not None and self.seen.errors is not None
        own = relative_errors(self.seen, at.errors)[:, None] ** 2 if has_errors else 1  # type: ignore[arg-type]
        return scatter.sd * np.sqrt(own + scatter.shared)

    def _rates(self, scatter: Scatter, mixing: Array, normals: Array) -> Array:
        """Each replicate's own chance of success, which scatters evenly on the arcsine scale."""
        assert self.seen.trials is not None
        trials = float(np.median(self.seen.trials))
        factor = (1 + (trials - 1) * scatter.sd**2) * (1 + scatter.shared) * mixing
        steps = np.sqrt(np.clip((factor - 1) / trials * (trials > 1), 0, 1)) / 2 * normals
        return np.sin(np.arcsin(np.sqrt(scatter.response.clip(0, 1))) + steps) ** 2


class _Successes(Averaged):
    """A binomial share, whose sampled rate is summed up as an even mixture of logit-normals."""

    def __init__(self, rates: Array, trials: Array) -> None:
        self._rates, self._trials = rates, np.minimum(trials, LARGEST_RATE)[:, None]
        z = logit(np.sort(rates.clip(LEAST_RATE, 1 - LEAST_RATE))).reshape(
            len(rates), RATE_BINS, -1
        )
        each = Transformed(Logit(0, 1), z.mean(axis=2).T.ravel(), z.std(axis=2).T.ravel())
        super().__init__(LogitNormalBinomial(each, np.tile(trials, RATE_BINS)), RATE_BINS)

    def rough_quantiles(self, levels: Array) -> Array:
        counts = np.random.default_rng(0).binomial(self._trials.astype(np.int64), self._rates)
        return np.quantile(counts / self._trials, levels, axis=1, method="inverted_cdf").T


@lru_cache(maxsize=64)
def _even_noise(degrees: bytes) -> tuple[Array, Array, Array]:
    """Evenly spread sizes of a normal, of the factor that makes its variance a t's, and of t."""
    own, halves = np.frombuffer(degrees), (1 + spread_levels(PAIRS, 1_001)) / 2
    return ndtri(halves), own / chdtri(own, spread_levels(PAIRS, 1_002)), stdtrit(own, halves)
