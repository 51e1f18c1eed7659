"""Tables as CSV, TSV or XLSX files, in which users' text stays text."""

import codecs
import csv
import datetime
import io
import math
import re
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import Any, BinaryIO, Literal

import numpy as np

from gpengine.errors import InputError, LimitError
from gpengine.tables.cells import Percent, as_text, encodable, is_null
from gpengine.tables.table import Cells, Table
from gpengine.tables.values.numerals import Status, read_number, read_numbers

Format = Literal["csv", "tsv", "xlsx"]

MOST_WORKBOOK_CELLS = 3_000_000
MOST_BYTES_HELD = 32 * 2**20
_FORMULA_START = re.compile(r"(?:\A|\0)\s*[=+\-@]")  # in cells joined by NUL
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,10})(?:\.[0-9]{0,3}[1-9])?")


def write_table(
    blocks: Iterable[Table], out: BinaryIO, format: str, numeric: Collection[str] = ()
) -> None:
    """Write blocks as one file. A workbook holds the `numeric` columns' text as numbers.

    A file with semicolons or decimal commas is answered in kind.
    """
    if format not in ("csv", "tsv", "xlsx"):
        raise InputError.of("invalid_field", "format must be csv, tsv or xlsx.")
    blocks = iter(blocks)
    first = next(blocks)
    header = [(first.headers or {}).get(name, name) for name in first.columns]
    if format == "xlsx":
        _write_workbook(header, chain([first], blocks), out, numeric)
        return
    delimiter = "\t" if format == "tsv" else ";" if first.delimiter == ";" else ","
    pieces = _encoded(header, chain([first], blocks), delimiter)
    if format == "csv":
        _write_for_excel(pieces, out)
    else:
        for piece in pieces:
            out.write(piece)


def _encoded(header: list[str], blocks: Iterable[Table], delimiter: str) -> Iterator[bytes]:
    yield _as_lines([_guarded(header)], delimiter)
    for block in blocks:
        commas = block.decimal_comma and delimiter != ","
        columns = [_as_fields(cells, commas) for cells in block.columns.values()]
        yield _as_lines(zip(*columns, strict=True), delimiter)


def _as_lines(rows: Iterable[Iterable[str]], delimiter: str) -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return encodable(text.getvalue()).encode()


def _write_for_excel(pieces: Iterable[bytes], out: BinaryIO) -> None:
    """Write UTF-8, with a byte-order mark if any text isn't ASCII, or Excel shows µ as Âµ."""
    with tempfile.SpooledTemporaryFile(MOST_BYTES_HELD) as held:
        is_ascii = True
        for piece in pieces:
            is_ascii &= piece.isascii()
            held.write(piece)
        if not is_ascii:
            out.write(codecs.BOM_UTF8)
        held.seek(0)
        shutil.copyfileobj(held, out)


def _as_fields(cells: Cells, decimal_comma: bool) -> list[str]:
    if isinstance(cells, np.ndarray):
        fields = list(map(repr, cells.tolist()))
        for index in np.flatnonzero(np.isnan(cells)).tolist():
            fields[index] = ""
        return [field.replace(".", ",") for field in fields] if decimal_comma else fields
    if set(map(type, cells)) <= {str}:
        return _guarded(list(cells))
    return _guarded([_text(cell) for cell in cells])


def _text(cell: object) -> str:
    if isinstance(cell, datetime.datetime) and not is_null(cell):
        return str(cell).removesuffix(" 00:00:00")
    return "" if is_null(cell) else as_text(cell)


def _guarded(fields: list[str]) -> list[str]:
    """The text, with an apostrophe in front if a spreadsheet would run it as a formula."""
    if not _FORMULA_START.search("\0".join(fields)):
        return fields
    return [f"'{field}" if _is_formula(field) else field for field in fields]


def _is_formula(field: str) -> bool:
    if not _FORMULA_START.match(field):
        return False
    number = read_number(field)
    return number.status is not Status.NUMBER or not math.isfinite(number.value)


def _write_workbook(
    header: list[str], blocks: Iterable[Table], out: BinaryIO, numeric: Collection[str]
) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    # Gathered first, since an error part-way would leave openpyxl's temporary file open.
    rows: list[Iterable[Any]] = [header]
    for block in blocks:
        if (len(rows) + len(block)) * len(header) > MOST_WORKBOOK_CELLS:
            message = f"A workbook may have {MOST_WORKBOOK_CELLS:,} cells. Ask for CSV or TSV."
            raise LimitError.of("too_large_for_workbook", message)
        columns = (_as_values(block, name, name in numeric) for name in block.columns)
        rows += zip(*columns, strict=True)
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("table")

    def as_cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if isinstance(value, Percent):
            cell = WriteOnlyCell(sheet, value.fraction)
            cell.number_format = "0.00%"
            return cell
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
        cell.data_type = "s"  # or openpyxl would take =… for a formula, and #N/A for an error
        if _is_formula(value):
            cell.quotePrefix = True  # so that it stays text when edited
        return cell

    for row in rows:
        sheet.append([as_cell(value) for value in row])
    workbook.save(out)


def _as_values(table: Table, name: str, is_numeric: bool) -> Iterator[Any]:
    cells = table.columns[name]
    numbers = read_numbers(cells, table.decimal_comma)
    usable = (numbers.status == Status.NUMBER) & ~numbers.percent
    is_text_file = table.delimiter is not None
    for cell, number, ok in zip(cells, numbers.values.tolist(), usable.tolist(), strict=True):
        if isinstance(cell, Percent):
            yield cell
        elif isinstance(cell, str):
            # Other text becomes a number only if a spreadsheet would show it just as it was typed.
            unchanged = is_text_file and _PLAIN_NUMBER.fullmatch(cell)
            yield number if ok and (is_numeric or unchanged) else encodable(cell) or None
        elif ok and not (isinstance(cell, int | np.integer) and abs(number) >= 1e15):
            yield number
        elif is_null(cell):
            yield None
        else:
            is_naive = getattr(cell, "tzinfo", None) is None
            native = isinstance(cell, bool | datetime.date | datetime.time) and is_naive
            yield cell if native else as_text(cell)
