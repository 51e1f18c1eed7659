"""The latent processes that a recipe needs: one, or up to three for a hurdle."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from gpengine.likelihoods.base import Observed
from gpengine.likelihoods.hurdle import Hurdled
from gpengine.likelihoods.marginals import Marginals
from gpengine.numerics import Array, Indices, Mask
from gpengine.recipe.choices import Recipe
from gpengine.recipe.training_data import TrainingData

PartName = Literal["response", "at_zero", "at_top"]


class Part(NamedTuple):
    recipe: Recipe
    data: TrainingData
    rows: Indices
    """Which of the table's rows it is fitted to."""


def parts_of(recipe: Recipe, data: TrainingData) -> dict[PartName, Part]:
    """A hurdle asks: is it 0? If not, is it at the top? If not, where in between?"""
    if recipe.likelihood != "hurdle":
        return {"response": Part(recipe, data, np.arange(len(data.x)))}
    between = np.flatnonzero(~data.observed.on_bound)
    scale = data.whole.rows(np.flatnonzero(~data.whole.on_bound))
    regression = recipe.but(likelihood="gaussian")
    parts: dict[PartName, Part] = {
        "response": Part(regression, replace(data.rows(between), whole=scale), between)
    }
    classifier = recipe.but(
        likelihood="bernoulli", output_transform="logit", noise="none", noise_follows=()
    )
    asked = np.arange(len(data.x))
    bounds: dict[PartName, float] = {"at_zero": data.whole.low, "at_top": data.whole.high}
    for name, bound in bounds.items():
        if (data.whole.values == bound).any():
            seen, whole = (_binary(side.values == bound) for side in (data.observed, data.whole))
            yes_or_no = replace(data, kind="binary", observed=seen, whole=whole)
            parts[name] = Part(classifier, yes_or_no.rows(asked), asked)
            asked = asked[seen.values[asked] == 0]
    return parts


def _binary(yes: Mask) -> Observed:
    return Observed(yes.astype(float), np.ones(len(yes)), 0.0, 1.0)


def combined(response: Marginals, chances: Mapping[PartName, Array], top: float) -> Marginals:
    if not chances:
        return response
    never = np.zeros(len(next(iter(chances.values()))))
    return Hurdled(response, chances.get("at_zero", never), chances.get("at_top", never), top)
