"""Ways to forecast some rows from the others: the model itself, and simpler baselines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import Protocol

import numpy as np

from gpengine.curves import held_out
from gpengine.curves.priors import Priors
from gpengine.diagnostics.cross_validation import LEVELS, Folds, Forecasts
from gpengine.fitted import Fitted
from gpengine.fitting.candidate import Candidate, Fitter, Known
from gpengine.gp.member import GPMember
from gpengine.gp.recipe import Recipe
from gpengine.gp.training_data import TrainingData
from gpengine.inference.inducing import MOST_POINTS
from gpengine.likelihoods import DEFAULT_LIKELIHOOD
from gpengine.likelihoods.marginals import Marginals
from gpengine.numerics import Array, Indices
from gpengine.predictive.mixture import mixed
from gpengine.tables import Feature

MOST_LEARNED = 300  # conditions, on which a baseline's few hyperparameters are learned
MOST_AVERAGES = 50  # folds; with more, the other rows' distribution hardly changes


class Learner(Protocol):
    def forecast(self, folds: Folds) -> Forecasts:
        """Each scored row's forecast from the rows of the other folds."""


@dataclass(frozen=True)
class Mixed:
    """Weighted candidates. A fold is left out of their posteriors, and θ is not learned again."""

    candidates: Sequence[Candidate]
    weights: Array

    @classmethod
    def of_model(cls, fitted: Fitted, data: TrainingData) -> "Mixed":
        candidates = []
        for member in fitted.members:
            found = _at_known(data, member.recipe, member.known, fitted.is_sparse)
            drawn = {n: replace(found.optima[n], draws=p.theta) for n, p in member.draws.items()}
            candidates.append(replace(found, optima=drawn or found.optima))
        return cls(candidates, fitted.weights)

    @classmethod
    def of_recipe(
        cls, data: TrainingData, recipe: Recipe, known: Known | None, sparse: bool
    ) -> "Mixed":
        is_small = len(data.replicates) <= MOST_LEARNED
        found = Fitter(data if is_small else data.subset(MOST_LEARNED, seed=0), 0).fit(
            recipe, known
        )
        return cls(
            [found if is_small else _at_known(data, recipe, found.known, sparse)], np.ones(1)
        )

    def held_out(self, rows: Indices, whole_sets: bool) -> Marginals:
        return mixed([each.held_out(rows, whole_sets) for each in self.candidates], self.weights)

    def forecast(self, folds: Folds) -> Forecasts:
        if folds.unit == "group":
            data = self.candidates[0].data
            each = [member.in_folds(data, folds.of_row, folds.scored) for member in self._members]
            marginals = mixed(each, self.weights)
        else:
            marginals = self.held_out(folds.scored, whole_sets=folds.unit == "set")
        return Forecasts(marginals.moments()[0], marginals.rough_quantiles(LEVELS))

    @cached_property
    def _members(self) -> list[GPMember]:
        return [candidate.member() for candidate in self.candidates]


@dataclass(frozen=True)
class Refitted:
    """Hill curves, sampled again without each fold."""

    priors: Priors

    def forecast(self, folds: Folds) -> Forecasts:
        blocks = held_out.refitted(self.priors, folds.of_row, folds.scored)
        each = [(own.moments()[0], own.rough_quantiles(LEVELS)) for _, own in blocks]
        return Forecasts(*map(np.concatenate, zip(*each, strict=True)))


class Separate:
    """The pooled model's recipe, fitted to each level alone."""

    def __init__(self, pooled: Candidate, levels: Array, sparse: bool) -> None:
        self.rows = [np.flatnonzero(levels == level) for level in np.unique(levels)]
        tables = (pooled.data.rows(own) for own in self.rows)
        self.models = [Mixed.of_recipe(own, pooled.recipe, pooled.known, sparse) for own in tables]

    def forecast(self, folds: Folds) -> Forecasts:
        found = Forecasts.empty(len(folds.scored))
        for own, model in zip(self.rows, self.models, strict=True):
            if (asked := np.isin(folds.scored, own)).any():
                within = Folds(
                    folds.unit, folds.of_row[own], np.searchsorted(own, folds.scored[asked])
                )
                found.mean[asked], found.quantiles[asked] = model.forecast(within)
        return found


