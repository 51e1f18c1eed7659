"""The sheets of an XLSX workbook."""

import io
from collections.abc import Iterator
from functools import partial
from typing import Any

from gpengine.errors import InputError, LimitError
from gpengine.tables.files.number_formats import as_shown
from gpengine.tables.files.sheet_cells import Sheet, SheetMarks, SheetRow, check_extent
from gpengine.tables.files.workbook_parts import Parts

SIGNATURE = b"PK\x03\x04"
MOST_BYTES = 128 * 2**20
SMALL_BYTES = 8 * 2**20
MOST_COMPRESSION = 100
"""Real sheets unzip to about ten times their size."""


def xlsx_sheets(content: bytes) -> list[Sheet]:
    from openpyxl.reader.excel import ExcelReader  # slow to import

    _check_archive(content)
    reader = ExcelReader(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
    reader.archive = parts = Parts(content)
    reader.read()
    return [
        Sheet(own.title, own.sheet_state == "visible", partial(_rows, own), partial(_marks, parts))
        for own in reader.wb.worksheets
    ]


def _check_archive(content: bytes) -> None:
    with Parts(content) as archive:
        parts = {part.filename: part.file_size for part in archive.infolist()}
    if "[Content_Types].xml" not in parts or not any(
        name.startswith("xl/") and name.endswith("workbook.xml") for name in parts
    ):
        message = "This is a zip file or a document, but not an XLSX workbook. Use XLSX or CSV."
        raise InputError.of("unsupported_format", message)
    allowed = min(MOST_BYTES, max(SMALL_BYTES, MOST_COMPRESSION * len(content)))
    if sum(parts.values()) > allowed:
        message = (
            f"The workbook unzips to more than {allowed // 2**20} MB, the limit for a file of its "
            "size. Copy the table to a new workbook, or save it as CSV."
        )
        raise LimitError.of("workbook_too_large", message, max=allowed)


def _rows(sheet: Any) -> Iterator[SheetRow]:
    from openpyxl.cell.read_only import EMPTY_CELL

    sheet.reset_dimensions()  # Many programs state them wrongly.
    struck_fonts = {i for i, font in enumerate(sheet.parent._fonts) if font.strike}
    seen = 0
    for line, row in enumerate(sheet.iter_rows(), 1):
        check_extent(sheet.title, line, seen := seen + len(row))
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


def _marks(parts: Parts) -> SheetMarks:
    from openpyxl.worksheet.cell_range import CellRange

    marks = parts.marks
    areas = map(CellRange, marks.merged)
    merged = [(a.min_row, a.max_row, a.min_col - 1, a.max_col - 1) for a in areas]
    return SheetMarks(merged, marks.hidden, marks.struck, marks.uncomputed())
