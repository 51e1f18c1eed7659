"""The ranges that a factor's levels were given on purpose, as each drug has its own doses."""

from typing import NamedTuple

import numpy as np
import scipy  # scipy.stats is slow to import, and loads on first use

from gpengine.decisions.scales import WarpedRange
from gpengine.inference.replicates import Replicates
from gpengine.numerics import Array, Mask

BY_CHANCE = 0.01  # how often a random design may be taken for a deliberate one
FEWEST_IN_SERIES = 3
FAR_WEAKER = 10  # a top dose this many times below another level's is no accident
MOST_UNEVEN = 2.6  # a series' longest step over its shortest; it allows 1, 5, 10, or one gap


class LevelRanges(NamedTuple):
    """One numeric column's scale, for each level of the label column `factor`."""

    factor: int
    scales: WarpedRange
    """Of arrays, by the level's code. The last is the whole range, for a new or average group."""

    def at(self, codes: Array) -> WarpedRange:
        return self.scales.rows(np.minimum(codes, np.size(self.scales.low) - 1).astype(np.intp))


def level_ranges(runs: Replicates, column: int, factor: int) -> LevelRanges | None:
    """Each level's own range of a column, or None if they merely sampled one shared range."""
    values, codes = runs.conditions[:, column], runs.conditions[:, factor]
    present = np.unique(codes).astype(np.intp)
    levels = [codes == code for code in present]
    ends = np.array([(values[own].min(), values[own].max()) for own in levels])
    whole = np.array([values.min(), values.max()])
    if (ends == whole).all():
        return None
    if not _are_series(runs, column, levels):
        are_own, rows = _fall_short(values, levels, ends), np.bincount(runs.of_row)
        is_repeated = np.array([rows[own].sum() > 1 for own in levels])
        are_own[:, 1] |= is_repeated & (whole[0] >= 0) & (FAR_WEAKER * ends[:, 1] <= whole[1])
        ends = np.where(are_own, ends, whole)
        if (ends == whole).all():
            return None
    ends, tested = np.vstack([ends, whole]), [*(values[own] for own in levels), values]
    scales = [WarpedRange.over(a, b, own) for (a, b), own in zip(ends, tested, strict=True)]
    offsets = np.array([scale.offset for scale in scales])
    places = np.full(present[-1] + 2, len(present))  # an untried level has the whole range
    places[present] = np.arange(len(present))
    return LevelRanges(factor, WarpedRange(ends[:, 0], ends[:, 1], offsets).rows(places))


def _are_series(runs: Replicates, column: int, levels: list[Mask]) -> bool:
    """Whether most levels were stepped along the column, with everything else held."""
    values, repeated = runs.conditions[:, column], np.bincount(runs.of_row) > 1
    rest = np.delete(runs.conditions, column, axis=1)
    _, curve, lengths = np.unique(rest, axis=0, return_inverse=True, return_counts=True)
    on_curve, verdicts = lengths[curve.ravel()] >= FEWEST_IN_SERIES, []
    for own in levels:
        steps = np.unique(values[own])
        if len(steps) > 1:  # a vehicle has only its one dose
            # The chance that so many random values would lie so close together.
            chance = len(steps) * (np.ptp(steps) / np.ptp(values)) ** (len(steps) - 1)
            is_planned = repeated[own].mean() > 0.5 or _is_regular(steps) or chance < BY_CHANCE
            verdicts.append(bool(is_planned and on_curve[own].mean() > 0.5))
    return 2 * sum(verdicts) > len(verdicts)


def _is_regular(values: Array) -> bool:
    """Whether the steps are about equal, or about equal ratios after any control at 0."""
    ways = np.diff(values), np.diff(np.log(values[values > 0]))
    return any(len(steps) > 1 and steps.max() <= MOST_UNEVEN * steps.min() for steps in ways)


def _fall_short(values: Array, levels: list[Mask], ends: Array) -> Mask:
    """For each level and end, whether its range is shorter than chance explains."""
    ordered, counts = np.sort(values), np.array([[own.sum()] for own in levels])
    within = np.column_stack(
        [
            len(values) - np.searchsorted(ordered, ends[:, 0]),
            np.searchsorted(ordered, ends[:, 1], side="right"),
        ]
    )
    return scipy.stats.hypergeom.pmf(counts, len(values), within, counts) < BY_CHANCE / ends.size
