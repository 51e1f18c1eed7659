"""Richer noise models worth trying on a recipe that was fitted with constant noise."""

from collections.abc import Iterator
from math import log, sqrt

import numpy as np

from gpengine.fitting.candidate import Candidate
from gpengine.gp.recipe import Recipe
from gpengine.selection.space import Space

FEWEST_FOR_VARYING = 20  # rows; fewer can't show a change in their scatter
# Up to this many rows on a bound, or this share, may be outliers. More are a peak of their own.
FEW_TIES, FEW_TIES_SHARE = 2, 0.05
OUTLIER_MARGIN = 0.4  # standard deviations past √(2 log n), which n normal residuals seldom reach


def richer_noises(space: Space, candidate: Candidate) -> Iterator[Recipe]:
    """The candidate's recipe with each kind of varying noise, and with heavy tails."""
    asked, recipe, data = space.options.noise, candidate.recipe, candidate.data
    is_open = asked == "auto" and recipe.noise == "constant" and not space.is_constant
    is_open &= not recipe.traits.robust_form_of or space.options.likelihood == recipe.likelihood
    if asked == "varying" or (is_open and len(data.x) >= FEWEST_FOR_VARYING):
        yield recipe.but(noise="varying", noise_follows=("response",))
        if data.varying:
            yield recipe.but(noise="varying", noise_follows=("inputs",))
        if data.labelled:
            yield recipe.but(noise="varying", noise_follows=("labels",))
        if data.varying and data.labelled:
            yield recipe.but(noise="varying", noise_follows=("response", "inputs", "labels"))
    if robust := robust_alternative(space, candidate):
        yield robust


def robust_alternative(space: Space, candidate: Candidate) -> Recipe | None:
    """The recipe's heavy-tailed form, if the request allows it and some row is far out."""
    options, on_bound = space.options, candidate.data.observed.on_bound
    is_open = options.likelihood == "auto" and options.noise in ("auto", "constant")
    is_open &= options.fit_method != "cv" and not space.fixes_scale
    is_tied = on_bound.sum() > max(FEW_TIES, FEW_TIES_SHARE * len(on_bound))
    residuals = candidate.optima["response"].summary.residuals
    has_outlier = np.abs(residuals).max() > OUTLIER_MARGIN + sqrt(2 * log(len(residuals)))
    return candidate.recipe.robust_form() if is_open and has_outlier and not is_tied else None
