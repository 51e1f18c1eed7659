"""Rows far past a limit look the same whether the response goes on or levels off there."""

import numpy as np

from gpengine.fitting.candidate import Candidate
from gpengine.selection.leaderboard import Leaderboard
from gpengine.selection.space import Space
from gpengine.selection.weighting import Weights

WEIGHT = 0.06  # enough to show in a 95% interval, and too little to move a median far
# In standard deviations of the noise: how far past its limit a plateau lies, so that few results
# would come back over it, and how far the best model must go for a plateau to differ from it.
DEPTH, FAR = 2.0, 4.0


def with_plateau(weights: Weights, space: Space, board: Leaderboard) -> Weights:
    """The members, and one more that levels off just past the limits if they go far beyond."""
    best = next(iter(weights))
    if (sd := _noise_if_far(best)) is None or space.options.kernel != "auto":
        return weights
    scale = best.recipe.model_dump(include={"output_transform", "squeeze", "input_transforms"})
    recipe = space.first_recipe().but(**scale, plateau=DEPTH * sd)
    for found in board.fit_variants([(recipe, best)]):
        weights = {each: weight * (1 - WEIGHT) for each, weight in weights.items()} | {
            found: WEIGHT
        }
    return dict(sorted(weights.items(), key=lambda each: -each[1]))


def _noise_if_far(candidate: Candidate) -> float | None:
    """The standardised noise's sd, if some censored row is forecast far past its limit."""
    if (sides := candidate.data.observed.sides) is None:
        return None
    optimum = candidate.optima["response"]
    sd = float(np.sqrt(np.median(optimum.gp.row_noise(optimum.theta)[0])))
    depths = sides * (optimum.summary.without_row.mean - optimum.gp.likelihood.values)
    return sd if depths.max() > FAR * sd else None
