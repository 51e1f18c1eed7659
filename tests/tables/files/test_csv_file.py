import pytest

from gpengine.errors import LimitError
from gpengine.limits import Limits
from gpengine.tables import read_table
from tests.tables.shorthand import LIMITS, dataset, located, refusal, warned

CLEAN = "lab,T (°C),conc µM,y\nZürich,30.5,0,0.5\nZürich,37,1.125,0.25\nOslo,-4,1200,0.75\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SAVED_AS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "no final newline": CLEAN.rstrip().encode(),
    "semicolons": CLEAN.replace(",", ";").encode(),
    "decimal commas": SEMICOLONS.encode("cp1252"),
    "thousands": SEMICOLONS.replace("1200", "1.200,0").encode(),
    "spaced thousands": SEMICOLONS.replace("1200", "1\xa0200").encode(),
    "sep line": ("sep=;\n" + SEMICOLONS).encode(),
    "tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "tabs and decimal commas": SEMICOLONS.replace(";", "\t").encode(),
    "bars": CLEAN.replace(",", "|").encode(),
    "empty rows": ("\n" + CLEAN.replace("\n", "\n,,,\n \n")).encode(),
    "trailing field": CLEAN.replace("\n", ",\n").encode(),
    "trailing field below the header": CLEAN.replace("5\n", "5,\n").encode(),
    "spaces": CLEAN.replace(",", " , ").encode(),
    "quotes": "".join('"' + row.replace(",", '","') + '"\n' for row in CLEAN.splitlines()).encode(),
    "title": ("Thaw study,,,\n# by Ann, in May\n\n" + CLEAN).encode(),
    "minus sign": CLEAN.replace("-", "−").encode(),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(content):
    made = dataset(content)
    assert [feature.column for feature in made.schema.features] == ["lab", "T (°C)", "conc µM"]
    assert made.schema.features[0].levels == ("Oslo", "Zürich")
    assert made.x.tolist() == [[1, 30.5, 0], [1, 37, 1.125], [0, -4, 1200]]
    assert made.y.tolist() == [0.5, 0.25, 0.75]
    assert made.rows.tolist() == [1, 2, 3]
    assert made.warnings == ()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("header", ["µM", "°C", "T (°C)", "µ°", "µMé", "conc°C ×", "aé–é", "m²"])
def test_a_short_header_keeps_its_symbols(header, encoding):
    assert list(read_table(f"{header},y\n1,2\n".encode(encoding), LIMITS).columns) == [header, "y"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("label", ["b×", "a µMé", "° ", "Zürich"])
def test_a_symbol_far_down_the_file_is_kept(label, encoding):
    content = ("x,y\n" + "a,1\n" * 2000 + f"{label},2\n").encode(encoding)
    assert read_table(content, LIMITS).columns["x"][-1] == label


def test_a_problem_gives_its_row_and_its_line():
    error = refusal(dataset, b'Title\n\nx,note,y\n1,"two\nlines",2\n\nwarm,,3\n4,,5\n')
    [problem] = error.errors
    assert (problem.row, problem.line, problem.column, problem.value) == (2, 7, "x", "warm")


def test_commas_in_the_headers_of_a_semicolon_file_are_not_separators():
    made = dataset(b"conc, mM;y\n1,5;2\n2,5;3\n")
    assert made.schema.features[0].column == "conc, mM"
    assert made.x.tolist() == [[1.5], [2.5]]


def test_semicolons_in_the_cells_of_a_comma_file_are_not_separators():
    made = dataset(b"mix,y\na;b,2\na;b,3\na;c,4\n")
    assert made.schema.features[0].levels == ("a;b", "a;c")


def test_a_short_row_ends_in_blanks():
    made = dataset(b"x,y,notes\n1,2\n2,3,cloudy\n")
    assert made.y.tolist() == [2, 3]
    assert warned(made) == [("column_ignored", "notes")]


@pytest.mark.parametrize(
    ("content", "code", "line"),
    [
        (b"", "empty_file", None),
        (b" \n,,\n", "empty_file", None),
        (b"x,y\n", "too_few_rows", None),
        (b"1,2\n3,4\n5,6\n", "no_header", 1),
        (b"x,y, x\n1,2,3\n", "duplicate_column", 1),
        (b'x,y\n1,2\n"3,4\n5,6\n', "malformed_csv", 3),
        (b"x,y\n1,2\n3,5,4\n", "too_many_cells", 3),
        (b"x,y\n1,2\n" + b"9" * 200_000, "malformed_csv", 3),
        (b"PK\x03\x04\x14\x00", "damaged_workbook", None),
        (b"\x89PNG\r\n\x1a\n\x00\x00", "unsupported_format", None),
        (b'x,y\n"1,234",2\n900,3\n', "ambiguous_number", 2),
        (b"x;y\n1.234;2,5\n900;3\n", "ambiguous_number", 2),
        (b"x;y\n1.234;2\n900;3\n", "ambiguous_number", 2),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_file_that_cannot_be_read_says_why(content, code, line):
    assert [(e.code, e.line) for e in refusal(dataset, content).errors] == [(code, line)]


def test_a_report_is_told_from_a_table():
    report = b"Counter report\nOperator;Ann\nViability (%);68.2\nLive;2.4E6\n"
    assert "line 3, so the file may be a report" in str(refusal(dataset, report, "Viability (%)"))


@pytest.mark.parametrize(
    ("limits", "code"),
    [(Limits(max_rows=2), "too_many_rows"), (Limits(max_columns=3), "too_many_columns")],
)
def test_a_file_past_a_limit_is_refused(limits, code):
    error = refusal(read_table, CLEAN.encode(), limits)
    assert isinstance(error, LimitError)
    assert located(error) == [(code, None, None)]


def test_a_file_on_its_limits_is_read():
    assert len(read_table(SAVED_AS["trailing field"], Limits(max_rows=3, max_columns=4))) == 3
