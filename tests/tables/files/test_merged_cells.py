import io

import pytest
from openpyxl import Workbook

from gpengine.errors import LimitError
from gpengine.tables import read_table
from gpengine.tables.files import merged_cells
from tests.tables.files.test_workbook import rewritten
from tests.tables.shorthand import LIMITS, added, dataset, located, refusal, warned

BODY = "A,1,2,3\nB,4,5,6\nA,7,8,9"


def merged(text, ranges):
    book = Workbook()
    for line in text.splitlines():
        book.active.append([int(c) if c.isdigit() else c or None for c in line.split(",")])
    for cells in ranges.split():
        book.active.merge_cells(cells)
    book.save(out := io.BytesIO())
    return out.getvalue()


@pytest.mark.parametrize("missing", ["error", "drop", "impute"])
def test_a_merged_cell_holds_for_every_row_and_column_that_it_covers(missing):
    content = merged("lab,t0,t1,y\nA,30,31,1\n,,32,2\n,37,,3\n\nB,5,6,4", "A2:A5 B2:B3 B4:C4")
    clean = b"lab,t0,t1,y\nA,30,31,1\nA,30,32,2\nA,37,37,3\nB,5,6,4"
    assert dataset(content, missing=missing).sha256 == dataset(clean).sha256


def test_a_blank_beside_a_merge_stays_blank():
    content = merged("lab,x,y\nA,1,1\n,2,2\n,3,3\nB,4,4", "A2:A3")
    assert located(refusal(dataset, content)) == [("missing_value", 3, "lab")]


def test_a_value_hidden_under_a_merge_is_not_read():
    content = merged("lab,x\nA,1\nB,2\nC,3\nD,4", "A4:A5")
    table = read_table(rewritten(content, b'ref="A4:A5"', b'ref="A2:A3"'), LIMITS)
    assert table.columns["lab"] == ["A", "A", "C", None]


def test_a_merged_target_is_one_measurement():
    made = dataset(merged("x,y\n1,5\n1,\n2,6\n3,7", "B2:B3"))
    assert (made.y.tolist(), warned(made)) == ([5, 6, 7], [("rows_dropped", "y")])
    assert "merged" in made.warnings[0].message
    assert added(made, merged("x,Y\n4,8\n4,", "B2:B3")).y.tolist() == [5, 6, 7, 8]


@pytest.mark.parametrize(
    ("top", "ranges", "names"),
    [
        ("Thaw study\nlab,a,b,y", "A1:D1", "lab,a,b,y"),
        ("Thaw study\n,a,b,y", "A1:C1", "Unnamed: 0,a,b,y"),
        ("lab,a,b,y\n", "A1:A2 B1:B2 C1:C2 D1:D2", "lab,a,b,y"),
        ("Conditions,,Results,\nlab,a,b,y", "A1:B1 C1:D1", "lab,a,b,y"),
        ("lab,Doses,,y\n,a,b,", "A1:A2 B1:C1 D1:D2", "lab,a,b,y"),
        ("lab,Doses,,y\n,a,b,", "B1:C1", "lab,a,b,y"),
        ("lab,Doses,,\n,a,b,y", "A1:A2 B1:D1", "lab,a,b,y"),
        ("lab,a,b,y\n,(mM),,", "A1:A2 C1:C2 D1:D2", "lab,a (mM),b,y"),
        ("In,,Out,\nlab,t,t,y", "A1:B1 C1:D1", "lab,In t,Out t,y"),
    ],
)
def test_merged_headers_give_each_column_one_name(top, ranges, names):
    table = read_table(merged(f"{top}\n{BODY}", ranges), LIMITS)
    assert (list(table.columns), table.lines) == (names.split(","), [3, 4, 5])
    assert table.columns["y"] == [3, 6, 9]


def test_columns_that_are_merged_all_the_way_down_are_one():
    table = read_table(merged("x,,y\n1,,2\n3,,4", "A1:B1 A2:B2 A3:B3"), LIMITS)
    assert table.columns == {"x": [1, 3], "y": [2, 4]}


def test_one_name_over_two_columns_is_refused():
    error = refusal(read_table, merged(f"lab,dose,,y\n{BODY}", "B1:C1"), LIMITS)
    assert located(error) == [("duplicate_column", None, "dose")]
    assert "merged" in str(error)


def test_a_range_costs_only_the_cells_of_the_table(monkeypatch):
    content = rewritten(merged("x,y\n1,2\n3,", "B2:B3"), b'ref="B2:B3"', b'ref="B2:XFD1048576"')
    assert read_table(content, LIMITS).columns == {"x": [1, 3], "y": [2, 2]}
    monkeypatch.setattr(merged_cells, "MOST_MERGED_CELLS", 1)
    assert isinstance(refusal(read_table, content, LIMITS), LimitError)
