"""Which rows of a table are used, and the warnings about those that aren't."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import Notice
from gpengine.tables.cells import listing, quote
from gpengine.tables.infer.measurements import ResultColumns, are_filled, are_untried
from gpengine.tables.options import ReadingOptions
from gpengine.tables.table import Table

NO_VALUE = "Left out for having no value for"
OR_EXCLUDE = " Or leave the row out, by giving its line in `exclude_lines`."


@dataclass(frozen=True)
class Selection:
    table: Table
    rows: NDArray[np.int64]
    """Each remaining row's number in the source."""
    warnings: tuple[Notice, ...] = ()
    misshapen: tuple[Notice, ...] = ()
    """The problems of rows that are set aside, so that their cells sway no kind or role."""

    @classmethod
    def of(cls, table: Table) -> Self:
        return cls(table, np.arange(1, table.n_rows + 1, dtype=np.int64), table.warnings)

    def notice(
        self, code: str, message: str, where: NDArray[np.bool_], column: str | None = None
    ) -> Notice:
        """A notice about some rows, which has a row and a line if there is only one."""
        if where.sum() != 1:
            return Notice(code, message, column=column)
        index = int(where.argmax())
        return Notice(
            code, message, int(self.rows[index]), self.table.line_of(index, column), column
        )

    def named(self, rows: NDArray[np.int64]) -> str:
        """Some of these rows in words: in a file, by the numbers that a spreadsheet shows."""
        rows, noun = np.unique(rows), "row"  # replicates share a row
        names: list[object] = rows.tolist()
        if (lines := self.table.lines) is not None:
            places = np.searchsorted(self.rows, rows).tolist()
            names, noun = [lines[k] for k in places], "line"
            if self.table.cell_lines and (wells := self.table.columns.get("well")):
                names, noun = [f"{wells[k]} on line {lines[k]}" for k in places], "well"
        if len(names) == 1:
            return f"{noun} {names[0]}"
        return f"{len(names):,} {noun}s: {listing(names)}"

    def excluding(self, options: ReadingOptions) -> "Selection":
        """The selection without the rows that the request names, and the misshapen ones."""
        by_row = np.isin(self.rows, options.exclude_rows)
        rest = self._without(by_row, "rows_excluded", "Left out, as asked")
        if options.exclude_lines and rest.table.lines is not None:
            by_line = np.isin(rest.table.lines, options.exclude_lines)
            rest = rest._without(by_line, "rows_excluded", "Left out, as asked")
        if not rest.table.misshapen:
            return rest
        misshapen = tuple(
            replace(notice, row=int(rest.rows[index]), message=notice.message + OR_EXCLUDE)
            for index, notice in rest.table.misshapen.items()
        )
        kept = np.delete(np.arange(len(rest.rows)), list(rest.table.misshapen))
        return Selection(rest.table.take(kept), rest.rows[kept], rest.warnings, misshapen)

    def less(self, unwanted: NDArray[np.bool_]) -> "Selection":
        if not unwanted.any():
            return self
        kept = np.flatnonzero(~unwanted)
        return replace(self, table=self.table.take(kept), rows=self.rows[kept])

    def with_target(self, results: ResultColumns) -> "Selection":
        rest, column = self, results.target
        if merged := self.table.merged.get(results.measured[0]):
            repeats = np.array([line in merged for line in self.table.lines or ()], np.bool_)
            cause = f"Left out, since a merged cell of {quote(column)} is only one measurement"
            rest = self._without(repeats, "rows_dropped", cause, column)
        blank = are_filled(rest.table, results.measured).sum(axis=1) == 0
        cause = f"{NO_VALUE} {quote(column)}"
        if blank.any() and are_untried(rest.less(~blank).table, results.measured).all():
            cause += ", as runs that are still untried"
        return rest._without(blank, "rows_dropped", cause, column)

    def without_blanks(self, blanks: Mapping[str, NDArray[np.bool_]]) -> "Selection":
        columns = [column for column, blank in blanks.items() if blank.any()]
        if not columns:
            return self
        names = listing([quote(column) for column in columns])
        return self._without(
            np.any([blanks[column] for column in columns], axis=0),
            "rows_dropped",
            f"Left out by missing=drop, for a blank in {names}",
            columns[0] if len(columns) == 1 else None,
        )

    def _without(
        self, unwanted: NDArray[np.bool_], code: str, cause: str, column: str | None = None
    ) -> "Selection":
        if not unwanted.any():
            return self
        message = f"{cause}: {self.named(self.rows[unwanted])}."
        if self.table.lines is not None and code == "rows_dropped":
            message += self.table.top.hint(self.table.lines[int(unwanted.argmax())])
        warning = self.notice(code, message, unwanted, column)
        return replace(self.less(unwanted), warnings=(*self.warnings, warning))


def unknown_rows(options: ReadingOptions, table: Table) -> list[Notice]:
    problems = []
    for field in ("exclude_rows", "include_rows"):
        if absent := sorted({row for row in getattr(options, field) if row > table.n_rows}):
            message = (
                f"`{field}` names {listing(absent)}, but the rows run from 1 to {table.n_rows:,}. "
                "Count the rows of data, without the header or empty rows."
            )
            problems.append(Notice("unknown_row", message, min=1, max=table.n_rows))
    if options.exclude_lines and table.lines is None:
        message = "`exclude_lines` is for a file, and this table isn't one. Use `exclude_rows`."
        problems.append(Notice("unknown_row", message))
    elif table.lines and (absent := _strays(set(options.exclude_lines), table.lines)):
        first, last = table.lines[0], table.lines[-1]
        message = (
            f"`exclude_lines` names {listing(absent)}, where no row of data starts. "
            f"The rows are on lines {first:,} to {last:,}."
        )
        problems.append(Notice("unknown_row", message, min=first, max=last))
    return problems


def _strays(named: set[int], lines: Sequence[int]) -> list[int]:
    """The named lines that hold no row. A range of rows may span some, such as empty lines."""
    ordered, strays = np.array(sorted(named), np.int64), []
    for run in np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1):
        is_within = (lines[0] <= run) & (run <= lines[-1])
        strays += run[~(is_within & np.isin(run, lines).any())].tolist()
    return strays
