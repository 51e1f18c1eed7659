"""Fits a recipe to a table, and scores it by its evidence and on rows held out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import inf

import numpy as np

from gpengine.fitted import MOST_DRAWS
from gpengine.fitting.cross_validated import cross_validated
from gpengine.fitting.evidence import most_probable
from gpengine.fitting.optimum import Optimum
from gpengine.fitting.sparse import most_probable_sparse
from gpengine.gp.gp import GP
from gpengine.gp.member import GPMember
from gpengine.gp.recipe import Recipe
from gpengine.gp.training_data import TrainingData
from gpengine.inference.precision import Normal
from gpengine.likelihoods.base import PartName
from gpengine.likelihoods.marginals import Marginals
from gpengine.numerics import Array, Indices
from gpengine.numerics.threads import blas_threads
from gpengine.predictive.scores import crps, even_levels

LEVELS = even_levels(20)  # enough quantiles to rank forecasts by their CRPS
MOST_SCORED = 600  # rows; more cost time, and hardly change the ranking

Known = Mapping[PartName, Mapping[str, float]]
"""Hyperparameters by part and name, to start from."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A recipe with the optimum of each of its parts. It keeps none of their large matrices."""

    recipe: Recipe
    data: TrainingData
    optima: Mapping[PartName, Optimum]
    seed: int

    @property
    def evidence(self) -> float:
        """The log evidence, with the hyperparameters integrated out."""
        return sum(optimum.integrated_evidence for optimum in self.optima.values())

    @property
    def known(self) -> Known:
        return {name: optimum.values for name, optimum in self.optima.items()}

    @property
    def outcomes(self) -> str:
        """The likelihood's sample space, with the transform if a squeeze changes its Jacobian."""
        recipe, space = self.recipe, self.recipe.traits.sample_space
        space += ", level past the limits" * bool(recipe.plateau)
        return f"{space}, squeezed {recipe.output_transform}" if recipe.squeeze else space

    @property
    def sample_space(self) -> str:
        """Names the candidates whose evidence can be compared with this one's."""
        space = self.outcomes
        return f"{space}, plug-in noise" if "response" in self.recipe.noise_follows else space

    @property
    def is_averaged(self) -> bool:
        return self.optima["response"].draws is not None

    def member(self, draws: int = MOST_DRAWS) -> GPMember:
        """The same fit, factorised for forecasting, with up to so many of any draws."""
        optima = self.optima.items()
        with blas_threads(len(self.data.replicates)):
            parts = {name: optimum.posterior() for name, optimum in optima}
            drawn = {name: o.posterior_at_draws(draws) for name, o in optima if self.is_averaged}
        return GPMember(self.recipe, parts, drawn)

    @cached_property
    def scored_rows(self) -> Indices:
        return np.sort(np.random.default_rng(self.seed).permutation(len(self.data.x))[:MOST_SCORED])

    @cached_property
    def quantiles(self) -> Array:
        """Forecasts of each scored row: without its replicate set and then, if it differs, alone.

        People forecast both new conditions and repeats of old ones.
        """
        ways = (True, False) if len(self.data.replicates) < len(self.data.x) else (True,)
        rows, observed = self.scored_rows, self.data.observed
        each = (self.held_out(rows, way).rough_quantiles(LEVELS) for way in ways)
        return np.vstack([observed.as_reported(rows, quantiles) for quantiles in each])

    @property
    def results(self) -> Array:
        """What was measured, for each row of `quantiles`."""
        return np.resize(self.data.observed.values[self.scored_rows], len(self.quantiles))

    @cached_property
    def crps(self) -> float:
        return float(crps(self.results, self.quantiles).mean())

    def held_out(self, rows: Indices, whole_sets: bool) -> Marginals:
        """Each row's forecast, without that row or without its replicate set."""
        at, each = self.data.conditions.rows(rows), {}
        for name, optimum in self.optima.items():
            seen, theta, inflation = optimum.held_out(whole_sets)
            latent = self._at_rows(name, seen, rows, whole_sets)
            each[name] = optimum.gp.measurement(theta, at, latent, inflation)
        return self.recipe.traits.join(each, self.data.observed.high, include_noise=True)

    def _at_rows(self, name: PartName, latent: Normal, rows: Indices, whole_sets: bool) -> Normal:
        """From a part's held-out forecasts of its own rows, those of the table's `rows`."""
        own, sets = self.recipe.parts(self.data)[name].rows, self.data.replicates.of_row
        # A row that this part never saw takes a seen replicate's figures, or a forecast.
        stand_in = np.full(len(self.data.replicates), -1)
        if whole_sets:
            stand_in[sets[own]] = np.arange(len(own))
        place = stand_in[sets]
        place[own] = np.arange(len(own))
        mean, variance = (figure[place[rows]] for figure in latent)
        if (unseen := place[rows] < 0).any():
            x = self.data.x[rows[unseen]]
            mean[unseen], variance[unseen] = self.optima[name].posterior().latent(x)
        return Normal(mean, variance)


@dataclass(frozen=True)
class Fitter:
    """Fits recipes to one table, by one method."""

    data: TrainingData
    seed: int
    on_step: Callable[[], None] = lambda: None
    sparse: bool = False
    cross_validates: bool = False

    def fit(
        self,
        recipe: Recipe,
        known: Known | None = None,
        to_beat: float = -inf,
        pilot: Candidate | None = None,
    ) -> Candidate:
        """Find the optimum of each part. `known` and `to_beat` are as for `most_probable`.

        `pilot` is the same recipe's fit with constant noise, if that is at hand.
        """
        parts, optima = recipe.parts(self.data), dict[PartName, Optimum]()
        unpruned = inf if to_beat == inf else -inf  # one part's evidence can't tell of the whole
        if pilot is None and "response" in recipe.noise_follows:
            pilot = self.fit(recipe.with_constant_noise(), known, unpruned)
        for name, part in parts.items():
            if pilot is not None and name != "response":
                optima[name] = pilot.optima[name]
                continue
            own, level = recipe.but(**part.changes), None
            if pilot is not None and "response" in own.noise_follows:
                level = pilot.optima[name].summary.without_row.mean
            gp = GP(own, self.data.of_part(part), level)
            start = known.get(name, known["response"]) if known else None
            optima[name] = self._optimise(gp, start, to_beat if len(parts) == 1 else unpruned)
        return Candidate(recipe, self.data, optima, self.seed)

    def _optimise(self, gp: GP, known: Mapping[str, float] | None, to_beat: float) -> Optimum:
        optimise = most_probable_sparse if self.sparse else most_probable
        optimum = optimise(gp, self.seed, self.on_step, known, to_beat)
        if not self.cross_validates or to_beat == inf:
            return optimum
        values = cross_validated(gp, optimum.theta, self.seed, self.on_step)
        return optimise(gp, self.seed, self.on_step, values, inf)
