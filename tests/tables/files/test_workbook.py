import datetime
import io
import zipfile

import pytest
from openpyxl import Workbook

from gpengine.errors import LimitError
from gpengine.limits import Limits
from gpengine.tables import Sought, read_table
from tests.tables.shorthand import LIMITS, dataset, located, refusal, warned

ROWS = [["x", "y"], [1, 0.5], [2, 0.25]]
SHEET = "xl/worksheets/sheet1.xml"


def workbook(formats=(), hidden=(), **sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row)
        for cell, number_format in dict(formats).items():
            sheet[cell].number_format = number_format
    book.save(out := io.BytesIO())
    return out.getvalue()


def rewritten(content, old, new, within=SHEET):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(out, "w") as copy:
        for name in source.namelist():
            part = source.read(name)
            if name == within:
                part = part.replace(b"<v />", b"<v/>").replace(b"<v></v>", b"<v/>")
                assert old in part
                part = part.replace(old, new)
            copy.writestr(name, part, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def test_cells_read_as_they_are_shown():
    day = datetime.datetime(2024, 3, 1)
    rows = [
        ["id", "day", "x", "y"],
        [7, day, 1.2345, 0.87],
        [12, day, 2, 0.07],
        [1, day, 3, "#N/A"],
    ]
    formats = {"A2": "000", "A3": "000", "C2": "0.0", "D2": "0%", "D3": "0.00%"}
    content = workbook(formats, data=rows)
    assert read_table(content, LIMITS).columns == {
        "id": ["007", "012", 1],
        "day": [day] * 3,
        "x": [1.2345, 2, 3],
        "y": ["87%", "7%", "#N/A"],
    }
    made = dataset(content, id_column="id")
    assert made.sha256 == dataset(b"id,x,y\n007,1.2345,87%\n012,2,7%", id_column="id").sha256
    assert warned(made) == [("rows_dropped", "y"), ("column_ignored", "day")]


def test_a_table_may_start_anywhere():
    rows = [[None, "Thaw study"], [None, "Operator:", "Ann"], [], *([None, None, *r] for r in ROWS)]
    table = read_table(workbook({"H40": "0.0"}, data=rows), LIMITS)
    assert (table.columns, table.lines) == ({"x": [1, 2], "y": [0.5, 0.25]}, [5, 6])


def test_notes_and_hidden_sheets_do_not_compete():
    content = workbook(
        hidden=["old"], notes=[["Read me"], ["Please"]], data=ROWS, old=ROWS[:2], e=[]
    )
    assert len(read_table(content, LIMITS)) == 2


def test_several_tables_need_a_sheet():
    content = workbook(May=ROWS, June=ROWS[:2])
    assert "'May', 'June'. Name one in `sheet`" in str(refusal(read_table, content, LIMITS))
    assert len(read_table(content, LIMITS, Sought("june"))) == 1
    assert "Did you mean 'June'?" in str(refusal(read_table, content, LIMITS, Sought("Jun")))


def test_a_formula_needs_its_saved_result():
    content = workbook(data=[*ROWS, [3, "=B3/2"]])
    error = refusal(read_table, content, LIMITS)
    assert located(error) == [("uncomputed_formula", 3, "y")]
    assert "B4" in str(error)
    assert dataset(rewritten(content, b"<v/>", b"<v>0.125</v>")).y.tolist() == [0.5, 0.25, 0.125]
    empty_text = rewritten(content, b'<c r="B4"', b'<c t="str" r="B4"')
    assert dataset(empty_text).y.tolist() == [0.5, 0.25]


def test_an_error_cell_is_located():
    [problem] = refusal(dataset, workbook(data=[["Title"], *ROWS, ["#DIV/0!", 1]])).errors
    assert (problem.code, problem.row, problem.line, problem.column) == ("not_a_number", 3, 5, "x")


def test_stated_dimensions_are_not_trusted():
    for stated in (b"A1:A1", b"A1:XFD1048576"):
        assert len(read_table(rewritten(workbook(data=ROWS), b"A1:B3", stated), LIMITS)) == 2


def test_a_workbook_past_a_limit_is_refused():
    content = workbook(data=ROWS)
    padded = rewritten(content, b"</sheetData>", b" " * 9_000_000 + b"</sheetData>")
    distant = rewritten(content, b'<row r="3"', b'<row r="99999999999"')
    for source, limits, code in [
        (padded, LIMITS, "workbook_too_large"),
        (distant, LIMITS, "workbook_too_large"),
        (content, Limits(max_rows=1), "too_many_rows"),
        (content, Limits(max_columns=1), "too_many_columns"),
    ]:
        error = refusal(read_table, source, limits)
        assert (type(error), error.errors[0].code) == (LimitError, code)


@pytest.mark.parametrize(
    ("damage", "code"),
    [
        (lambda content: content[:-40], "damaged_workbook"),
        (lambda content: rewritten(content, b"</sheetData>", b"<"), "damaged_workbook"),
        (lambda content: rewritten(content, b"0.25", b"many"), "damaged_workbook"),
        (lambda content: content.replace(b"xl/", b"wd/"), "unsupported_format"),
        (lambda _: b"\xd0\xcf\x11\xe0\xa1\xb1", "unsupported_format"),
        (lambda _: workbook(data=[]), "empty_file"),
        (lambda _: workbook(data=ROWS[1:]), "no_header"),
        (lambda _: workbook(data=[["x", "x"], [1, 2]]), "duplicate_column"),
    ],
)
def test_a_workbook_that_cannot_be_read_says_why(damage, code):
    assert refusal(read_table, damage(workbook(data=ROWS)), LIMITS).errors[0].code == code


def test_thousands_beside_decimal_commas_are_ambiguous_in_any_format():
    as_text = workbook(data=[["cells", "y"], ["1.200", "0,5"], ["980", "0,25"]])
    for content in (as_text, b'cells,y\n1.200,"0,5"\n980,"0,25"\n'):
        assert located(refusal(dataset, content)) == [("ambiguous_number", 1, "cells")]
