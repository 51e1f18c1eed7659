"""Ways to forecast some rows from the others: the model itself, and simpler baselines."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple

import numpy as np

from gpengine.fitted import Fitted
from gpengine.fitting.candidate import Candidate, Fitter, Known
from gpengine.gp.recipe import Recipe
from gpengine.gp.training_data import TrainingData
from gpengine.inference.inducing import MOST_POINTS
from gpengine.likelihoods import DEFAULT_LIKELIHOOD
from gpengine.numerics import Array, Indices
from gpengine.predictive.ensemble import Ensemble
from gpengine.predictive.scores import even_levels
from gpengine.tables import Feature

LEVELS = even_levels(50)  # which include 0.05 and 0.95
MOST_REFITTED = 600  # conditions; with more, a fold's rows hardly move the hyperparameters


class HeldOut(NamedTuple):
    mean: Array
    quantiles: Array


Learner = Callable[[Indices, Indices], HeldOut]
"""Given the rows to learn from, forecasts the other rows."""


@dataclass(frozen=True)
class Refit:
    """Weighted recipes, whose hyperparameters are learned again without the held-out rows."""

    data: TrainingData
    recipes: Sequence[tuple[Recipe, Known]]
    weights: Array
    sparse: bool = False
    cross_validates: bool = False

    @classmethod
    def of_model(cls, fitted: Fitted, data: TrainingData) -> "Refit":
        recipes, method = [(m.recipe, m.known) for m in fitted.members], fitted.options.fit_method
        return cls(data, recipes, fitted.weights, fitted.is_sparse, method == "cv")

    @classmethod
    def of_recipe(cls, data: TrainingData, recipe: Recipe, sparse: bool) -> "Refit":
        some = data.subset(MOST_REFITTED, seed=0)
        return cls(data, [(recipe, Fitter(some, 0).fit(recipe).known)], np.ones(1), sparse)

    def candidates(self, train: Indices, relearn: bool) -> list[Candidate]:
        data, candidates = self.data.rows(train), []
        sparse = self.sparse and len(data.replicates) > MOST_POINTS  # with fewer, it is exact
        fitter = Fitter(data, 0, sparse=sparse, cross_validates=self.cross_validates)
        for recipe, known in self.recipes:
            if not all(len(part.rows) for part in recipe.parts(data).values()):
                recipe = _in_one_part(recipe, data)  # every row of one of its parts is held out
            candidates.append(fitter.fit(recipe, known, to_beat=-inf if relearn else inf))
        return candidates

    def __call__(self, train: Indices, test: Indices) -> HeldOut:
        size = len(self.data.replicates)
        members = [each.member for each in self.candidates(train, size <= MOST_REFITTED)]
        at = self.data.conditions.rows(test)
        figures = Ensemble(members, self.weights, size).figures(at, True, LEVELS)
        return HeldOut(figures.mean, figures.quantiles)


@dataclass(frozen=True)
class Separate:
    """A model for each level. A level with too few rows to learn from gets the pooled one."""

    pooled: Refit
    levels: Array

    def __call__(self, train: Indices, test: Indices) -> HeldOut:
        found = HeldOut(np.empty(len(test)), np.empty((len(test), len(LEVELS))))
        orphans = np.ones(len(test), dtype=bool)
        for level in np.unique(self.levels[test]):
            own, asked = train[self.levels[train] == level], self.levels[test] == level
            if len(own) >= 2:
                found.mean[asked], found.quantiles[asked] = self.pooled(own, test[asked])
                orphans &= ~asked
        if orphans.any():
            found.mean[orphans], found.quantiles[orphans] = self.pooled(train, test[orphans])
        return found


def baselines(fitted: Fitted, data: TrainingData, lab: str | None) -> Mapping[str, Learner]:
    """Simpler learners to compare with: labs pooled, labs apart, a straight line and the average.

    The first two keep the heaviest candidate's scales, so that only the labs' treatment differs.
    """
    sparse, learners = fitted.is_sparse, dict[str, Learner]()
    if lab is not None:
        heaviest = _in_one_part(fitted.members[0].recipe, data).with_constant_noise()
        noise = "constant" if heaviest.traits.is_conjugate else heaviest.noise
        even = heaviest.but(per_level=(), uneven=(), noise=noise)
        pooled = Refit.of_recipe(_pooled(data), even, sparse)
        learners = {"pooled": pooled, "separate": Separate(pooled, data.x[:, data.labelled[lab]])}
    encoded = _one_hot(data)
    line = Recipe(kernel="linear", input_transforms=dict.fromkeys(encoded.numeric, "identity"))

    def average(train: Indices, test: Indices) -> HeldOut:
        seen = data.observed.values[train]
        quantiles = np.quantile(seen, LEVELS, method="inverted_cdf")
        return HeldOut(np.full(len(test), seen.mean()), np.tile(quantiles, (len(test), 1)))

    return learners | {"linear": Refit.of_recipe(encoded, line, sparse), "average": average}


def _in_one_part(recipe: Recipe, data: TrainingData) -> Recipe:
    """The recipe or, if its likelihood has several parts, the same with the default one."""
    if len(recipe.parts(data)) == 1:
        return recipe
    return recipe.but(likelihood=DEFAULT_LIKELIHOOD.name, output_transform="identity")


def _pooled(data: TrainingData) -> TrainingData:
    is_group = np.array([feature.role == "group" for feature in data.features])
    features = tuple(
        Feature(column=f.column, role="categorical", reason="", levels=("all",)) if group else f
        for f, group in zip(data.features, is_group, strict=True)
    )
    return replace(data, features=features, x=np.where(is_group, 0.0, data.x))


def _one_hot(data: TrainingData) -> TrainingData:
    conditions = data.replicates.conditions
    columns = [conditions[:, [k]] for k in data.numeric.values()] or [
        np.zeros((len(conditions), 1))
    ]
    columns += [
        conditions[:, [k]] == np.arange(len(data.levels(n))) for n, k in data.labelled.items()
    ]
    x = np.hstack(columns).astype(float)
    features = tuple(
        Feature(column=str(k), role="numeric", reason="", min=column.min(), max=column.max())
        for k, column in enumerate(x.T)
    )
    return replace(data, features=features, x=x[data.replicates.of_row], whole_conditions=None)
