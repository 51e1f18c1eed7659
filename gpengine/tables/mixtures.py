"""Finds the columns that sum to a constant in every run, as the parts of a blend do."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from gpengine.numerics import Array, Indices

ROUNDING = 0.011  # of the total: parts that are each rounded may sum to 99 or 101
STEADIER = 0.15  # a sum's spread, over that of its steadiest part
FEWEST_RUNS, MOST_SEARCHED = 4, 2_000


class Blend(NamedTuple):
    parts: Indices
    total: float

    def misses(self, x: Array) -> dict[int, float]:
        """The rows whose parts have another total, each with that total."""
        totals = x[:, self.parts].sum(axis=1)
        rows = np.flatnonzero(np.abs(totals - self.total) > 2 * ROUNDING * self.total)
        return dict(zip(rows.tolist(), totals[rows].tolist(), strict=True))


def blends_among(columns: Indices, x: Array) -> list[Blend]:
    """The blends whose parts are some of these columns of the rows."""
    if len(columns) < 2:
        return []
    runs = np.unique(x[:, columns], axis=0)
    some = runs[:: -(-len(runs) // MOST_SEARCHED)]
    return [Blend(columns[own], total) for own, total in constant_sums(some)]


def constant_sums(x: Array) -> Iterator[tuple[Indices, float]]:
    """Disjoint sets of the columns, each with its total. `x` has the distinct runs."""
    left = np.flatnonzero((x.min(axis=0) >= 0) & (np.ptp(x, axis=0) > 0))
    while len(left) > 1 and len(x) >= FEWEST_RUNS:
        found = next((own for own in _guesses(x[:, left]) if _is_constant(x[:, left[own]])), None)
        if found is None:
            return
        totals = x[:, left[found]].sum(axis=1)
        yield (
            left[found],
            float(f"{np.median(totals):.{2 if np.ptp(totals) > 1e-9 * totals[0] else 9}g}"),
        )
        left = np.delete(left, found)


def _guesses(x: Array) -> Iterator[Indices]:
    """Neighbouring columns, which few runs can show, and then those that regression picks."""
    running = np.pad(x.cumsum(axis=1), ((0, 0), (1, 0)))
    for size in range(2, x.shape[1] + 1):
        totals = running[:, size:] - running[:, :-size]
        for start in np.flatnonzero(np.ptp(totals, axis=0) <= 2 * ROUNDING * totals.mean(axis=0)):
            yield np.arange(start, start + size)
    sizes = x.max(axis=0)
    weights = nnls(x / sizes, np.ones(len(x)))[0] / sizes
    for each in np.unique(weights[weights > 0]):
        yield np.flatnonzero(np.abs(weights / each - 1) < 0.1)


def _is_constant(parts: Array) -> bool:
    totals = parts.sum(axis=1)
    is_near = np.abs(totals - np.median(totals)).max() <= ROUNDING * np.median(totals)
    return bool(
        parts.shape[1] > 1 and is_near and totals.std() <= STEADIER * parts.std(axis=0).min()
    )
