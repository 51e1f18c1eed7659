import pytest

import gpengine
from gpengine.tables import TableOptions, append, read_table
from tests.tables.shorthand import LIMITS, dataset, located, refusal, warned

RAGGED = b"lab,x,y\nA,warm,0.1\nA,2,5,0.2\nB,3,0.3\nB,4,0.4\nA,Smith,J,,9\nA,6,0.6\n"


def test_validate_lists_ragged_lines_with_the_other_problems():
    report = gpengine.validate(RAGGED, "y")
    assert [(e["code"], e["row"], e["line"]) for e in report["errors"]] == [
        ("not_a_number", 1, 2),
        ("too_many_cells", 2, 3),
        ("too_many_cells", 5, 6),
    ]
    assert "`exclude_rows`" in report["errors"][1]["message"]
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
    def added(content, **own):
        parent = dataset(b"lab,x,y\nA,1,0.5\nB,2,0.7\n")
        return append(parent, read_table(content, LIMITS), TableOptions(target="y"), LIMITS, **own)

    assert [row for _, row, _ in located(refusal(added, RAGGED))] == [1, 2, 5]
    assert located(refusal(added, b"lab,x,y\nA,1,,5\n")) == [("too_many_cells", 1, None)]
    assert added(RAGGED, exclude_rows=[1, 2, 5]).y.tolist() == [0.5, 0.7, 0.3, 0.4, 0.6]
