"""Replaces the cells of a table by what the request says that they stand for."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from gpengine.tables.cells import fold
from gpengine.tables.options import ReadingOptions
from gpengine.tables.table import Cells, Table, match_columns
from gpengine.tables.values.labels import read_label
from gpengine.tables.values.measurements import NUMERAL, numeral_of
from gpengine.tables.values.numerals import Status, read_number

_DITTO_WORDS = ("ditto", "dito", "do.", "dto.", "idem", "as above", "same as above")
DITTOS = frozenset(
    ['"', '""', "''", "〃", "”", "“", "„", "″", '-"-', "↓", "同上"]
    + [case(word) for word in _DITTO_WORDS for case in (str.lower, str.capitalize, str.upper)]
)
Options = TypeVar("Options", bound=ReadingOptions)


def as_meant(table: Table, options: ReadingOptions) -> Table:
    """The table as the request's fields say to read it. Columns that it lacks are passed over."""
    names = match_columns(options.rename, table.columns)
    # A table that has the new name already needs no renaming.
    table = table.renamed(
        {
            column: options.rename[name]
            for name, column in names.items()
            if options.rename[name] not in table.columns
        }
    )
    columns = dict(table.columns)
    for column, cells in columns.items():
        if _has_dittos(cells):
            columns[column] = _repeating(cells, lambda cell: read_label(cell) in DITTOS)
    exact = frozenset(match_columns(options.case_sensitive, columns).values())
    for column in match_columns(options.headings_in, columns).values():
        pairs = zip(columns[column], alone_in(table, column), strict=True)
        headings = [cell if is_heading else None for cell, is_heading in pairs]
        columns.setdefault(f"{column} heading", _repeating(headings, _is_blank))
    for marks, thousands in ((options.thousands_mark, True), (options.decimal_mark, False)):
        for name, column in match_columns(marks, columns).items():
            columns[column] = [_marked(cell, marks[name], thousands) for cell in columns[column]]
    for name, column in match_columns(options.read_as, columns).items():
        meanings = options.read_as[name]
        columns[column] = _replaced(columns[column], meanings, table.decimal_comma, column in exact)
    for column in match_columns(options.fill_down, columns).values():
        columns[column] = _repeating(columns[column], _is_blank)
    return replace(table, columns=columns, case_sensitive=exact)


def inherited_by(table: Table, options: Options) -> Options:
    """A model's answers for later rows, less `fill_down` where a JSON row lacks the value."""
    if not (table.from_rows and options.fill_down):
        return options
    found = match_columns(options.fill_down, table.columns)
    kept = [name for name in found if all(cell is not None for cell in table.columns[found[name]])]
    return options.model_copy(update={"fill_down": tuple(kept)})


def alone_in(table: Table, column: str) -> NDArray[np.bool_]:
    """Which rows have a cell in this column and in no other."""
    rows = [k for k, cell in enumerate(table.columns[column]) if not _is_blank(cell)]
    for name, cells in table.columns.items():
        rows = rows if name == column else [k for k in rows if _is_blank(cells[k])]
    return np.isin(np.arange(table.n_rows), rows)


def _is_blank(cell: Any) -> bool:
    return read_label(cell) == ""


def meanings_of(column: str, options: ReadingOptions) -> dict[str, Any]:
    """What `read_as` says about a column."""
    names = match_columns(options.read_as, [column])
    return {cell: meaning for name in names for cell, meaning in options.read_as[name].items()}


def _has_dittos(cells: Cells) -> bool:
    try:
        return isinstance(cells, list) and not DITTOS.isdisjoint(cells)
    except TypeError:  # a list or an object for a cell, which is refused later
        return False


def _repeating(cells: Cells, repeats: Callable[[Any], bool]) -> list[Any]:
    """The cells, with each that `repeats` replaced by the one above it."""
    filled = list(cells)
    for index in range(1, len(filled)):
        if repeats(filled[index]):
            filled[index] = filled[index - 1]
    return filled


def _marked(cell: Any, mark: str, thousands: bool) -> Any:
    """The cell read with this mark, if it could be read both ways, like 3,199."""
    reading = read_number(cell)
    if isinstance(cell, str) and reading.status in (Status.WORD, Status.CENSORED):
        if numeral_of(cell) == cell:
            return cell
        return re.sub(NUMERAL, lambda number: _marked_text(number[0], mark, thousands), cell)
    if reading.if_thousands is None or reading.mark != mark:
        return cell
    value = reading.if_thousands if thousands else reading.value
    return f"{value:.4f}%" if reading.percent else value


def _marked_text(numeral: str, mark: str, thousands: bool) -> str:
    marked = _marked(numeral, mark, thousands)
    return marked if isinstance(marked, str) else f"{marked:.4f}"


def _replaced(
    cells: Cells, meanings: Mapping[str, Any], decimal_comma: bool, keep_case: bool
) -> list[Any]:
    def key(cell: Any) -> str | None:
        label = read_label(cell, decimal_comma)
        return label and fold(label, keep_case)

    known = {key(cell): meaning for cell, meaning in meanings.items()}
    return [known.get(key(cell), cell) for cell in cells]
