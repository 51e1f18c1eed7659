"""Rows that are used, but may not be measurements: those an instrument flagged, and totals."""

import re
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import Notice
from gpengine.tables import headers
from gpengine.tables.cells import fold, listing, quote
from gpengine.tables.labels import read_labels
from gpengine.tables.numerals import BLANK_MARKERS, Status, read_number
from gpengine.tables.selection import Selection
from gpengine.tables.table import Cells

SUMMARY_WORDS = frozenset(["total", "sum", "mean", "average", "avg", "median", "sd", "stdev"])
FOOTER_ROWS = 4
MOST_FLAGGED_LISTED = 200

_NO = re.compile(r"0|no?|false")
_YES = re.compile(r"1|y(?:es)?|true")
_FINE = re.compile(
    r"ok(?:ay)?|pass(?:ed)?|good|valid|accept(?:ed)?|success(?:ful)?|complete[d]?|done|normal|none|"
    r"no (?:error|warning|flag)s?"
)
_PLAINLY_FINE = re.compile(r"ok(?:ay)?|pass(?:ed)?|no (?:error|warning|flag)s?")
_FAULT = re.compile(r"fail|error|warn|flag|reject|invalid|\bbad\b|outlier|abort|\bnot? ?ok\b")


def flags(header: str, cells: Cells) -> NDArray[np.bool_] | None:
    """Which rows a column marks as faulty, or None if it isn't an error or QC column."""
    sense = headers.quality_sense(header)
    if sense is None:
        return None
    labels = read_labels(cells)
    texts = [fold(level) for level in labels.levels]
    said = [text for text in texts if text not in BLANK_MARKERS]
    numbers = [text for text in said if read_number(text).status is Status.NUMBER]
    if sense != "code" and set(numbers) - {"0", "1"}:
        return None  # a measurement, like a standard error
    if sense == "status" and not _are_verdicts(header, said):
        return None  # a factor, like alive or dead

    def is_fault(text: str) -> bool:
        if text in BLANK_MARKERS or _FINE.fullmatch(text):
            return False
        if sense in ("fault", "code"):
            return not _NO.fullmatch(text)
        return not _YES.fullmatch(text)

    # Two spare places at the end take the negative codes of blank and invalid cells.
    return np.array([*map(is_fault, texts), False, False])[labels.codes]


def _are_verdicts(header: str, said: list[str]) -> bool:
    if any(_PLAINLY_FINE.fullmatch(text) or _FAULT.search(text) for text in said):
        return True
    fine = [_FINE.fullmatch(text) for text in said]
    return any(fine) if "err" in fold(header) else all(fine)


def flagged_rows(selection: Selection, modelled: Collection[str]) -> list[Notice]:
    found = {
        name: marks
        for name, cells in selection.table.columns.items()
        if name not in modelled and (marks := flags(name, cells)) is not None and marks.any()
    }
    if not found:
        return []
    flagged = np.any(list(found.values()), axis=0)
    rows = selection.rows[flagged].tolist()
    shown = ", ".join(map(str, rows[:MOST_FLAGGED_LISTED]))
    if len(rows) > MOST_FLAGGED_LISTED:
        shown += f" and {len(rows) - MOST_FLAGGED_LISTED:,} more"
    column, marks = next(iter(found.items()))
    example = selection.table.columns[column][int(marks.argmax())]
    message = (
        f"Flagged in {listing([quote(name) for name in found])}, as in {quote(example)}, but used: "
        f"{'row' if len(rows) == 1 else 'rows'} {shown}. "
        "To leave a row out, give its number in `exclude_rows`."
    )
    return [selection.notice("rows_flagged", message, flagged, column)]


def summary_rows(selection: Selection) -> list[Notice]:
    """A spreadsheet's closing Total or Mean, which hides when its word is in an unused column."""
    table = selection.table
    column, cells = next(iter(table.columns.items()))
    warnings = []
    for index in range(max(0, table.n_rows - FOOTER_ROWS), table.n_rows):
        cell = cells[index]
        summary = isinstance(cell, str) and fold(cell).rstrip(":") in SUMMARY_WORDS
        if summary and sum(isinstance(other, str) and other == cell for other in cells) == 1:
            message = (
                f"This row starts with {quote(cell)}, but is used as a measurement. "
                "If it sums up the other rows, give its number in `exclude_rows`."
            )
            only = np.arange(table.n_rows) == index
            warnings.append(selection.notice("summary_row", message, only, column))
    return warnings
