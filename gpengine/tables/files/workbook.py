"""Which of a workbook's sheets hold its table, or its plates."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

from gpengine.errors import Choice, InputError, LimitError
from gpengine.limits import Limits
from gpengine.tables.cells import fold, listing, quote, shorten, suggestion
from gpengine.tables.files import xls, xlsx
from gpengine.tables.files.grid_names import named
from gpengine.tables.files.grids import Grid, find_grids
from gpengine.tables.files.layout import ROWS_SHOWING_HEADINGS, SAMPLED_RECORDS
from gpengine.tables.files.merged_cells import fill, read_merges
from gpengine.tables.files.plates import SEARCHED_ROWS, are_plates, plate_rows, plate_table
from gpengine.tables.files.sheet_cells import Sheet, SheetRow
from gpengine.tables.files.sheet_table import formula_problems, sheet_table, struck_lines
from gpengine.tables.files.sought import Sought
from gpengine.tables.files.strays import refuse_strays
from gpengine.tables.files.workbook_parts import TooHeavyError
from gpengine.tables.table import Table, check_size

SIGNATURES = (xlsx.SIGNATURE, xls.SIGNATURE)
MOST_OFFERED = 20
NOTES_WIDTH = 2  # a sheet this narrow, beside sheets of plates, is about the run


def read_workbook(content: bytes, limits: Limits, sought: Sought) -> Table:
    with _reading():
        read = xls.xls_sheets if content.startswith(xls.SIGNATURE) else xlsx.xlsx_sheets
        sheets = _in_question(read(content), sought.sheet)
        first_rows = {sheet: _first_rows(sheet) for sheet in sheets}
        if plates := _with_plates(first_rows, sought):
            return _plates(plates, sought, limits)
        sheet = _only_table(first_rows)
        rows, marks = _rows(sheet, limits), sheet.marks()
    return sheet_table(rows, marks, sought, limits)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            # They are about styles and extensions that would be lost on saving.
            warnings.filterwarnings("ignore", module="openpyxl")
            yield
    except InputError:
        raise
    except TooHeavyError:
        message = (
            "The workbook holds far more styles, strings or other markup than a table needs. "
            "Copy the table to a new workbook, or save it as CSV."
        )
        raise LimitError.of("workbook_too_large", message) from None
    except Exception as error:  # The libraries let through whatever their parsers raise.
        message = (
            "The workbook is damaged or incomplete. Open it, and save it again as XLSX or CSV."
        )
        raise InputError.of("damaged_workbook", message) from error


def _in_question(sheets: list[Sheet], name: str | None) -> list[Sheet]:
    """The sheet of this name, or else the visible ones."""
    if name is None:
        return [sheet for sheet in sheets if sheet.is_visible] or sheets
    if found := [sheet for sheet in sheets if fold(sheet.title) == fold(name)]:
        return found[:1]
    titles = [sheet.title for sheet in sheets]
    message = (
        f"The workbook has no sheet {quote(name)}.{suggestion(name, titles)} "
        f"Its sheets are: {listing(titles)}."
    )
    raise InputError.of("unknown_sheet", message, value=quote(name)[1:-1])


def _first_rows(sheet: Sheet) -> list[SheetRow]:
    return list(islice((row for row in sheet.rows() if row.cells), SEARCHED_ROWS))


def _with_plates(first_rows: dict[Sheet, list[SheetRow]], sought: Sought) -> list[Sheet]:
    """The sheets that have grids, if those are the workbook's data."""
    found = {sheet: grids for sheet, rows in first_rows.items() if (grids := find_grids(rows))}
    titled = [(sheet.title, grids) for sheet, grids in found.items()]
    if not are_plates(titled, [row for rows in first_rows.values() for row in rows], sought):
        return []
    others = (rows for sheet, rows in first_rows.items() if sheet not in found)
    is_rivalled = any(_is_a_table(rows, NOTES_WIDTH) for rows in others)
    has_target = any(sought.is_target(each.name) for each in named(titled, sought))
    if has_target:
        _refuse_listed_wells({s: rows for s, rows in first_rows.items() if s not in found}, sought)
    return list(found) if has_target or not is_rivalled else []


def _refuse_listed_wells(others: dict[Sheet, list[SheetRow]], sought: Sought) -> None:
    """Refuse a map that is a list of wells. The readings listed again can be passed over."""
    for sheet, rows in others.items():
        for row in rows[:ROWS_SHOWING_HEADINGS]:
            names = [fold(text) for text in row.texts if text.strip()]
            if "well" in names and names[1:] and not any(map(sought.is_target, names)):
                message = (
                    f"The sheet {quote(sheet.title)} lists wells from line {row.line}, while the "
                    "readings are a grid. Give each of its columns as a grid too, or hide the "
                    "sheet if it isn't needed."
                )
                raise InputError.of("plate_layout", message, line=row.line)


def _plates(sheets: Sequence[Sheet], sought: Sought, limits: Limits) -> Table:
    titled: list[tuple[str, list[Grid]]] = []
    struck, cells = set[tuple[str, int, int]](), 0
    for sheet in sheets:
        rows, marks = plate_rows(sheet.rows(), cells), sheet.marks()
        cells += sum(len(row.cells) for row in rows)
        if marks.uncomputed:
            lines = [SheetRow(line, {}) for line in marks.uncomputed]
            raise InputError(formula_problems(SheetRow(0, {}), lines, [], marks.uncomputed))
        columns = struck_lines(rows, marks).items()
        struck |= {(sheet.title, line, j) for j, own in columns for line in own}
        width = max(max(row.cells) for row in rows) + 1
        fill(rows, range(width), read_merges(marks.merged, rows))
        for row in rows:
            for j in [j for j, cell in row.cells.items() if cell is None]:
                del row.cells[j]
        titled.append((sheet.title, grids := find_grids(rows)))
        refuse_strays(rows, grids)
    return plate_table(titled, sought, limits, struck=struck)


def _only_table(first_rows: dict[Sheet, list[SheetRow]]) -> Sheet:
    """The one sheet that holds a table. Empty ones and notes don't count."""
    filled = [sheet for sheet, rows in first_rows.items() if rows]
    tables = [sheet for sheet in filled if _is_a_table(first_rows[sheet], 1)]
    candidates = tables or filled or list(first_rows)[:1]
    if len(candidates) > 1:
        titles = [sheet.title for sheet in candidates]
        message = (
            f"Several sheets hold a table: {listing([*map(quote, titles)])}. Name one in `sheet`."
        )
        choices = (Choice(f"Read {quote(t)}", {"sheet": shorten(t)}) for t in titles[:MOST_OFFERED])
        raise InputError.of("sheet_required", message, choices=tuple(choices))
    return candidates[0]


def _is_a_table(rows: list[SheetRow], wider_than: int) -> bool:
    return sum(len(row.cells) > wider_than for row in rows[:SAMPLED_RECORDS]) > 1


def _rows(sheet: Sheet, limits: Limits) -> list[SheetRow]:
    rows, filled = [], 0
    for row in sheet.rows():
        filled += bool(row.cells)
        check_size(filled - SAMPLED_RECORDS, len(row.cells), limits)
        rows.append(row)
    return rows
