"""Tables side by side, settings above the header, other code pages, .xls and Strict Open XML."""

import datetime as dt
import io
import zipfile

import pytest
import xlwt

import gpengine
from gpengine.tables import read_table
from tests.tables.files.test_plates import SAVES, beside, long, plate, stacked
from tests.tables.files.test_workbook import workbook
from tests.tables.shorthand import LIMITS, dataset, refusal

LEFT = [["dose", "y"], [1, 9.5], [2, 7.5], [4, 4.5], [8, 2.5]]
RIGHT = [["dose", "y"], [1, 8.5], [3, 5.5], [9, 1.5], []]


@pytest.fixture(params=SAVES)
def save(request):
    return SAVES[request.param]


def results(content, target="y", **fields):
    return dataset(content, target, **fields).y.tolist()


@pytest.mark.parametrize(
    "rows",
    [
        beside(LEFT, RIGHT),
        beside(LEFT, RIGHT, gap=0),
        [["Study 4"], [], *beside([["Drug A"], *LEFT], [["Drug B"], *RIGHT], gap=2)],
        beside([*LEFT, []], [[], *RIGHT]),
    ],
)
def test_tables_side_by_side_are_offered(save, rows):
    (problem,) = refusal(results, save(rows)).errors
    found = [results(save(rows), **choice.fields) for choice in problem.choices]
    assert (problem.code, found) == ("several_tables", [[9.5, 7.5, 4.5, 2.5], [8.5, 5.5, 1.5]])


def test_tables_that_touch_are_told_apart_by_their_headers(save):
    rows = [["dose WT", "y WT", "dose KO", "y KO"], *([*row, *row] for row in LEFT[1:])]
    (problem,) = refusal(results, save(rows), "y WT").errors
    assert [c.fields["sheet_columns"] for c in problem.choices] == ["A:B", "C:D", "A:D"]


def test_a_result_to_come_beside_an_empty_column_splits_nothing():
    assert results(b"T,pH,,y,note\n20,5,,1.1,\n25,6,,2.3,\n30,7,,,\n35,5,,4.2,") == [1.1, 2.3, 4.2]


def test_an_empty_column_within_a_table_splits_nothing(save):
    settings = [["lab", "temp"], ["A", 20], ["A", 30], ["B", 20], ["B", 30]]
    assert results(save(beside(settings, LEFT))) == [9.5, 7.5, 4.5, 2.5]
    (problem,) = refusal(results, save(beside(settings, RIGHT))).errors
    assert results(save(beside(settings, RIGHT)), **problem.choices[-1].fields) == [8.5, 5.5, 1.5]


@pytest.mark.parametrize(
    "top",
    [
        [["Operator", "AB", "Date", "2026-05-04", "Gain", 60]],
        [["Instrument", "Mode", "Gain"], ["Spark", "Top", 60]],
        [["Gain=60", "Mode=Top", "Flashes=25"]],
        [["Thaw study", "May", "Lab"], []],
        [["Gain", 50, "Flashes", 25], ["Ex", 485, "Em", 520], ["Z", 20000, "Lag", 0]],
    ],
)
def test_a_wide_row_of_settings_is_passed_over(save, top):
    assert results(save([*top, *LEFT])) == [9.5, 7.5, 4.5, 2.5]


CYRILLIC = "среда;доза;выход\nА;1;0,9\nА;2;0,7\nБ;1;0,8\nБ;2;0,4\n"


def test_another_code_page_is_read_and_kept():
    model = gpengine.fit(CYRILLIC.encode("cp1251"), "выход", encoding="windows-1251")
    assert model.schema.features[0].levels == ("А", "Б")
    more = "среда;доза;выход\nБ;3;0,2\n"
    for content in (more.encode("cp1251"), more.encode(), more.encode("utf-16")):
        assert model.update(content).schema.features[0].levels == ("А", "Б")
        assert len(model.predict(content)) == 1
    assert len(model.predict(more.encode("koi8-r"), encoding="koi8-r")) == 1


@pytest.mark.parametrize(
    ("encoding", "code"),
    [("ascii", "unsupported_format"), *((e, "invalid_field") for e in ("no", "zip", "punycode"))],
)
def test_a_wrong_encoding_is_refused(encoding, code):
    error = refusal(gpengine.fit, CYRILLIC.encode("cp1251"), "y", encoding=encoding)
    assert error.errors[0].code == code


def old_workbook(rows, styles=(), prepare=lambda book, sheet: None):
    book = xlwt.Workbook()
    sheet, styles = book.add_sheet("Data"), dict(styles)
    for k, row in enumerate(rows):
        for j, cell in enumerate(row):
            sheet.write(k, j, cell, styles.get((k, j), xlwt.Style.default_style))
    prepare(book, sheet)
    book.save(out := io.BytesIO())
    return out.getvalue()


def test_an_old_workbook_is_read_as_it_is_shown():
    formats = ["0%", "000", "yyyy-mm-dd", "h:mm:ss", "[h]:mm:ss"]
    styles = {(1, j): xlwt.easyxf(num_format_str=each) for j, each in enumerate(formats)}
    row = [0.87, 7, dt.date(2024, 2, 1), dt.time(0, 30), 1.5, True, 2.0, "µ"]
    table = read_table(old_workbook([list("abcdefgh"), row], styles), LIMITS)
    shown = ["87%", "007", dt.datetime(2024, 2, 1), dt.time(0, 30), dt.timedelta(1.5), True, 2, "µ"]
    assert [cells[0] for cells in table.columns.values()] == shown


def test_a_number_too_large_for_its_date_format_stays_a_number():
    styles = {(1, 0): xlwt.easyxf(num_format_str="yyyy-mm-dd")}
    table = read_table(old_workbook([["a", "b"], [20240102, 1]], styles), LIMITS)
    assert table.columns["a"] == [20240102]


def test_an_old_workbook_keeps_its_marks():
    def prepare(book, sheet):
        sheet.write_merge(1, 2, 2, 2, "A")
        sheet.row(3).hidden = True
        hidden = book.add_sheet("Old")
        hidden.visibility = 1
        for k in range(9):
            hidden.write(k // 3, k % 3, "x")

    struck = {(4, 1): xlwt.easyxf("font: struck_out on")}
    table = read_table(old_workbook([[*LEFT[0], "lab"], *LEFT[1:]], struck, prepare), LIMITS)
    assert (table.columns["lab"], table.hidden) == (["A", "A", None, None], {4})
    assert table.struck == {"y": {5}}


def test_an_old_workbook_may_hold_plates():
    assert dataset(old_workbook(stacked(plate()))).sha256 == long(plate())


def test_a_damaged_old_workbook_is_refused():
    content = old_workbook(LEFT)
    for end in (9, 600, 1500, len(content) - 900):
        code = refusal(read_table, content[:end], LIMITS).errors[0].code
        assert code in ("damaged_workbook", "unsupported_format")


def test_strict_open_xml_is_read():
    usual, strict, out = (
        "http://schemas.openxmlformats.org",
        "http://purl.oclc.org/ooxml",
        io.BytesIO(),
    )
    with zipfile.ZipFile(io.BytesIO(workbook(S=LEFT))) as old, zipfile.ZipFile(out, "w") as new:
        for name in old.namelist():
            xml = old.read(name).decode().replace("<workbook ", '<workbook conformance="strict" ')
            for part in ("spreadsheetml", "officeDocument", "drawingml"):
                xml = xml.replace(f"{usual}/{part}/2006/", f"{strict}/{part}/")
            new.writestr(name, xml)
    assert results(out.getvalue()) == [9.5, 7.5, 4.5, 2.5]
