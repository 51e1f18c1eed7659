from functools import partial

import pytest

import gpengine
from tests.tables.shorthand import added, dataset, located, refusal, warned

RAGGED = b"lab,x,y\nA,warm,0.1\nA,2,5,0.2\nB,3,0.3\nB,4,0.4\nA,Smith,J,,9\nA,6,0.6\n"


def test_validate_lists_ragged_lines_with_the_other_problems():
    report = gpengine.validate(RAGGED, "y")
    assert [(e["code"], e["row"], e["line"]) for e in report["errors"]] == [
        ("not_a_number", 1, 2),
        ("too_many_cells", 2, 3),
        ("too_many_cells", 5, 6),
    ]
    assert "`exclude_lines`" in report["errors"][1]["message"]
    assert (report["total"], report["target"]["kind"]) == (3, "fraction")
    assert [feature["role"] for feature in report["features"]] == ["group", "numeric"]


@pytest.mark.parametrize("options", [{}, {"missing": "drop"}, {"target": "z"}])
def test_a_ragged_line_is_never_dropped_for_its_blanks(options):
    error = refusal(dataset, b"x,y\n1,2\n2,,3\n,4,5\n5,6\n", **options)
    assert located(error)[-2:] == [("too_many_cells", 2, None), ("too_many_cells", 3, None)]


def test_a_file_of_ragged_lines_is_not_called_short():
    error = refusal(dataset, b"x,y\n1,2,5\n2,3,5\n")
    assert located(error) == [("too_many_cells", 1, None), ("too_many_cells", 2, None)]


def test_ragged_lines_can_be_excluded():
    made = dataset(RAGGED, exclude_rows=[1, 2, 5])
    assert made.sha256 == dataset(b"lab,x,y\nB,3,0.3\nB,4,0.4\nA,6,0.6\n").sha256
    assert warned(made) == [("rows_excluded", None)]


def test_added_rows_are_treated_alike():
    add = partial(added, dataset(b"lab,x,y\nA,1,0.5\nB,2,0.7\n"))
    assert [row for _, row, _ in located(refusal(add, RAGGED))] == [1, 2, 5]
    assert located(refusal(add, b"lab,x,y\nA,1,,5\n")) == [("too_many_cells", 1, None)]
    assert add(RAGGED, exclude_rows=[1, 2, 5]).y.tolist() == [0.5, 0.7, 0.3, 0.4, 0.6]


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("x,y,notes\n1,2,\n3,5,4,\n4,5,ok\n", [2]),
        ("x,y,notes\n1,2\n3,5,4\n4,5,ok\n", [2]),
        ("x,y,notes\n1,5,2,\n3,5,4,\n", [1, 2]),
        ("x,y,z\n1,2,3\n3,4,87,5%\n3,5,4,\n4,5,6\n", [2, 3]),
        ("x,y,z\n1,2,3,\n3,5,4,,\n4,5,6,\n", [2]),
        ("x,y,\n1,2,\n3,5,4,\n4,5,\n", [2]),
        ("x,y,\n1,5,2,\n3,5,4,\n", [1, 2]),
        ("x,y,\n1,2\n3,5,4\n4,5\n", [2]),
        ("x,y,a,b\n1,2,,\n-3,5E-3,4,,\n4,5,,\n", [2]),
        ("x,y,a\n1,2,\n1,234.5,4,\n4,5,\n", [2]),
    ],
)
def test_a_decimal_comma_is_noticed_though_it_only_pushes_out_a_blank(content, rows):
    error = refusal(dataset, content.encode(), features=["x"])
    assert located(error) == [("too_many_cells", row, None) for row in rows]
    assert all("decimal comma" in problem.message for problem in error.errors)


@pytest.mark.parametrize(
    "content",
    [
        "x,y,z\n1,2,3,\n3,4,5,\nEnd of report\n",
        "x,y,z\n1,2,3\n3,4.0,5.5,\n",
        "x;y;z\n1;2;3\n3;4;5;\n",
        "x,y,notes\n1,2,7\n3,4,\n",
        "x,y,Errors\n1,2,0,\n3,4,0,\n",
        "x,y,z,,\n1,2,3\n3,4,5,,\n",
        ",x,y\n0,1,2,\n1,3,4,\n",
    ],
)
def test_a_harmless_trailing_field_is_no_error(content):
    made = dataset(content.encode(), features=["x"], exclude_rows=[3] if "End" in content else [])
    assert (made.x.tolist(), made.y.tolist()) == ([[1], [3]], [2, 4])


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    ("content", "line"),
    [
        ('x|y|note\n1|2|"cloudy\n2|3|ok\n3|4|dish of 6"\n4|5|\n5|6|\n', 2),
        ('x|y|note\n1|2|thawed\n2|3|"\n3|4|"\n4|5|\n', 3),
        ('lab|x|y\n"A|1|2\nB|2|3"\nA|3|4\nB|4|5\n', 2),
        ('x|"y\n1|2\n2|3\n', 1),
        ('x|y\n"1,5|2,5\n2,5|3,5\n3,5|4,5\n', 2),
    ],
)
def test_stray_quotes_never_swallow_rows(content, line, delimiter):
    error = refusal(dataset, content.replace("|", delimiter).encode())
    assert [(e.code, e.line) for e in error.errors] == [("malformed_csv", line)]


def test_a_note_may_have_commas_on_several_lines():
    assert dataset(b'x,note,y\n1,"a, b\nc, d",2\n3,5" dish,4\n').y.tolist() == [2, 4]


def test_a_stray_quote_in_a_label_is_pointed_out():
    error = refusal(dataset, b'lab,x,y\nA,1,2\nA",2,3\nB,3,4\nB,4,5\n')
    assert located(error) == [("ambiguous_label", 2, "lab")]
