"""How a table's rows fall into curves and series, and which levels share an effect.

A *curve* is a combination of the factors, such as a drug in a cell line. A *series* is a curve in
one lab, run or plate.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpengine.curves.formula import FAR, Doses, waves_at
from gpengine.gp.training_data import TrainingData
from gpengine.inference.replicates import Replicates
from gpengine.numerics import Array, Indices, Mask

NEW, AVERAGED = -1, -2
LEAST_WIDTH = 1.0  # of a curve's log doses, for one that was tested at a single dose


@dataclass(frozen=True, eq=False)
class Term:
    """Some label columns, with an effect for each combination of their levels."""

    columns: tuple[int, ...]
    keys: Array
    """The combinations in the table."""
    of_series: Indices

    @classmethod
    def over(cls, columns: tuple[int, ...], series: Array) -> "Term":
        found = distinct(series, columns)
        return cls(columns, found.conditions[:, list(columns)], found.of_row)

    def __len__(self) -> int:
        return len(self.keys)

    def levels(self, x: Array) -> Indices:
        """Each row's combination, or NEW, or AVERAGED."""
        keys = x[:, list(self.columns)]
        found = np.array([self._places.get(key, NEW) for key in map(tuple, keys.tolist())], np.intp)
        return np.where((keys < 0).any(axis=1), AVERAGED, found)

    def within(self, outer: "Term") -> Indices | None:
        """The outer term's level for each of this one's, if each has only one."""
        found = np.empty(len(self), np.intp)
        found[self.of_series] = outer.of_series
        return found if (found[self.of_series] == outer.of_series).all() else None

    @cached_property
    def _places(self) -> dict[tuple[float, ...], int]:
        return {key: k for k, key in enumerate(map(tuple, self.keys.tolist()))}


def distinct(x: Array, columns: tuple[int, ...]) -> Replicates:
    """The rows that differ in these columns, with 0 in the others."""
    return Replicates.find(x * np.isin(np.arange(x.shape[1]), columns))


class Layout:
    """The curves of a table with one dose."""

    def __init__(self, data: TrainingData) -> None:
        assert data.dosing is not None
        self.data, self.dosing = data, data.dosing
        self.direction = data.monotone[1] if data.monotone else 0
        self.treatments = set(self.dosing.at_vehicle) - {self.dosing.dose}
        self.labels = tuple(data.labelled.values())
        self.factors = tuple(k for k in self.labels if k not in data.groups.values())
        self.series = distinct(data.x, self.labels)
        self.is_dosed = self.dosing.is_dosed(data.x)
        self.root = Term.over((), self.series.conditions)
        self.terms = [self.root, *(Term.over((k,), self.series.conditions) for k in self.labels)]
        self.curves = self._term(self.factors)
        self.finest = self._term(self.labels, self.is_dosed)
        if self.treatments:
            self._term(tuple(k for k in self.labels if k not in self.treatments))

    @cached_property
    def width(self) -> float:
        """The usual range of a series' log doses."""
        low, high = self._ranges(self.series.of_row, len(self.series))
        widths = (high - low)[high > low]
        return max(float(np.median(widths if len(widths) else np.ptp(self._logs))), LEAST_WIDTH)

    def centres(self, series: Array) -> Array:
        """The middle of the log doses of each one's curve, as a column."""
        return self._curve_ranges[:, self._curves_of(series)].mean(axis=0)[:, None]

    def doses(self, x: Array) -> tuple[Array, Doses]:
        """The series among these rows, and the rows as doses along them."""
        series, dosing = distinct(x, self.labels), self.dosing
        logs = np.log(np.maximum(x[:, dosing.dose], 1e-300))
        logs = np.where(dosing.is_dosed(x), logs, np.where(dosing.is_reference(x), FAR, -FAR))
        low, high = self._curve_ranges[:, self._curves_of(series.conditions)[series.of_row]]
        positions = (logs - low) / np.maximum(high - low, LEAST_WIDTH)
        waves = waves_at(np.where(logs == FAR, -FAR, positions))
        forced = self.direction * ~dosing.is_reference(series.conditions)
        return series.conditions, Doses(series.of_row, logs[:, None], waves, forced[:, None])

    def some_curves(self, conditions: int) -> Indices:
        """The rows of about so many conditions: whole curves chosen at random, and the controls."""
        data, rng = self.data, np.random.default_rng(0)
        count = len(self.curves) * conditions // len(data.replicates)
        if count < 2:
            return data.some_sets(conditions, seed=0)
        is_chosen = rng.permutation(len(self.curves)) < count
        chosen = is_chosen[self.curves.of_series[self.series.of_row]]
        return np.flatnonzero(chosen | self.dosing.is_control(data.x))

    def name(self, term: Term) -> str:
        return ", ".join(self.data.features[k].column for k in term.columns)

    @cached_property
    def _logs(self) -> Array:
        return np.log(self.data.x[self.is_dosed, self.dosing.dose])

    @cached_property
    def _curve_ranges(self) -> Array:
        """The lowest and highest log dose of each curve, and last of the whole table."""
        ranges = self._ranges(self.curves.of_series[self.series.of_row], len(self.curves) + 1)
        return np.where(np.isinf(ranges), [[self._logs.min()], [self._logs.max()]], ranges)

    def _ranges(self, of_row: Indices, count: int) -> Array:
        low, high = np.full(count, np.inf), np.full(count, -np.inf)
        np.minimum.at(low, of_row[self.is_dosed], self._logs)
        np.maximum.at(high, of_row[self.is_dosed], self._logs)
        return np.array([low, high])

    def _curves_of(self, series: Array) -> Indices:
        return np.maximum(self.curves.levels(series), NEW)

    def _term(self, columns: tuple[int, ...], rows: Mask | slice = slice(None)) -> Term:
        """The term that splits the rows as these columns do. It is added if there is none."""
        term, own = Term.over(columns, self.series.conditions), self.series.of_row[rows]
        count = len(np.unique(term.of_series[own]))
        for known in self.terms:
            if set(known.columns) <= set(columns) and len(np.unique(known.of_series[own])) == count:
                return known
        self.terms.append(term)
        return term
