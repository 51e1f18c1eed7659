"""Where drawn curves first cross a value."""

from typing import NamedTuple

import numpy as np

from gpengine.decisions.scales import Scale
from gpengine.numerics import Array

DRAWS = 2_000
EVEN_STEPS = 96
LINEAR_STEPS = 24
MOST_KNOTS = 32


class Crossing(NamedTuple):
    quantiles: Array
    """Infinite where one lies beyond that end of the grid, if anywhere."""
    p_reached: float


def grid_over(tested: Array) -> Array:
    """Fine on the scale that the values were chosen on, and never coarse on their own."""
    low, high = float(tested.min()), float(tested.max())
    even = Scale.over(low, high, tested).value(np.linspace(0, 1, EVEN_STEPS + 1))
    knots = np.quantile(np.unique(tested), np.linspace(0, 1, MOST_KNOTS), method="nearest")
    return np.unique(np.concatenate([even, np.linspace(low, high, LINEAR_STEPS + 1), knots]))


def first_crossing(grid: Array, gaps: Array, levels: Array) -> Crossing:
    """`gaps` has a row for each curve: its height above the value, along the grid.

    A curve that never crosses still counts in the quantiles, as beyond the grid. Leaving it out
    would give a narrow interval just where the answer is least known.
    """
    sides = np.sign(gaps[:, 0])
    past = gaps * sides[:, None] <= 0
    reached, after = past.any(axis=1), past.argmax(axis=1)
    before, curves = np.maximum(after - 1, 0), np.arange(len(gaps))
    left, right = gaps[curves, before], gaps[curves, after]
    share = np.clip(left / np.where(left == right, 1, left - right), 0, 1)
    where = np.minimum(grid[before] + share * (grid[after] - grid[before]), grid[after])
    # One that starts on the side where the others end has crossed before the grid begins.
    is_early = sides * sides[reached].sum() < 0
    where = np.where(reached, where, np.where(is_early, -np.inf, np.inf))
    return Crossing(np.quantile(where, levels, method="inverted_cdf"), float(reached.mean()))
