import io
import re
import zipfile
from contextlib import contextmanager

import pytest
import xlsxwriter

from gpengine.tables import read_table
from tests.tables.files.test_workbook import SHEET, rewritten
from tests.tables.shorthand import LIMITS


@contextmanager
def writing(out, rows, **options):
    with xlsxwriter.Workbook(out, options) as book:
        sheet = book.add_worksheet()
        for index, row in enumerate(rows):
            sheet.write_row(index, 0, row)
        yield book, sheet


def without_references(content):
    """As the programs write that leave each row and cell to follow the one before."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        part = archive.read(SHEET)
    return rewritten(content, part, re.sub(rb' r="\w+"', b"", part))


ROWS = [["lab", "x", "y"], *(["A", x, x / 2] for x in range(1, 8))]


def test_rows_that_cannot_be_seen_are_reported_and_read():
    with writing(out := io.BytesIO(), ROWS) as (book, sheet):
        sheet.set_row(1, options={"hidden": True})
        sheet.set_row(2, options={"hidden": True, "level": 1})
        sheet.set_row(3, options={"collapsed": True})
        sheet.set_row(4, 0)
        sheet.set_row(5, 0.1)
        sheet.set_row(6, 30, options={"level": 1})
        sheet.set_row(20, options={"hidden": True})
        book.add_worksheet().set_row(7, options={"hidden": True})
    spelled_out = rewritten(out.getvalue(), b'hidden="1"', b'hidden="true"')
    shown = rewritten(out.getvalue(), b'<row r="8"', b'<row hidden="false" r="8"')
    for content in (out.getvalue(), spelled_out, shown, without_references(out.getvalue())):
        table = read_table(content, LIMITS)
        assert (len(table), table.hidden, table.struck) == (7, {2, 3, 5, 6}, {})


def test_struck_cells_are_reported_by_column():
    with writing(out := io.BytesIO(), ROWS) as (book, sheet):
        struck = book.add_format({"font_strikeout": True})
        sheet.write("B1", "x", struck)
        sheet.write_row("A2", ROWS[1], struck)
        sheet.write("C3", 1, struck)
        sheet.write_blank("B4", None, struck)
        sheet.write("B5", 4, book.add_format({"bold": True}))
        sheet.merge_range("A6:A7", "B", struck)
    table = read_table(out.getvalue(), LIMITS)
    assert (table.struck, table.hidden) == ({"lab": {2, 6, 7}, "x": {2}, "y": {2, 3}}, set())


@pytest.mark.parametrize("inline", [False, True])
def test_rich_text_is_struck_only_if_all_of_it_is(inline):
    with writing(out := io.BytesIO(), ROWS[:1], constant_memory=inline) as (book, sheet):
        struck = book.add_format({"font_strikeout": True})
        bold = book.add_format({"bold": True})
        for index, runs in enumerate(
            [
                [struck, "old", " ", struck, "lab"],
                [struck, "old", " new"],
                ["old", bold, " new", struck],  # The last format is the cell's.
                ["old", struck, " lab", struck],
                ["new", struck, " old"],
            ],
            1,
        ):
            sheet.write_rich_string(index, 0, *runs)
            sheet.write_row(index, 1, [index, 0.5])
    for content in (out.getvalue(), without_references(out.getvalue())):
        assert read_table(content, LIMITS).struck == {"lab": {2, 5}}
