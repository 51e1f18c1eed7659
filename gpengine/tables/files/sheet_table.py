"""The one table on a workbook's sheet."""

from dataclasses import replace

from gpengine.errors import InputError, Notice
from gpengine.limits import Limits
from gpengine.tables.cells import shorten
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
    fill,
    header_names,
    header_rows,
    read_merges,
    spread,
)
from gpengine.tables.files.plates import SEARCHED_ROWS
from gpengine.tables.files.sheet_cells import SheetMarks, SheetRow
from gpengine.tables.files.side_by_side import refuse_several
from gpengine.tables.files.sought import Sought
from gpengine.tables.table import Table, Top, check_size
from gpengine.tables.values.numerals import writes_decimal_commas


def sheet_table(rows: list[SheetRow], marks: SheetMarks, sought: Sought, limits: Limits) -> Table:
    formulas, merges = marks.uncomputed, read_merges(marks.merged, rows)
    if (span := sought.span) is not None:
        rows = [r._replace(cells={j: c for j, c in r.cells.items() if j in span}) for r in rows]
        kept = {line: [j for j in own if j in span] for line, own in formulas.items()}
        formulas = {line: own for line, own in kept.items() if own}
    for row in rows:
        for j in formulas.get(row.line, ()):
            row.cells.pop(j, None)
    rows = [row for row in rows if row.cells or row.line in formulas]
    sample = [row for row in rows[:SAMPLED_RECORDS] if row.cells]
    if span is None:
        refuse_several([(row.line, row.texts) for row in rows[:SEARCHED_ROWS] if row.cells])
    texts = [row.texts for row in sample]
    top = sample[header_position(texts, sought)] if sample else SheetRow(0, {})
    head = header_rows(top, rows, merges) or [top]
    body = [row for row in rows if row.line > head[-1].line]
    if any(line >= head[0].line for line in formulas):
        raise InputError(formula_problems(top, head, body, formulas))
    used = sorted(set[int]().union(*(row.cells for row in (*head, *body))))
    check_size(len(body), len(used), limits)
    header = header_names(head, used, merges, sought) if top.cells else []
    check_header(header, top.line, limits)
    struck = struck_lines(body, marks)
    spread(struck, body, used, merges)
    repeats = fill(body, used, merges)
    cells = [row.cells.get(j) for row in body for j in used]
    commas = writes_decimal_commas(cells[: ROWS_SHOWING_DECIMALS * len(used)], None)
    lines = [row.line for row in body]
    above = [(row.line, row.texts) for row in sample if row.line < head[-1].line]
    first = [(row.line, row.texts) for row in body[:ROWS_SHOWING_HEADINGS]]
    around = Top(head[-1].line, above, heading_lines(first))
    table = as_table(header, around, range(len(used)), cells, lines, sought, decimal_comma=commas)
    names = dict(zip(used, table.columns, strict=True))
    return replace(
        table,
        merged={name: repeats[j] for j, name in names.items() if j in repeats},
        hidden=marks.hidden.intersection(lines),
        struck={name: struck[j] for j, name in names.items() if j in struck},
    )


def struck_lines(body: list[SheetRow], marks: SheetMarks) -> dict[int, set[int]]:
    """By column, the lines whose cell is struck through. Rich text overrules the cell's font."""
    struck: dict[int, set[int]] = {}
    for row in body:
        by_font = set(row.struck)
        for j in row.cells if by_font or marks.struck else ():
            if marks.struck.get((row.line, j), j in by_font):
                struck.setdefault(j, set()).add(row.line)
    return struck


def formula_problems(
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
