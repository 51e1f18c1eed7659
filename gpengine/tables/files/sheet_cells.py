"""The rows of one worksheet, with each cell as the person who saved it saw it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from gpengine.errors import LimitError
from gpengine.tables.cells import as_text, quote
from gpengine.tables.files.number_formats import as_shown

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


def sheet_rows(sheet: Any) -> Iterator[SheetRow]:
    from openpyxl.cell.read_only import EMPTY_CELL

    sheet.reset_dimensions()  # Many programs state them wrongly.
    struck_fonts = {i for i, font in enumerate(sheet.parent._fonts) if font.strike}
    seen = 0
    for line, row in enumerate(sheet.iter_rows(), 1):
        seen += len(row)
        if line > MOST_LINES or seen > MOST_CELLS:
            message = (
                f"The sheet {quote(sheet.title)} spans more than {MOST_LINES:,} rows or "
                f"{MOST_CELLS:,} cells. Copy the table to a new workbook, or save it as CSV."
            )
            raise LimitError.of("workbook_too_large", message)
        if not row:
            continue
        cells = {}
        for cell in [cell for cell in row if cell is not EMPTY_CELL]:
            value = cell.value
            if type(value) is float or type(value) is int:
                cells[cell.column - 1] = as_shown(value, cell.number_format)
            elif value is not None and (not isinstance(value, str) or value.strip()):
                cells[cell.column - 1] = value
        struck = (j for j in cells if struck_fonts and row[j].style_array.fontId in struck_fonts)
        yield SheetRow(line, cells, tuple(struck))
