"""Quick statistics about columns: whether one was set or measured, and what explains what."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc

from gpengine.tables.schema import Role
from gpengine.tables.values.column import Column

Array = NDArray[np.float64]

MOST_ROWS = 1_000
"""A larger table is judged on a sample. What is clear in a table is clear in this many rows."""
MOST_TERMS = 150
MOST_SETTINGS = 12
LEAST_EXPLAINED = 0.05
"""Of the target's variance. Less, like most plates' edge effects, can pass for noise."""
FEW_VALUES = 6
"""A numeric column with at most this many values gets a term for each."""


@dataclass(frozen=True, eq=False)
class Variable:
    """A column's numbers, NaN where it has none, or the codes of its labels."""

    values: Array
    role: Role = "numeric"

    @classmethod
    def of(cls, column: Column, role: Role) -> "Variable":
        if role == "numeric":
            return cls(column.numbers.values)
        return cls(column.labels.codes.astype(np.float64), role)

    def at(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> "Variable":
        return Variable(self.values[rows], self.role)

    @property
    def is_numeric(self) -> bool:
        return self.role == "numeric"

    @cached_property
    def known(self) -> Array:
        return self.values[~np.isnan(self.values)]

    @cached_property
    def distinct(self) -> Array:
        return np.unique(self.known)

    @property
    def varies(self) -> bool:
        return len(self.distinct) > 1

    @property
    def is_whole(self) -> bool:
        return not (self.distinct % 1).any()

    @cached_property
    def step(self) -> float:
        """The last decimal place that the numbers are written to, and 1 for whole ones."""
        return last_place(self.distinct[:: len(self.distinct) // MOST_ROWS + 1])

    @cached_property
    def looks_set(self) -> bool:
        """Whether someone chose the values: they repeat, are round, or are evenly spaced."""
        if not self.is_numeric or len(self.distinct) <= 2:
            return True
        counts = np.unique(self.known, return_counts=True)[1]
        # Results pile up on a bound, so the commonest value's repeats say nothing.
        repeats = 2 * (len(counts) - 1) <= counts.sum() - counts.max()
        # A coarse measurement repeats too, but has many values, some much rarer than others.
        is_even = 3 * np.quantile(counts, 0.1) > np.quantile(counts, 0.9)
        if repeats and (len(counts) <= MOST_SETTINGS or is_even):
            return True
        sizes = np.abs(self.distinct[self.distinct != 0])
        if evenly_spaced(self.distinct) or evenly_spaced(np.log(sizes)):
            return True
        leading = sizes / 10 ** np.floor(np.log10(sizes))
        return bool(np.isclose(2 * leading, np.rint(2 * leading)).mean() >= 0.9)

    @cached_property
    def sample(self) -> Array:
        if len(self.values) <= MOST_ROWS:
            return self.values
        rows = np.random.default_rng(0).choice(len(self.values), MOST_ROWS, replace=False)
        return self.values[np.sort(rows)]

    @cached_property
    def codes(self) -> NDArray[np.intp]:
        """A code for each distinct value in the sample of rows. Blanks share one."""
        return np.unique(self.sample, return_inverse=True)[1]

    @cached_property
    def ranks(self) -> Array:
        """The ranks in the sample of rows, from −1 to 1. Ties share their mean rank."""
        counts = np.bincount(self.codes)
        return ((2 * np.cumsum(counts) - counts) / len(self.codes) - 1)[self.codes]

    @property
    def is_discrete(self) -> bool:
        levels = len(self.distinct)
        return not self.is_numeric or (levels <= FEW_VALUES and 2 * levels <= len(self.values))

    def terms(self, degree: int) -> Array:
        """An indicator for each level, or powers of the rank."""
        if not self.is_numeric or (self.is_discrete and degree > 1):
            return _indicators(self.codes)
        return self.ranks[:, None] ** np.arange(1, degree + 1)


class Effect(NamedTuple):
    share: float
    """Of the variance that was left, adjusted for the number of terms."""
    chance: float
    """The F-test's p-value."""

    def beats(self, share: float, chance: float) -> bool:
        return self.share >= share and self.chance <= chance


def effect_on(result: Variable, of: Sequence[Variable], given: Sequence[Variable] = ()) -> Effect:
    """What some columns add to a regression of a result's ranks on the `given` ones."""
    left = Residuals(result, given)
    return left.effect_of(of)


class Residuals:
    """What a regression on some columns leaves of a result's ranks."""

    def __init__(self, result: Variable, given: Sequence[Variable]) -> None:
        rows = len(result.ranks)
        self._basis = _orthonormal(np.column_stack([np.ones(rows), _design(given, rows)]))
        self.values = self._left(result.ranks)
        self.freedom = rows - self._basis.shape[1]
        self.share = float(self.values @ self.values) / (float(result.ranks @ result.ranks) or 1)
        """Of the result's variance."""

    def effect_of(self, added: Sequence[Variable]) -> Effect:
        total = float(self.values @ self.values)
        if not added or total < 1e-12:
            return Effect(0.0, 1.0)
        basis = _orthonormal(self._left(_design(added, self.freedom + 1)))
        terms, spare = basis.shape[1], self.freedom - basis.shape[1]
        if terms < 1 or spare < 2:
            return Effect(0.0, 1.0)
        gained = float(np.sum((basis.T @ self.values) ** 2))
        noise = max(total - gained, 1e-12) / spare
        chance = float(fdtrc(terms, spare, gained / terms / noise))
        return Effect(1 - noise / (total / self.freedom), chance)

    def are_explained_by(self, column: Variable) -> bool:
        """Whether a column clearly explains these residuals.

        A row's number can stand in for the inputs' interactions, so more is asked of it.
        """
        effect = self.effect_of([column])
        is_clear = effect.beats(0.5 if column.is_numeric else 0.25, 1e-4)
        return is_clear and effect.share * self.share >= LEAST_EXPLAINED

    def _left(self, values: Array) -> Array:
        return values - self._basis @ (self._basis.T @ values)


def _design(variables: Sequence[Variable], rows: int) -> Array:
    """A regression's design matrix: a curve for each column, and a term for each replicate set."""
    if not variables:
        return np.empty((min(rows, MOST_ROWS), 0))
    parts = [variable.terms(3) for variable in variables]
    if 2 * sum(part.shape[1] - 1 for part in parts) > min(rows, 2 * MOST_TERMS):
        parts = [variable.terms(1) for variable in variables]
    settings = [v for v in variables if v.role != "group" and v.looks_set]
    if settings:
        cells = _combinations(settings)
        if cells.max() < min(rows // 2, MOST_TERMS):
            parts.append(_indicators(cells))
    return np.hstack(parts)[:, : 3 * MOST_TERMS]


def _orthonormal(columns: Array) -> Array:
    if not columns.shape[1]:
        return columns
    sizes, vectors = np.linalg.eigh(columns.T @ columns)
    kept = sizes > 1e-9 * len(columns)
    return columns @ (vectors[:, kept] / np.sqrt(sizes[kept]))


def correlation(a: Variable, b: Variable) -> float:
    """Spearman's rank correlation."""
    size = float(np.linalg.norm(a.ranks) * np.linalg.norm(b.ranks))
    return float(a.ranks @ b.ranks) / size if size else 0.0


def is_balanced(columns: Sequence[Variable]) -> bool:
    """Whether nearly every combination of their values was run, and about equally often."""
    rows, sizes = len(columns[0].values), [len(column.distinct) for column in columns]
    if 0.9 * prod(sizes) > rows or 2 * max(sizes) > rows:
        return False
    codes = [np.searchsorted(column.distinct, column.values) for column in columns]
    counts = np.unique(np.ravel_multi_index(codes, sizes, mode="clip"), return_counts=True)[1]
    return bool(len(counts) >= 0.9 * prod(sizes) and np.ptp(counts) <= max(1, counts.max() // 3))


def _combinations(variables: Sequence[Variable]) -> NDArray[np.intp]:
    """A code for each combination of values in the sample."""
    codes = variables[0].codes
    for variable in variables[1:]:
        codes = np.unique(codes * MOST_ROWS + variable.codes, return_inverse=True)[1]
    return codes


def _indicators(codes: NDArray[np.intp]) -> Array:
    """An indicator column for each of the commonest codes."""
    commonest = np.argsort(-np.bincount(codes), kind="stable")[:MOST_TERMS]
    return (codes[:, None] == commonest).astype(np.float64)


def evenly_spaced(values: Array) -> bool:
    gaps = np.diff(np.sort(values))
    return len(gaps) > 1 and bool(np.ptp(gaps) <= 0.1 * gaps.mean())


def last_place(values: Array) -> float:
    for decimals in range(13):
        if (np.abs(values - values.round(decimals)) <= 1e-12 * np.abs(values)).all():
            return 10.0**-decimals
    return 0.0
