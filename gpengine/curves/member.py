"""The drawn curves, as the member of a model's mixture."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from gpengine.curves import formula
from gpengine.curves.cells import Cells
from gpengine.curves.formula import Doses
from gpengine.curves.layout import AVERAGED, NEW, Layout
from gpengine.curves.measurements import Measurements, Scatter
from gpengine.curves.priors import DEGREES, Effect, Priors
from gpengine.curves.sampler import Draws
from gpengine.likelihoods.marginals import Marginals
from gpengine.numerics import Array, Indices
from gpengine.predictive.member import Paths
from gpengine.predictive.sampled import Sampled, spread_levels
from gpengine.records import Conditions, Observations

BLOCK = 100_000  # rows times draws, to stay in the cache

Fresh = Callable[[Effect, tuple[float, ...]], Array]
"""A standard t for each draw, for a level that the table doesn't have."""


class Evaluated(NamedTuple):
    parts: dict[str, Array]
    at: Doses
    response: Array
    """Standardised, with a row for each row and a column for each draw."""


@dataclass(frozen=True, eq=False)
class Curves:
    """A `Member` whose every forecast is worked out from the draws that it keeps."""

    priors: Priors
    drawn: Draws

    has_linear_trend = False

    @property
    def layout(self) -> Layout:
        return self.priors.layout

    @property
    def cells(self) -> Cells:
        return self.priors.cells

    @property
    def split(self) -> Sequence["Curves"]:
        return [self]

    @property
    def most_draws(self) -> int:
        return next(iter(self.drawn.values.values())).shape[1]

    @property
    def nbytes(self) -> int:
        return sum(own.nbytes for own in self.drawn.values.values())

    @property
    def hyperparameters(self) -> dict[str, float]:
        """The medians of the usual slope and noise, and of each spread that was learned."""
        parts = self.evaluated(np.full((1, self.layout.data.x.shape[1]), -1.0)).parts
        found = {"hill_slope": np.exp(parts["slope"]), "noise_sd": np.exp(parts["noise"])}
        found["noise_sd"] *= self.cells.scale.unit
        for effect in (each for each in self.priors.effects if each.is_learned):
            name = f"{effect.part}_spread[{self.layout.name(effect.term)}]"
            found[name] = self.drawn.spreads[effect]
        return {name: float(np.median(own)) for name, own in found.items()}

    def is_log_like(self, column: str) -> bool:
        return self.layout.data.numeric.get(column) == self.layout.dosing.dose

    def marginals(self, at: Conditions, include_noise: bool) -> Marginals:
        found = self.evaluated(at.x)
        if include_noise:
            return self.measurements.marginals(self.scatter(found), at)
        return Sampled(self.cells.scale.own(found.response), *self.measurements.bounds)

    def draw(
        self, at: Conditions, count: int, rng: np.random.Generator, include_noise: bool, prior: bool
    ) -> Array:
        which, draws = self._some(count, rng), np.empty((count, len(at)))
        fresh, step = _fresh(rng, count), max(BLOCK // count, 1)
        for start in range(0, len(at), step):
            rows = np.arange(start, min(start + step, len(at)))
            found = self.evaluated(at.x[rows], which, fresh, prior)
            if include_noise:
                noisy = self.measurements.simulated(self.scatter(found), at.rows(rows), rng)
                draws[:, rows] = noisy.T
            else:
                draws[:, rows] = self._responses(found)
        return draws

    def paths(self, count: int, rng: np.random.Generator) -> Paths:
        which, fresh = self._some(count, rng), _fresh(rng, count)
        return lambda x: _PathsAt(lambda own: self._responses(self.evaluated(own, which, fresh)), x)

    def leanings(self, at: Conditions, observed: Observations) -> Array:
        """A result's covariance with the forecast, over its noise. Only near ones are weighed."""
        layout, weights = self.layout, np.zeros(len(observed))
        own = layout.curves.levels(layout.data.x) == layout.curves.levels(at.x)
        near = layout.data.conditions.rows(
            rows := np.flatnonzero(own | layout.dosing.is_vehicle(layout.data.x))
        )
        if not len(rows):  # an untried level
            return weights
        scatter, forecast = self.scatter(self.evaluated(near.x)), self.evaluated(at.x).response[0]
        covariances = scatter.response @ (forecast - forecast.mean()) / len(forecast)
        weights[rows] = covariances / self.measurements.variances(scatter, near)
        return weights

    @cached_property
    def measurements(self) -> Measurements:
        return Measurements(self.layout.data.observed, self.cells.scale)

    def scatter(self, found: Evaluated) -> Scatter:
        parts, at, response = found
        sd = formula.noise_sd(parts, at, self.cells.scale.heights(response))
        return Scatter(response, sd, formula.shared_variance(parts)[:1], formula.degrees(parts)[:1])

    def evaluated(
        self,
        x: Array,
        which: Indices | slice = slice(None),
        fresh: Fresh | None = None,
        prior: bool = False,
    ) -> Evaluated:
        """The curves at some rows. Without `fresh`, every new level gets the same even spread."""
        series, at = self.layout.doses(x)
        levels = {term: term.levels(series) for term in self.layout.terms}
        parts = {
            p: own + np.zeros_like(self._ones[which])
            for p, own in self.priors.centres(series).items()
        }
        for number, effect in enumerate(self.priors.effects):
            own = np.where(prior & (levels[effect.term] != AVERAGED), NEW, levels[effect.term])
            known, spread = own >= 0, self.drawn.spreads[effect][0, which]
            if known.all():
                parts[effect.part] += self.drawn.values[effect][own][:, which]
                continue
            parts[effect.part][known] += self.drawn.values[effect][own[known]][:, which]
            for k in np.flatnonzero(own == NEW):
                key = tuple(series[k, list(effect.term.columns)].tolist())
                t = fresh(effect, key) if fresh else _even_t(self.most_draws, number)[which]
                parts[effect.part][k] += spread * t
        shares = formula.share(parts, at)
        return Evaluated(parts, at, formula.response(parts, at, shares, self.cells.scale.zero))

    @cached_property
    def _ones(self) -> Array:
        return np.ones(self.most_draws)

    def _responses(self, found: Evaluated) -> Array:
        return np.clip(self.cells.scale.own(found.response.T), *self.measurements.bounds)

    def _some(self, count: int, rng: np.random.Generator) -> Indices:
        """Which draws to use. None comes twice until all have come once."""
        return np.resize(rng.permutation(self.most_draws), count)


def _fresh(rng: np.random.Generator, count: int) -> Fresh:
    return cache(lambda effect, key: rng.standard_t(DEGREES, count))


@cache
def _even_t(count: int, number: int) -> Array:
    return stdtrit(DEGREES, spread_levels(count, number))


@dataclass(frozen=True)
class _PathsAt:
    """Whole curves are drawn at once, so there is nothing to pin."""

    responses: Callable[[Array], Array]
    x: Array

    def rows(self, which: Indices) -> "_PathsAt":
        return _PathsAt(self.responses, self.x[which])

    def peek(self, every: int) -> Array:
        return self.pin()[::every]

    def pin(self) -> Array:
        return np.hstack(
            [self.responses(own) for own in np.array_split(self.x, len(self.x) // 200 + 1)]
        )
