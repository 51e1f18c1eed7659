"""Collects the problems of a table's cells, so that one error can list them all."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import MOST_PROBLEMS, InputError, Notice
from gpengine.tables.cells import LARGEST, notice_value, quote
from gpengine.tables.table import Table
from gpengine.tables.values.labels import INVALID, Labels
from gpengine.tables.values.numerals import Numbers, Status

Wording = Callable[[Any], str]
"""Writes the message about a cell."""


class Problems:
    """Collects cells' problems. It counts all and words the first, so many cost little."""

    def __init__(self, table: Table, rows: NDArray[np.int64] | None = None) -> None:
        """`rows` gives the source's row numbers, if rows have been dropped from `table`."""
        self._table, self._rows = table, rows
        self._general: list[Notice] = []
        self._cells: list[tuple[NDArray[np.intp], str, str, Wording, dict[str, Any]]] = []
        self._misshapen = np.fromiter(table.misshapen, np.intp)
        self._total = len(table.misshapen)

    def add(self, notice: Notice) -> None:
        self._general.append(notice)
        self._total += 1

    def flag(
        self, where: NDArray[np.bool_], code: str, column: str, wording: Wording, **bounds: float
    ) -> None:
        indices = where.nonzero()[0]
        if len(self._misshapen):  # Their cells are out of place, which is the one thing to say.
            indices = np.setdiff1d(indices, self._misshapen)
        self._total += len(indices)
        if len(indices):
            self._cells.append((indices, code, column, wording, bounds))

    def flag_non_numbers(self, column: str, numbers: Numbers, advice: str = "") -> None:
        """Flag each cell that is neither blank nor a usable number."""
        if not np.count_nonzero(numbers.status):
            return
        name, unit = quote(column), numbers.unit
        faults: dict[Status, tuple[str, Wording]] = {
            Status.WORD: (
                "not_a_number",
                lambda cell: f"{name} needs a number, not {quote(cell)}. Correct the cell.{advice}",
            ),
            Status.AMBIGUOUS: (
                "ambiguous_number",
                lambda cell: (
                    f"{quote(cell)} in {name} could have a decimal mark or a thousands "
                    "separator. Write it with no separator, or with one more decimal, like 1.2340."
                ),
            ),
            Status.CENSORED: (
                "censored_number",
                lambda cell: (
                    f"{quote(cell)} in {name} is a limit. An input needs a number. A result can "
                    "be a limit that has its number, like <0.2, or one in `detection_limits`."
                ),
            ),
            Status.OTHER_UNIT: (
                "incompatible_units",
                lambda cell: (
                    f"{name} is in {unit}, and {quote(cell)} can't be converted to that. "
                    f"Correct the cell.{advice}"
                ),
            ),
            Status.NO_UNIT: (
                "no_unit",
                lambda cell: (
                    f"Other cells of {name} have a unit, so that of {quote(cell)} is in doubt. "
                    "Write it in the cell, or give the unit of bare numbers in `units`."
                ),
            ),
            Status.NOT_A_DATE: (
                "not_a_date",
                lambda cell: f"{name} needs a date like 2024-01-31, not {quote(cell)}.",
            ),
            Status.DAY_OR_MONTH: (
                "ambiguous_date",
                lambda cell: (
                    f"{quote(cell)} in {name} could have the day or the month first. "
                    "Write it like 2024-01-31."
                ),
            ),
            Status.TOO_LARGE: (
                "number_too_large",
                lambda cell: (
                    f"{name} needs a finite number within ±{LARGEST:g}, not "
                    f"{quote(cell)}. Correct the cell."
                ),
            ),
        }
        for status, (code, wording) in faults.items():
            self.flag(numbers.status == status, code, column, wording)

    def flag_mixed_percents(self, column: str, numbers: Numbers) -> None:
        """Beside 87%, a bare 91 is 91%, but a bare 0.91 could be 91% or 0.91%."""
        if not np.count_nonzero(numbers.percent):
            return
        bare = np.where(numbers.percent, np.nan, numbers.values)
        if (numbers.values[numbers.percent] > 1).any() and not (bare > 1).any():
            self.flag(
                bare > 0,
                "mixed_percent",
                column,
                lambda cell: (
                    f"Other cells of {quote(column)} have a % sign, so {quote(cell)} "
                    "could be a percent or a fraction. Write the whole column one way."
                ),
            )

    def flag_non_labels(self, column: str, labels: Labels) -> None:
        self.flag(
            labels.codes == INVALID,
            "not_a_label",
            column,
            lambda cell: f"{quote(column)} needs a name or a finite number, not {quote(cell)}.",
        )

    def flag_bad_trials(self, column: str, numbers: Numbers) -> None:
        self.flag_non_numbers(column, numbers)
        self.flag(
            (numbers.values < 1) | (numbers.values % 1 > 0) | numbers.percent,
            "invalid_trials",
            column,
            lambda cell: (
                f"{quote(column)} is the number of trials, so it must be a whole number "
                f"of 1 or more, not {quote(cell)}. Correct the cell or remove the row."
            ),
        )

    def flag_blanks(self, where: NDArray[np.bool_], column: str, advice: str) -> None:
        self.flag(
            where, "missing_value", column, lambda _: f"{quote(column)} has no value. {advice}"
        )

    def raise_any(self) -> None:
        if self._total:
            first = [notice for _, notice in self._located(MOST_PROBLEMS)]
            in_order = sorted([*self._general, *first], key=lambda notice: notice.row or 0)
            flagged = np.concatenate([self._misshapen, *(flag[0] for flag in self._cells)])
            raise InputError(in_order, self._total, map(self._row, np.unique(flagged).tolist()))

    def by_row(self) -> dict[int, list[Notice]]:
        """Every cell's problem, by row index. One that belongs to no row is still raised."""
        if self._general:
            self.raise_any()
        found: dict[int, list[Notice]] = {}
        for index, notice in self._located(None):
            found.setdefault(index, []).append(notice)
        return found

    def _located(self, most: int | None) -> list[tuple[int, Notice]]:
        found = [
            (index, replace(notice, row=self._row(index)))
            for index, notice in islice(self._table.misshapen.items(), most)
        ]
        found += self._located_cells(most)
        return sorted(found, key=lambda each: each[0])[:most]

    def _row(self, index: int) -> int:
        return index + 1 if self._rows is None else int(self._rows[index])

    def _located_cells(self, most: int | None) -> Iterator[tuple[int, Notice]]:
        flagged = [(i, flag[1:]) for flag in self._cells for i in flag[0][:most].tolist()]
        flagged.sort(key=lambda found: found[0])
        for index, (code, column, wording, bounds) in flagged[:most]:
            cells = self._table.columns.get(column)
            cell = None if cells is None else cells[index]
            row = self._row(index)
            line = self._table.line_of(index, column)
            message = wording(cell) + self._table.top.hint(line)
            yield index, Notice(code, message, row, line, column, notice_value(cell), **bounds)
