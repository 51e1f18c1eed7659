"""The rows of one worksheet, with each cell as the person who saved it saw it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from gpengine.errors import LimitError
from gpengine.tables.cells import LARGEST, Percent, as_text, quote

MOST_LINES = 2**20  # Excel's own limit
MOST_CELLS = 25_000_000
"""Empty ones count too: one far to the right makes a row thousands of cells long."""

_LITERAL = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]')


class SheetRow(NamedTuple):
    line: int
    cells: dict[int, Any]
    """The cells that hold something, by column from 0."""
    valueless: list[int]
    """The cells that are saved with no value: formatted blanks, or formulas never computed."""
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
        cells, valueless = {}, []
        for cell in [cell for cell in row if cell is not EMPTY_CELL]:
            value = cell.value
            if type(value) is float or type(value) is int:
                cells[cell.column - 1] = _as_shown(value, cell.number_format)
            elif value is None:
                if cell.data_type == "n":  # A formula that came out as "" has the type of text.
                    valueless.append(cell.column - 1)
            elif not isinstance(value, str) or value.strip():
                cells[cell.column - 1] = value
        struck = (j for j in cells if struck_fonts and row[j].style_array.fontId in struck_fonts)
        yield SheetRow(line, cells, valueless, tuple(struck))


def _as_shown(number: float, number_format: str) -> float | str:
    """A format matters where it changes the meaning, but never rounds a value."""
    if number_format == "General" or not abs(number) <= LARGEST:
        return number
    percent_unit, digits = _meaning(number_format)
    if percent_unit:
        return Percent.of(number * percent_unit)
    if digits and number % 1 == 0 and 0 <= number < 10 ** (digits - 1):
        return f"{int(number):0{digits}}"
    return number


@lru_cache(maxsize=256)
def _meaning(number_format: str) -> tuple[float, int]:
    """The fraction that 1 stands for if a % sign is shown, and the digits that zeros pad to."""
    positive = number_format[:255].split(";")[0]
    code = _LITERAL.sub("", positive)
    if "%" in positive:
        return 1.0 if "%" in code else 0.01, 0
    return 0.0, len(code) if re.fullmatch("0{2,30}", code) else 0
