"""Richer noise models worth trying on a recipe that was fitted with constant noise."""

from collections.abc import Iterator
from math import log, sqrt

import numpy as np

from gpengine.fitting.trial import Trial
from gpengine.selection.space import Changes, Space

FEWEST_FOR_VARYING = 20  # rows


def noises(space: Space, trial: Trial) -> Iterator[Changes]:
    asked, recipe, data = space.options.noise, trial.recipe, trial.data
    is_open = asked == "auto" and recipe.noise == "constant" and not space.is_constant
    if asked == "varying" or (is_open and len(data.x) >= FEWEST_FOR_VARYING):
        yield {"noise": "varying", "noise_follows": ("response",)}
        if data.varying:
            yield {"noise": "varying", "noise_follows": ("inputs",)}
        if data.labelled:
            yield {"noise": "varying", "noise_follows": ("labels",)}
        if data.varying and data.labelled:
            yield {"noise": "varying", "noise_follows": ("response", "inputs", "labels")}
    if _may_have_heavy_tails(space, trial):
        yield {"likelihood": "student_t"}


def _may_have_heavy_tails(space: Space, trial: Trial) -> bool:
    """Ties on a bound look like a sharp peak with outliers, so they rule Student-t out."""
    options, recipe = space.options, trial.recipe
    is_open = options.likelihood == "auto" and options.noise in ("auto", "constant")
    suits = recipe.likelihood == "gaussian" and recipe.output_transform != "log"
    if not is_open or not suits or space.fixes_scale or trial.data.observed.on_bound.mean() > 0.05:
        return False
    surprises = trial.solutions["response"].examined.surprises
    return bool(np.abs(surprises).max() > 0.4 + sqrt(2 * log(len(surprises))))
