"""The rows of one worksheet, with each cell as the person who saved it saw it."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from gpengine.errors import LimitError
from gpengine.tables.cells import as_text, quote

MOST_LINES = 2**20  # Excel's own limit
MOST_CELLS = 25_000_000
"""Empty ones count too: one far to the right makes a row thousands of cells long."""


class SheetRow(NamedTuple):
    line: int
    cells: dict[int, Any]
    """The cells that hold something, by column from 0."""
    struck: tuple[int, ...] = ()
    """The cells whose font is struck through."""

    @property
    def texts(self) -> list[str]:
        return [as_text(self.cells.get(j, "")) for j in range(max(self.cells, default=-1) + 1)]


class SheetMarks(NamedTuple):
    """What a workbook says about a sheet, besides its cells. Lines count from 1, columns from 0."""

    merged: list[tuple[int, int, int, int]]
    """The top, bottom, left and right of each range, with both ends included."""
    hidden: set[int]
    struck: dict[tuple[int, int], bool]
    """Whether a cell's rich text is wholly struck through, if its own fonts decide."""
    uncomputed: dict[int, list[int]]
    """The columns, by line, of formulas that were never computed."""


class Sheet(NamedTuple):
    title: str
    is_visible: bool
    rows: Callable[[], Iterator[SheetRow]]
    marks: Callable[[], SheetMarks]
    """To be called just after all the rows have been read."""


def check_extent(title: str, lines: int, cells: int) -> None:
    if lines > MOST_LINES or cells > MOST_CELLS:
        message = (
            f"The sheet {quote(title)} spans more than {MOST_LINES:,} rows or "
            f"{MOST_CELLS:,} cells. Copy the table to a new workbook, or save it as CSV."
        )
        raise LimitError.of("workbook_too_large", message)
