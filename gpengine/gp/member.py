"""A fitted recipe, as one member of a model's mixture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf

import numpy as np

from gpengine.gp.paths import LatentPaths
from gpengine.gp.posterior import PosteriorGP
from gpengine.gp.recipe import Recipe
from gpengine.gp.training_data import TrainingData
from gpengine.inference.precision import Normal
from gpengine.likelihoods.base import PartName
from gpengine.likelihoods.marginals import Marginals
from gpengine.numerics import Array, Indices
from gpengine.predictive.member import Paths, joined
from gpengine.records import Conditions, Observations

LOG_LIKE_OFFSET = 0.3  # at which a column's low end is stretched four times as much as its high


def full_name(part: PartName, hyperparameter: str) -> str:
    return hyperparameter if part == "response" else f"{part}.{hyperparameter}"


def bends(hyperparameters: Mapping[str, float], column: str) -> bool:
    """Whether the column has a learned warp that is clearly not a straight line."""
    return hyperparameters.get(f"warp_offset[{column}]", inf) < LOG_LIKE_OFFSET


@dataclass(frozen=True)
class GPMember:
    """A `Member` made of one posterior for each part of its recipe's likelihood."""

    recipe: Recipe
    parts: Mapping[PartName, PosteriorGP]
    """At the most probable θ."""
    draws: Mapping[PartName, PosteriorGP] = field(default_factory=dict)
    """The same parts at a batch of θ. If there are any, forecasts average over these instead."""

    most_draws = inf

    @property
    def response(self) -> PosteriorGP:
        return self.parts["response"]

    @property
    def forecasting(self) -> Mapping[PartName, PosteriorGP]:
        """The posteriors that forecasts come from."""
        return self.draws or self.parts

    @property
    def log_evidence(self) -> float:
        return sum(posterior.log_evidence for posterior in self.parts.values())

    @property
    def nbytes(self) -> int:
        peak, drawn = (sum(p.nbytes for p in each.values()) for each in (self.parts, self.draws))
        return peak + 2 * drawn  # since `split` factorises the draws again

    @property
    def known(self) -> dict[PartName, dict[str, float]]:
        """θ by part and name, for another fit to start from."""
        return {name: p.gp.parameters.by_name(p.theta) for name, p in self.parts.items()}

    @property
    def hyperparameters(self) -> dict[str, float]:
        return {
            full_name(part, name): value
            for part, posterior in self.parts.items()
            for name, value in posterior.gp.parameters.in_own_units(posterior.theta).items()
        }

    @property
    def has_linear_trend(self) -> bool:
        return self.recipe.has_linear_trend

    @cached_property
    def split(self) -> Sequence["GPMember"]:
        count = len(self.draws["response"].theta) if self.draws else 0
        each = ({name: part.of_draw(k) for name, part in self.draws.items()} for k in range(count))
        return [GPMember(self.recipe, parts) for parts in each] or [self]

    def is_log_like(self, column: str) -> bool:
        kind = self.recipe.input_transforms.get(column)
        return kind == "log" or bends(self.hyperparameters, column)

    def marginals(self, at: Conditions, include_noise: bool) -> Marginals:
        at = self._as_modelled(at)
        each = {name: part.marginals(at, include_noise) for name, part in self.forecasting.items()}
        return self.recipe.traits.join(each, self._high, include_noise)

    def in_folds(self, data: TrainingData, folds: Indices, rows: Indices) -> Marginals:
        """Forecasts of some training rows, each without the rows that share its fold."""
        at, each = data.conditions.rows(rows), {}
        for name, part in self.forecasting.items():
            own = folds[self.recipe.parts(data)[name].rows]
            mean, variance = np.empty((2, *part.theta.shape[:-1], len(rows)))
            for fold in np.unique(folds[rows]):
                held = folds[rows] == fold
                mean[..., held], variance[..., held] = part.latent_without(own == fold, at.x[held])
            each[name] = part.gp.measurement(part.theta, at, Normal(mean, variance), part.inflation)
        return self.recipe.traits.join(each, self._high, include_noise=True)

    def draw(
        self, at: Conditions, count: int, rng: np.random.Generator, include_noise: bool, prior: bool
    ) -> Array:
        (first, *others), at = self.parts, self._as_modelled(at)
        each = {
            name: self.parts[name].draw(at, count, rng, include_noise, prior)
            for name in (first, *reversed(others))  # another order would change what a seed gives
        }
        return self.recipe.traits.join_draws(each, self._high)

    def paths(self, count: int, rng: np.random.Generator) -> Paths:
        def join(draws: Sequence[Array]) -> Array:
            each = dict(zip(self.parts, draws, strict=True))
            return self.recipe.traits.join_draws(each, self._high)

        paths = joined([LatentPaths(part, count, rng) for part in self.parts.values()], join)
        return lambda x: paths(self._as_modelled(Conditions(x)).x)

    def leanings(self, at: Conditions, observed: Observations) -> Array:
        """The weight of each of the table's results in the latent mean at one row."""
        weights, own = np.zeros(len(observed)), self.recipe.traits.parts(observed, observed)
        weights[own["response"].rows] = self.response.weights_of_rows(self._as_modelled(at).x)
        return weights

    def _as_modelled(self, at: Conditions) -> Conditions:
        """The rows with any vehicle for no dose, and their time last if the response drifts."""
        data = self.response.gp.data
        if data.dosing and data.dosing.vehicle:
            at = replace(at, x=data.dosing.with_vehicle(at.x))
        if not self.recipe.drifts or data.clock is None:
            return at
        return replace(at, x=np.column_stack([at.x, data.clock.scaled(at.times, len(at))]))

    @property
    def _high(self) -> float:
        return self.response.gp.data.whole.high
