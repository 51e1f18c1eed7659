"""A table's results, one to a measurement: replicates stacked, with any limits and errors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import Notice
from gpengine.tables.cells import quote
from gpengine.tables.infer import headers
from gpengine.tables.infer.targets import read_target
from gpengine.tables.problems import Problems, Wording
from gpengine.tables.table import Form, Table, match_columns
from gpengine.tables.values.column import Column
from gpengine.tables.values.labels import read_label
from gpengine.tables.values.measurements import is_to_come, with_unit
from gpengine.tables.values.numerals import Numbers, Status
from gpengine.tables.values.units import conversion
from gpengine.tables.values.written_units import bracketed_unit, converts

Array = NDArray[np.float64]


class ResultColumns(NamedTuple):
    """Where a table keeps its results."""

    target: str
    replicates: Sequence[str] = ()
    standard_error: str | None = None

    @property
    def measured(self) -> Sequence[str]:
        return self.replicates or [self.target]


@dataclass(frozen=True)
class Measurements:
    """The filled cells of the result columns, row by row."""

    source: Table
    columns: ResultColumns

    @cached_property
    def _places(self) -> tuple[NDArray[np.intp], ...]:
        if not self.columns.replicates:
            return np.arange(len(self.source)), np.zeros(len(self.source), np.intp)
        return np.nonzero(are_filled(self.source, self.columns.replicates))

    @property
    def of_row(self) -> NDArray[np.intp]:
        """Each measurement's index among the table's rows."""
        return self._places[0]

    @cached_property
    def table(self) -> Table:
        """A row for each measurement, with that in the target's column."""
        source, (target, replicates, _) = self.source, self.columns
        if not replicates:
            return source
        units = [source.forms.get(name, Form()).unit or bracketed_unit(name) for name in replicates]
        each, form = [source.columns[name] for name in replicates], source.forms[replicates[0]]
        if len(set(units) - {None}) > 1:  # each cell must then carry its column's
            each = [
                [with_unit(c, unit) for c in own] for own, unit in zip(each, units, strict=True)
            ]
            form = form._replace(unit=source.forms[target].unit or next(filter(None, units)))
        cells = [each[k][row] for row, k in zip(*(p.tolist() for p in self._places), strict=True)]
        long = source.take(self.of_row)
        forms = {**source.forms, target: form}
        return replace(long, columns={**long.columns, target: cells}, forms=forms)

    @cached_property
    def numbers(self) -> Numbers:
        return read_target(self.table, self.columns.target)

    def located(self, problems: Problems) -> Problems:
        """A collector for the measurements' problems, which gives each to its own cell."""
        return _InCells(problems, self) if self.columns.replicates else problems

    def errors(self, problems: Problems) -> Array | None:
        """Each measurement's stated error, in the unit of `numbers`, or None if there are none."""
        errors, name = self.numbers.errors, self.columns.standard_error
        if name is not None:
            stated = Column(self.table, name).numbers
            problems.flag_non_numbers(name, stated)
            problems.flag(
                stated.values < 0,
                "out_of_range",
                name,
                lambda cell: f"{quote(name)} holds errors, so it can't be {quote(cell)}.",
                min=0.0,
            )
            errors = np.where(np.isnan(stated.values), np.nan if errors is None else errors, 0)
            errors += np.nan_to_num(stated.values) * self._factor(name, stated, problems)
        return errors if errors is not None and (errors > 0).any() else None

    def _factor(self, name: str, stated: Numbers, problems: Problems) -> Array | float:
        """From the errors' column to the unit of the results. A bare one is in its result's."""
        forms, target, results = self.table.forms, self.columns.target, self.numbers
        wanted = results.unit or forms.get(target, Form()).unit or bracketed_unit(target)
        if stated.percent.any():
            are_shares = results.percent.any() or wanted == "%" or headers.names_a_share(target)
            are_shares &= bool(np.nanmax(results.values, initial=0) > 1)
            return np.where(stated.percent & (not are_shares), np.abs(results.values) / 100, 1)
        given = stated.unit or forms.get(name, Form()).unit or bracketed_unit(name)
        if given is None or wanted is None:
            return results.factors
        if converts(given, wanted):
            return conversion(given, wanted)[0]
        message = f"{quote(name)} is in {given}, but errors must be in the target's unit, {wanted}."
        problems.add(Notice("incompatible_units", message, column=name))
        return 1.0


def are_filled(table: Table, columns: Sequence[str]) -> NDArray[np.bool_]:
    """By row and column, the cells that hold a result or a slip, and are no blank."""
    return np.column_stack([read_target(table, name).status != Status.BLANK for name in columns])


def are_untried(table: Table, results: Sequence[str]) -> NDArray[np.bool_]:
    """The rows whose results are all empty or still to come. `NA` is a result that was lost."""
    where = np.ones(len(table), np.bool_)
    for name in results:
        cells = table.columns[name]
        where &= Column(table, name).numbers.status == Status.BLANK
        for k in np.flatnonzero(where).tolist():
            where[k] = read_label(cells[k]) == "" or is_to_come(cells[k])
    return where


def with_means(table: Table, target: str, replicates: Sequence[str]) -> Table:
    """The table with each row's mean as its target, for the checks that want one result a row."""
    name = match_columns([target], table.columns).get(target, target)
    if not replicates or name in replicates:
        return table
    each = Measurements(table, ResultColumns(name, replicates))
    known = ~np.isnan(each.numbers.values)
    rows, values = each.of_row[known], each.numbers.values[known]
    counts = np.bincount(rows, minlength=len(table))
    means = np.bincount(rows, values, len(table)) / np.where(counts, counts, np.nan)
    return replace(table, columns={**table.columns, name: means}, means=name)


class _InCells(Problems):
    """Passes each problem of a stacked table on, as one of the cell that it came from."""

    def __init__(self, whole: Problems, measurements: Measurements) -> None:
        self._whole, self._measurements = whole, measurements

    def add(self, notice: Notice) -> None:
        self._whole.add(notice)

    def flag(
        self, where: NDArray[np.bool_], code: str, column: str, wording: Wording, **bounds: float
    ) -> None:
        each = self._measurements
        rows, places = each._places
        is_target = column == each.columns.target
        for k, name in enumerate(each.columns.replicates if is_target else [column]):
            own = rows[where & (places == k)] if is_target else rows[where]
            self._whole.flag(
                np.isin(np.arange(len(each.source)), own), code, name, wording, **bounds
            )
