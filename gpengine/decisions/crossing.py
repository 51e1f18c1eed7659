"""Where drawn curves first cross a value."""

from typing import NamedTuple

import numpy as np

from gpengine.decisions.scales import WarpedRange
from gpengine.numerics import Array

EVEN_STEPS = 96
LINEAR_STEPS = 24
MOST_KNOTS = 32
FEW_CROSSINGS = 0.1  # of the curves; with fewer, their trend says more of which way they go


class Crossing(NamedTuple):
    quantiles: Array
    """Infinite where one lies beyond that end of the grid, if anywhere."""
    p_reached: float
    side: float
    """1 if most of the curves that never cross stay above the value, and −1 if below."""
    beyond: float
    """1 if most of those would cross past the grid's end, and −1 if before its start."""


def grid_over(tested: Array) -> Array:
    """A grid over the tested range, fine both on the doses' own spacing and on an even one."""
    low, high = float(tested.min()), float(tested.max())
    even = WarpedRange.over(low, high, tested).value(np.linspace(0, 1, EVEN_STEPS + 1))
    knots = np.quantile(np.unique(tested), np.linspace(0, 1, MOST_KNOTS), method="nearest")
    return np.unique(np.concatenate([even, np.linspace(low, high, LINEAR_STEPS + 1), knots]))


def first_dose(tested: Array) -> float:
    """The lowest value, or the next one where a dilution series has a control at 0."""
    values = np.unique(tested)
    steps = np.diff(values[1:])
    is_series = len(steps) > 1 and steps[-1] > 2 * steps[0]
    return float(values[1 if is_series and values[0] == 0 else 0])


def first_crossing(grid: Array, gaps: Array, levels: Array, dosed_from: float) -> Crossing:
    """Where curves first change sign. `gaps` has each one's height above the value, as a row.

    A curve that never crosses still counts in the quantiles, as beyond the grid. Leaving it out
    would give a narrow interval just where the answer is least known.

    On a log scale a control lies far below `dosed_from`, and draws wander in between. So a crossing
    there counts only if it lasts until that dose.
    """
    sides = np.sign(gaps[:, 0])
    past = gaps * sides[:, None] <= 0
    dosed = int(np.searchsorted(grid, dosed_from))
    past[:, 1:dosed] &= past[:, [dosed]]
    reached, after = past.any(axis=1), past.argmax(axis=1)
    before, curves = np.maximum(after - 1, 0), np.arange(len(gaps))
    left, right = gaps[curves, before], gaps[curves, after]
    share = np.clip(left / np.where(left == right, 1, left - right), 0, 1)
    where = np.minimum(grid[before] + share * (grid[after] - grid[before]), grid[after])
    # One that starts on the side where the others end has crossed before the grid begins.
    starts = sides[reached] if reached.mean() > FEW_CROSSINGS else gaps[:, 0] - gaps[:, -1]
    is_early = sides * starts.sum() < 0
    where = np.where(reached, where, np.where(is_early, -np.inf, np.inf))
    quantiles = np.quantile(where, levels, method="inverted_cdf")
    if reached.mean() < 0.5:  # misses on both sides would leave the few crossings in the middle
        quantiles[levels == 0.5] = np.inf
    side, beyond = np.sign([sides[~reached].sum(), np.sign(where[~reached]).sum()]).tolist()
    return Crossing(quantiles, float(reached.mean()), side, beyond)
