"""The hurdle: a target that is on its lower bound, on its upper bound, or else between them."""

from collections.abc import Iterator, Mapping

import numpy as np

from gpengine.likelihoods.base import Likelihood, Part, PartName, Request
from gpengine.likelihoods.counts import Bernoulli
from gpengine.likelihoods.gaussian import Gaussian
from gpengine.likelihoods.marginals import Marginals, mixture_moments
from gpengine.numerics import Array, Mask
from gpengine.records import Observations

FEWEST_ROWS = 6  # on the bounds, and between them: with fewer, a part has too little to learn from
LEAST_SHARE = 0.05  # on the bounds; a squeezed transform serves for rarer ones
CLASSIFIER = {
    "likelihood": Bernoulli.name,
    "output_transform": Bernoulli.default_transform,
    "noise": "none",
    "noise_follows": (),
}


class Hurdle(Likelihood):
    """Asks in turn: is the target 0? If not, is it at the top? If not, where in between?

    Each question is a part with a likelihood of its own, so this class has no instances. Without
    noise, the two classifiers give their likelier answer.
    """

    name = "hurdle"
    wording = "in two steps: whether it is on a bound, and if not, where in between"
    sample_space = "bounds and density"
    kinds, tried_for = ("fraction", "percent", "successes"), ("fraction", "percent")
    default_transform = "logit"

    @classmethod
    def transforms_to_try(cls, observed: Observations) -> list[str]:
        fewest = max(FEWEST_ROWS, LEAST_SHARE * len(observed))
        suits = fewest <= observed.on_bound.sum() <= len(observed) - FEWEST_ROWS
        return super().transforms_to_try(observed) if suits else []

    @classmethod
    def conflicts(cls, request: Request) -> Iterator[str]:
        yield from super().conflicts(request)
        if not 1 <= request.observed.on_bound.sum() <= len(request.observed) - 2:
            yield (
                "likelihood=hurdle needs a target on a bound in at least one row, and between the "
                "bounds in at least two. Leave the likelihood as auto."
            )

    @staticmethod
    def parts(observed: Observations, whole: Observations) -> dict[PartName, Part]:
        between, scale = (np.flatnonzero(~side.on_bound) for side in (observed, whole))
        regression = {"likelihood": Gaussian.name}
        parts: dict[PartName, Part] = {
            "response": Part(between, observed.rows(between), whole.rows(scale), regression)
        }
        asked = np.arange(len(observed))
        for name, bound in _bounds(whole.high).items():
            if (whole.values == bound).any():
                seen, scale_of_all = (_binary(side.values == bound) for side in (observed, whole))
                parts[name] = Part(asked, seen.rows(asked), scale_of_all, CLASSIFIER)
                asked = asked[seen.values[asked] == 0]
        return parts

    @staticmethod
    def join(each: Mapping[PartName, Marginals], high: float, include_noise: bool) -> Marginals:
        chances = {n: _chance(each[n], include_noise) for n in _bounds(high) if n in each}
        if not chances:
            return each["response"]
        never = np.zeros_like(next(iter(chances.values())))
        at_zero, at_top = (chances.get(name, never) for name in _bounds(high))
        return HurdleMarginals(each["response"], at_zero, at_top, high)

    @staticmethod
    def join_draws(each: Mapping[PartName, Array], high: float) -> Array:
        draws = each["response"]
        for name, bound in reversed(_bounds(high).items()):  # so that 0 has the last word
            if name in each:
                draws[each[name] > 0.5] = bound
        return draws


def _bounds(high: float) -> dict[PartName, float]:
    return {"at_zero": 0.0, "at_top": high}


def _binary(yes: Mask) -> Observations:
    return Observations("binary", yes.astype(float), np.ones(len(yes)))


def _chance(classifier: Marginals, include_noise: bool) -> Array:
    """The chance of a yes or, without noise, the chance that a yes is the likelier answer."""
    return classifier.moments()[0] if include_noise else 1 - classifier.cdf(np.array([[0.5]]))[:, 0]


class HurdleMarginals(Marginals):
    """Mass on each bound, and `between` otherwise. `at_top` is P(top), given that it isn't 0."""

    def __init__(self, between: Marginals, at_zero: Array, at_top: Array, top: float) -> None:
        self.between, self.top, self.grid = between, top, between.grid
        self.zero = at_zero[:, None]
        self.full = (1 - self.zero) * at_top[:, None]
        self.rest = (1 - self.zero) * (1 - at_top[:, None])

    def moments(self) -> tuple[Array, Array]:
        nothing = np.zeros(len(self.zero))
        each = [(nothing, nothing), (nothing + self.top, nothing), self.between.moments()]
        return mixture_moments(each, np.hstack([self.zero, self.full, self.rest]).T)

    def cdf(self, y: Array) -> Array:
        inside = self.zero + self.rest * self.between.cdf(y)
        return np.where(y < 0, 0, np.where(y >= self.top, 1, inside))

    def below(self, y: Array) -> Array:
        inside = self.zero + self.rest * self.between.below(y)
        return np.where(y <= 0, 0, np.where(y > self.top, 1, inside))

    def quantiles(self, levels: Array) -> Array:
        within = (levels - self.zero) / np.maximum(self.rest, 1e-300)
        inside = self.between.quantiles(np.clip(within, 1e-15, 1 - 1e-15))
        return np.where(within <= 0, 0, np.where(within >= 1, self.top, inside))
