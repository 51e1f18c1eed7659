"""Finds a column that was computed from others, to within the digits that the cells show."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpengine.tables.ambiguities.evidence import Array, Variable

Formula = Callable[..., Array]

MOST_ROWS = 300
MOST_PAIRED = 30
FEWEST_SPARE_ROWS = 4
UNEXPLAINED = 0.004
"""Of the variance. Coarse rounding excuses no more than this."""
MOST_SLIPS = 0.1
"""The share of rows that may miss by more than rounding."""

OF_ONE: dict[str, Formula] = {
    "a multiple": lambda a: a,
    "the log": np.log,
    "the reciprocal": np.reciprocal,
    "the root": np.sqrt,
    "the square": np.square,
}
OF_TWO: dict[str, Formula] = {
    "the share": lambda a, b: a / (a + b),
    "the ratio": np.divide,
    "the product": np.multiply,
    "the sum": np.add,
    "the difference": np.subtract,
}
SYMMETRIC = ("the share", "the product", "the sum", "the difference")


class Fit(NamedTuple):
    """result = intercept + slope × formula(columns)"""

    formula: str
    columns: tuple[str, ...]
    slope: float
    through_zero: bool


def from_one(
    result: Variable, columns: Mapping[str, Variable], within: Sequence[Variable] = ()
) -> Iterator[Fit]:
    """A formula that gives the result from one column, if there is one.

    The line may differ between the levels of a column `within`, as each plate's control does.
    """
    for name, column in columns.items():
        for formula, function in OF_ONE.items():
            if found := _fit(result, function, [column]):
                yield Fit(formula, (name,), *found)
                break
        else:
            if _fit(column, np.log, [result]):
                yield Fit("the exponential", (name,), 1.0, False)
            elif any(_fit(result, OF_ONE["a multiple"], [column], each) for each in within):
                yield Fit("a multiple", (name,), 1.0, False)


def from_several(result: Variable, columns: Mapping[str, Variable]) -> Iterator[Fit]:
    names = list(columns)[-MOST_PAIRED:]
    rows = _rows(result, *columns.values())
    if len(rows) < FEWEST_SPARE_ROWS + 2 or len(names) < 2:
        return
    y, x = result.values[rows], np.array([columns[name].values[rows] for name in names])
    for formula, function in OF_TWO.items():
        order = combinations if formula in SYMMETRIC else permutations
        pairs = np.array(list(order(range(len(names)), 2)))
        with np.errstate(all="ignore"):
            close = _unexplained(y, function(x[pairs[:, 0]], x[pairs[:, 1]])) < UNEXPLAINED
        for pair in pairs[close].tolist():
            own = tuple(names[k] for k in pair)
            if found := _fit(result, function, [columns[name] for name in own]):
                yield Fit(formula, own, *found)
    if len(rows) >= len(names) + 1 + FEWEST_SPARE_ROWS:
        weights = np.linalg.lstsq((x - x.mean(axis=1)[:, None]).T, y - y.mean())[0]
        largest = weights[np.argmax(np.abs(weights) * x.std(axis=1))]
        own = tuple(
            n for n, w in zip(names, weights, strict=True) if abs(w - largest) < 0.2 * abs(largest)
        )
        parts = [columns[name] for name in own]
        if len(own) > 2 and (found := _fit(result, lambda *each: np.sum(each, axis=0), parts)):
            yield Fit("the sum", own, *found)


def _rows(*columns: Variable) -> NDArray[np.intp]:
    rows = np.arange(0, len(columns[0].values), len(columns[0].values) // MOST_ROWS + 1)
    return rows[~np.isnan([column.values[rows] for column in columns]).any(axis=0)]


def _unexplained(y: Array, each: Array) -> Array:
    """1 − r² of y on each row of `each`, where that is finite."""
    finite = np.isfinite(each)
    count = finite.sum(axis=1, keepdims=True)
    a, b = (np.where(finite, v, 0) for v in (each, y))
    a, b = (np.where(finite, v - v.sum(axis=1, keepdims=True) / count, 0) for v in (a, b))
    return 1 - (a * b).sum(axis=1) ** 2 / ((a * a).sum(axis=1) * (b * b).sum(axis=1))


@np.errstate(all="ignore")
def _fit(
    result: Variable, function: Formula, columns: Sequence[Variable], within: Variable | None = None
) -> tuple[float, bool] | None:
    """The slope, and whether the line passes through zero, if every row lies on one."""
    rows = _rows(result, *columns)
    count = len(rows)
    # A control's dose of 0 has no log.
    rows = rows[np.isfinite(function(*(column.values[rows] for column in columns)))]
    y, cells = result.values[rows], [column.values[rows] for column in columns]
    x = function(*cells)
    if len(rows) < max(FEWEST_SPARE_ROWS + 2, count / 2):
        return None
    levels = np.zeros(len(rows), np.intp)
    if within is not None:
        levels = np.unique(within.values[rows], return_inverse=True)[1]
    sizes = np.bincount(levels)
    dx, dy = (v - (np.bincount(levels, v) / sizes)[levels] for v in (x, y))
    slope = np.nan_to_num(np.bincount(levels, dx * dy) / np.bincount(levels, dx * dx))[levels]
    miss = dy - slope * dx
    if len(rows) - 2 * len(sizes) < FEWEST_SPARE_ROWS * min(len(sizes), 2):
        return None
    if not miss @ miss < UNEXPLAINED * (dy @ dy):
        return None
    slack = _rounding(result, y)
    for k, column in enumerate(columns):
        nudged = [*cells[:k], cells[k] + _rounding(column, cells[k]), *cells[k + 1 :]]
        slack = slack + np.abs(slope * (function(*nudged) - x))
    # The line was itself fitted to rounded numbers.
    slack = 1.2 * slack + 0.5 * np.median(slack)
    if (np.abs(miss) > slack).mean() > MOST_SLIPS:
        return None
    return float(slope[0]), bool(abs(y.mean() - slope[0] * x.mean()) <= 2 * slack.max())


def _rounding(column: Variable, cells: Array) -> Array:
    """Each cell's largest rounding error: half its last digit, or that of six figures."""
    step = 0.0 if column.is_whole and column.looks_set else column.step
    return np.maximum(step / 2, 5e-6 * np.abs(cells))
