"""Richer noise models worth trying on a recipe that was fitted with constant noise."""

from collections.abc import Iterator
from math import log, sqrt

import numpy as np

from gpengine.fitting.trial import Trial
from gpengine.recipe.choices import Recipe
from gpengine.selection.space import Changes, Space

FEWEST_FOR_VARYING = 20  # rows


def noises(space: Space, trial: Trial) -> Iterator[Changes]:
    asked, recipe, data = space.options.noise, trial.recipe, trial.data
    is_open = asked == "auto" and recipe.noise == "constant" and not space.is_constant
    is_open &= recipe.likelihood != "student_t" or space.options.likelihood == "student_t"
    if asked == "varying" or (is_open and len(data.x) >= FEWEST_FOR_VARYING):
        yield {"noise": "varying", "noise_follows": ("response",)}
        if data.varying:
            yield {"noise": "varying", "noise_follows": ("inputs",)}
        if data.labelled:
            yield {"noise": "varying", "noise_follows": ("labels",)}
        if data.varying and data.labelled:
            yield {"noise": "varying", "noise_follows": ("response", "inputs", "labels")}
    if has_wild_rows(space, trial):
        yield {"likelihood": "student_t"}


def can_be_heavy_tailed(recipe: Recipe) -> bool:
    return recipe.likelihood == "gaussian" and recipe.output_transform != "log"


def has_wild_rows(space: Space, trial: Trial) -> bool:
    """Many ties on a bound look like a sharp peak with outliers, so they rule Student-t out."""
    options, on_bound = space.options, trial.data.observed.on_bound
    is_open = options.likelihood == "auto" and options.noise in ("auto", "constant")
    is_open &= options.fit_method != "cv"
    is_tied = on_bound.sum() > max(2, 0.05 * len(on_bound))
    if not is_open or space.fixes_scale or is_tied or not can_be_heavy_tailed(trial.recipe):
        return False
    surprises = trial.solutions["response"].examined.surprises
    return bool(np.abs(surprises).max() > 0.4 + sqrt(2 * log(len(surprises))))
