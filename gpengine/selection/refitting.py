"""A small batch of ordinary rows doesn't change which models suit a table, so it gets no search."""

import numpy as np

from gpengine.errors import FitError
from gpengine.fitting.candidate import Candidate
from gpengine.selection.leaderboard import Leaderboard
from gpengine.selection.space import Space

FEWEST_ROWS = 100  # with fewer, a search is quick, and a few rows can change its result
MOST_CHANGE = 0.25  # of the rows, since the last search
ODD_ROW, ODD_BATCH = 4.0, 2.0  # held-out standard deviations: of any new row, and their RMS


def is_routine(space: Space) -> bool:
    """Whether the parent's recipes are still those that the request and the table allow."""
    start, rows = space.usable_start, len(space.data.x)
    if start is None or start.searched_at is None or not FEWEST_ROWS <= start.rows < rows:
        return False
    first = space.first_recipe()
    scales = [{**each, "likelihood": None, "noise": None} for each in space.likelihoods]
    return rows <= (1 + MOST_CHANGE) * start.searched_at and all(
        (recipe.drifts, recipe.drifting) == (first.drifts, first.drifting)
        and {**recipe.model_dump(include=set(scales[0])), "likelihood": None, "noise": None}
        in scales
        and not recipe.traits.lacks(space.data.observed)
        and len(recipe.parts(space.data)) == len(values)
        for recipe, values, _ in start.members
    )


def refitted(space: Space, board: Leaderboard) -> dict[Candidate, float] | None:
    """The parent's members with their weights, fitted again. None if the new rows surprise them."""
    assert space.start is not None
    weights = {}
    for recipe, values, weight in space.start.members:
        try:
            weights[candidate := board.fit(recipe, values)] = weight
        except FitError:
            return None
        if len(weights) == 1 and _is_surprised(candidate, space.dataset.added):
            return None
    return weights


def _is_surprised(candidate: Candidate, added: int) -> bool:
    own = candidate.recipe.parts(candidate.data)["response"].rows
    new = candidate.optima["response"].summary.residuals[own >= len(candidate.data.x) - added]
    return bool(len(new) and (np.abs(new).max() > ODD_ROW or np.mean(new**2) > ODD_BATCH**2))
