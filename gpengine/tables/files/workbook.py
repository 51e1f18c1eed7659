"""The table in an XLSX workbook."""

import io
import warnings
from contextlib import closing
from dataclasses import replace
from itertools import islice
from typing import Any

from gpengine.errors import InputError, LimitError, Notice
from gpengine.limits import Limits
from gpengine.tables.cells import fold, listing, quote, shorten, suggestion
from gpengine.tables.files.layout import (
    ROWS_SHOWING_DECIMALS,
    ROWS_SHOWING_HEADINGS,
    SAMPLED_RECORDS,
    as_table,
    check_header,
    header_position,
    heading_lines,
)
from gpengine.tables.files.merged_cells import (
    Merge,
    fill,
    header_names,
    header_rows,
    read_merges,
    spread,
)
from gpengine.tables.files.sheet_cells import SheetRow, sheet_rows
from gpengine.tables.files.sheet_marks import Marks
from gpengine.tables.files.workbook_parts import Parts, TooHeavyError
from gpengine.tables.table import Table, Top, check_size
from gpengine.tables.values.numerals import writes_decimal_commas

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MOST_BYTES = 128 * 2**20
SMALL_BYTES = 8 * 2**20
MOST_COMPRESSION = 100
"""Real sheets unzip to about ten times their size."""


def read_workbook(content: bytes, limits: Limits, sheet: str | None) -> Table:
    if not content.startswith(SIGNATURES[0]):
        message = "This is an old .xls workbook, or has a password. Save it as plain XLSX or CSV."
        raise InputError.of("unsupported_format", message)
    try:
        _check_archive(content)
        with warnings.catch_warnings():
            # They are about styles and extensions that would be lost on saving.
            warnings.filterwarnings("ignore", module="openpyxl")
            parts = Parts(content)
            with closing(_open(content, parts)) as workbook:
                chosen = _only_table(workbook) if sheet is None else _named_sheet(workbook, sheet)
                rows = _rows(chosen, limits)
            merges = read_merges(parts.marks.merged, rows)
    except InputError:
        raise
    except TooHeavyError:
        message = (
            "The workbook holds far more styles, strings or other markup than a table needs. "
            "Copy the table to a new workbook, or save it as CSV."
        )
        raise LimitError.of("workbook_too_large", message) from None
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise.
        message = (
            "The workbook is damaged or incomplete. Open it, and save it again as XLSX or CSV."
        )
        raise InputError.of("damaged_workbook", message) from error
    return _table(rows, merges, parts.marks, limits)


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


def _open(content: bytes, parts: Parts) -> Any:
    from openpyxl.reader.excel import ExcelReader  # slow to import

    reader = ExcelReader(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
    reader.archive = parts
    reader.read()
    return reader.wb


def _named_sheet(workbook: Any, name: str) -> Any:
    titles = [sheet.title for sheet in workbook.worksheets]
    for title in titles:
        if fold(title) == fold(name):
            return workbook[title]
    message = (
        f"The workbook has no sheet {quote(name)}.{suggestion(name, titles)} "
        f"Its sheets are: {listing(titles)}."
    )
    raise InputError.of("unknown_sheet", message, value=quote(name)[1:-1])


def _only_table(workbook: Any) -> Any:
    """The one sheet that holds a table. Hidden sheets, empty ones and notes don't count."""
    visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    sheets = visible or workbook.worksheets
    if len(sheets) == 1:
        return sheets[0]
    tables, others = list[Any](), list[Any]()
    for sheet in sheets:
        filled = (len(row.cells) for row in sheet_rows(sheet) if row.cells)
        if counts := list(islice(filled, SAMPLED_RECORDS)):
            (tables if sum(count > 1 for count in counts) > 1 else others).append(sheet)
    candidates = tables or others or sheets[:1]
    if len(candidates) > 1:
        titles = listing([quote(sheet.title) for sheet in candidates])
        message = f"Several sheets hold a table: {titles}. Name one in `sheet`."
        raise InputError.of("sheet_required", message)
    return candidates[0]


def _rows(sheet: Any, limits: Limits) -> list[SheetRow]:
    rows, filled = [], 0
    for row in sheet_rows(sheet):
        filled += bool(row.cells)
        check_size(filled - SAMPLED_RECORDS, len(row.cells), limits)
        rows.append(row)
    return rows


def _table(rows: list[SheetRow], merges: list[Merge], marks: Marks, limits: Limits) -> Table:
    formulas = marks.uncomputed()
    for row in rows:
        for j in formulas.get(row.line, ()):
            row.cells.pop(j, None)
    rows = [row for row in rows if row.cells or row.line in formulas]
    sample = [row for row in rows[:SAMPLED_RECORDS] if row.cells]
    top = sample[header_position([row.texts for row in sample])] if sample else SheetRow(0, {})
    head = header_rows(top, rows, merges) or [top]
    body = [row for row in rows if row.line > head[-1].line]
    if any(line >= head[0].line for line in formulas):
        raise InputError(_formula_problems(top, head, body, formulas))
    used = sorted(set[int]().union(*(row.cells for row in (*head, *body))))
    check_size(len(body), len(used), limits)
    header = header_names(head, used, merges) if top.cells else []
    check_header(header, top.line, limits)
    struck = _struck(body, marks)
    spread(struck, body, used, merges)
    repeats = fill(body, used, merges)
    cells = [row.cells.get(j) for row in body for j in used]
    commas = writes_decimal_commas(cells[: ROWS_SHOWING_DECIMALS * len(used)], None)
    lines = [row.line for row in body]
    above = [(row.line, row.texts) for row in sample if row.line < head[-1].line]
    first = [(row.line, row.texts) for row in body[:ROWS_SHOWING_HEADINGS]]
    around = Top(head[-1].line, above, heading_lines(first))
    table = as_table(header, around, range(len(used)), cells, lines, decimal_comma=commas)
    names = dict(zip(used, table.columns, strict=True))
    return replace(
        table,
        merged={name: repeats[j] for j, name in names.items() if j in repeats},
        hidden=marks.hidden.intersection(lines),
        struck={name: struck[j] for j, name in names.items() if j in struck},
    )


def _struck(body: list[SheetRow], marks: Marks) -> dict[int, set[int]]:
    """By column, the lines whose cell is struck through. Rich text overrules the cell's font."""
    struck: dict[int, set[int]] = {}
    for row in body:
        by_font = set(row.struck)
        for j in row.cells if by_font or marks.struck else ():
            if marks.struck.get((row.line, j), j in by_font):
                struck.setdefault(j, set()).add(row.line)
    return struck


def _formula_problems(
    top: SheetRow, head: list[SheetRow], body: list[SheetRow], formulas: dict[int, list[int]]
) -> list[Notice]:
    from openpyxl.utils import get_column_letter

    titles = dict(enumerate(top.texts))
    return [
        Notice(
            "uncomputed_formula",
            f"Cell {get_column_letter(j + 1)}{row.line} holds a formula that was never computed. "
            "Open the workbook in a spreadsheet program, recalculate it (Ctrl+Shift+F9 in "
            "LibreOffice) and save it, or write values in place of formulas.",
            row=number or None,
            line=row.line,
            column=shorten(titles.get(j, "").strip()) or None,
        )
        for number, row in [*((0, row) for row in head), *enumerate(body, 1)]
        for j in formulas.get(row.line, ())
    ]
