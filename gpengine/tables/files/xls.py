"""The sheets of an old .xls workbook."""

import io
from collections.abc import Iterator
from functools import partial
from typing import Any

from gpengine.errors import InputError
from gpengine.tables.files.number_formats import as_shown
from gpengine.tables.files.sheet_cells import Sheet, SheetMarks, SheetRow, check_extent

SIGNATURE = b"\xd0\xcf\x11\xe0"
LAST_DAY = 2_957_000  # in the year 9999, from either epoch


def xls_sheets(content: bytes) -> list[Sheet]:
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=content,
            logfile=io.StringIO(),
            formatting_info=True,
            ragged_rows=True,
            on_demand=True,
        )
    except xlrd.XLRDError as error:
        message = (
            "This file has a password, or is a document and not a workbook. "
            "Save the table as plain XLSX or CSV."
        )
        raise InputError.of("unsupported_format", message) from error
    each = enumerate(zip(book.sheet_names(), book._sheet_visibility, strict=True))
    return [
        Sheet(title, not hidden, partial(_rows, book, k), partial(_marks, book, k))
        for k, (title, hidden) in each
    ]


def _rows(book: Any, index: int) -> Iterator[SheetRow]:
    for other in range(book.nsheets):  # so that only one is in memory
        if other != index:
            book.unload_sheet(other)
    sheet, seen = book.sheet_by_index(index), 0
    for k in range(sheet.nrows):
        check_extent(sheet.name, k + 1, seen := seen + sheet.row_len(k))
        row = sheet.row(k)
        values = ((j, _value(book, cell)) for j, cell in enumerate(row))
        cells = {j: value for j, value in values if value is not None}
        fonts = ((j, book.font_list[book.xf_list[row[j].xf_index].font_index]) for j in cells)
        yield SheetRow(k + 1, cells, tuple(j for j, font in fonts if font.struck_out))


def _value(book: Any, cell: Any) -> Any:
    import xlrd
    from openpyxl.styles.numbers import is_timedelta_format
    from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

    value = cell.value
    if cell.ctype == xlrd.XL_CELL_TEXT:
        return value if value.strip() else None
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return bool(value)
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code[value]
    if cell.ctype not in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        return None
    own = book.format_map.get(book.xf_list[cell.xf_index].format_key)
    number_format = (own and own.format_str) or "General"
    if cell.ctype == xlrd.XL_CELL_DATE and 0 <= value < LAST_DAY:
        epoch = MAC_EPOCH if book.datemode else WINDOWS_EPOCH
        return from_excel(value, epoch, is_timedelta_format(number_format))
    return as_shown(
        int(value) if value.is_integer() and abs(value) < 2**53 else value, number_format
    )


def _marks(book: Any, index: int) -> SheetMarks:
    sheet = book.sheet_by_index(index)
    merged = [(top + 1, end, left, stop - 1) for top, end, left, stop in sheet.merged_cells]
    hidden = {k + 1 for k, row in sheet.rowinfo_map.items() if row.hidden}
    return SheetMarks(merged, hidden, {}, {})