@dataclass(frozen=True)
class Average:
    """The distribution of the other rows' targets."""

    values: Array

    def forecast(self, folds: Folds) -> Forecasts:
        found, of_row = Forecasts.empty(len(folds.scored)), folds.of_row % MOST_AVERAGES
        for fold in np.unique(of_row[folds.scored]):
            seen, held = np.sort(self.values[of_row != fold]), of_row[folds.scored] == fold
            found.mean[held], found.quantiles[held] = (
                seen.mean(),
                seen[(LEVELS * len(seen)).astype(int)],
            )
        return found


def baselines(fitted: Fitted, data: TrainingData, lab: str | None) -> Mapping[str, Learner]:
    """Simpler learners to compare with: labs pooled, labs apart, a straight line and the average.

    The first two keep the heaviest candidate's scales, so that only the labs' treatment differs.
    """
    sparse, learners = fitted.is_sparse, dict[str, Learner]()
    if lab is not None:
        heaviest, known = plain_process(fitted, data)
        noise = "constant" if heaviest.traits.is_conjugate else heaviest.noise
        even = heaviest.but(per_level=(), uneven=(), noise=noise, drifting=())
        pooled = Mixed.of_recipe(_pooled(data), even, known, sparse)
        levels = data.x[:, data.labelled[lab]]
        learners = {"pooled": pooled, "separate": Separate(pooled.candidates[0], levels, sparse)}
    encoded = _one_hot(data)
    line = Recipe(kernel="linear", input_transforms=dict.fromkeys(encoded.numeric, "identity"))
    linear = Mixed.of_recipe(
        encoded, line, {"response": {"variance": 0.0}}, sparse
    )  # it has one peak
    return learners | {"linear": linear, "average": Average(data.observed.values)}


def plain_process(fitted: Fitted, data: TrainingData) -> tuple[Recipe, Known | None]:
    """The best Gaussian process with its noise kept simple, on which other choices are tried."""
    recipe = next((score.recipe for score in fitted.scores if not score.recipe.curves), None)
    if recipe is None:
        inputs = {name: "warp" if name in data.varying else "identity" for name in data.numeric}
        recipe = Recipe(kernel="matern52", input_transforms=inputs)
    known = fitted.members[0].known if fitted.members else None
    return in_one_part(recipe, data).with_constant_noise(), known


def _at_known(data: TrainingData, recipe: Recipe, known: Known, sparse: bool) -> Candidate:
    """The recipe on these rows, with θ as it is known."""
    if not all(len(part.rows) for part in recipe.parts(data).values()):
        recipe = in_one_part(recipe, data)  # none of the rows belongs to one of its parts
    is_sparse = sparse and len(data.replicates) > MOST_POINTS  # with fewer, it is exact
    return Fitter(data, 0, sparse=is_sparse).fit(recipe, known, to_beat=inf)


def in_one_part(recipe: Recipe, data: TrainingData) -> Recipe:
    """The recipe or, if its likelihood has several parts, the same with the default one."""
    if len(recipe.parts(data)) == 1:
        return recipe
    return recipe.but(likelihood=DEFAULT_LIKELIHOOD.name, output_transform="identity")


def _pooled(data: TrainingData) -> TrainingData:
    """The table with its groups unused. Their codes stay, so the replicate sets do too."""
    features = tuple(
        Feature(column=f.column, role="categorical", reason="", levels=("all",))
        if f.role == "group"
        else f
        for f in data.features
    )
    return replace(data, features=features)


def _one_hot(data: TrainingData) -> TrainingData:
    conditions = data.replicates.conditions
    columns = [conditions[:, [k]] for k in data.numeric.values()] or [
        np.zeros((len(conditions), 1))
    ]
    columns += [conditions[:, [k]] == np.unique(conditions[:, k]) for k in data.labelled.values()]
    x = np.hstack(columns).astype(float)
    features = tuple(
        Feature(column=str(k), role="numeric", reason="", min=column.min(), max=column.max())
        for k, column in enumerate(x.T)
    )
    return replace(
        data, features=features, x=x[data.replicates.of_row], whole_conditions=None, dosing=None
    )
