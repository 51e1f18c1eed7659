import pytest

from gpengine.limits import Limits
from gpengine.tables import read_blocks, read_table
from gpengine.tables.files import csv_file
from tests.tables.shorthand import LIMITS, dataset, located, refusal


@pytest.mark.parametrize(
    "above",
    [
        "Operator:,Smith\nDate:,2024-03-01\n",
        "Operator,Smith,\nGain,35,\n,,\n",
        "Thaw study, May\n",
        "# one, two, three, four, five\n",
        "Operator:,Smith,Gain:,35\n",
        ",Results,\n",
    ],
)
@pytest.mark.parametrize("delimiter", ",;\t")
def test_settings_above_the_header_are_skipped(above, delimiter):
    text = (above + "lab,x,y\nA,1,2\nB,3,4\n").replace(",", delimiter)
    table = read_table(text.encode(), LIMITS)
    assert table.columns == {"lab": ["A", "B"], "x": ["1", "3"], "y": ["2", "4"]}
    assert (table.lines[0], table.delimiter) == (above.count("\n") + 2, delimiter)


@pytest.mark.parametrize("header", ["id,lab,x", ",lab,x", "#,lab,x", "Well:,Lab:,x:"])
def test_a_first_row_of_words_is_not_the_header(header):
    assert len(read_table(f"{header}\nS1,A,warm\nS2,A,1\n".encode(), LIMITS)) == 2


@pytest.mark.parametrize("rows_each", [1, 2, 4, 9])
def test_blocks_add_up_to_the_table(rows_each, monkeypatch):
    monkeypatch.setattr(csv_file, "PIECE", 3)
    content = b'Title\r\nid ;x;;\r\n007;1;;\r\n\r\n"a\r\nb";2;;\r\nc;3\r\nd;4,5;late;\r\n'
    blocks = list(read_blocks(content, LIMITS, rows_each=rows_each))
    assert max(map(len, blocks)) == min(rows_each, 4)
    assert [line for block in blocks for line in block.lines] == [3, 5, 7, 8]
    assert [cell for b in blocks for cell in b.columns["id"]] == ["007", "a\r\nb", "c", "d"]
    for block in blocks:
        assert block.headers == {"id": "id ", "x": "x", "Unnamed: 2": ""}
        assert block.decimal_comma


def test_blocks_count_rows_through_the_whole_file():
    content = b"x,y\n1,2\n3,4\n5,6,7\n"
    assert [list(b.misshapen) for b in read_blocks(content, LIMITS, rows_each=2)] == [[], [0]]
    error = refusal(dataset, content)
    assert located(error) == [("too_many_cells", 3, None)]
    error = refusal(list, read_blocks(content, Limits(max_rows=2), rows_each=2))
    assert located(error) == [("too_many_rows", None, None)]


def test_a_report_is_named_as_one_when_the_target_lacks_its_unit():
    report = b"Image;cells-1\nOperator;Ada\nViability (%);68.2\nLive (cells/ml);2.45E6\n"
    assert "on line 3, so the file may be a report" in str(refusal(dataset, report, "viability"))


def test_a_real_report_is_not_taken_for_a_table(real_tables):
    path = real_tables / "instrument_exports" / "chemometec_nucleoview_example01.csv"
    assert "may be a report" in str(refusal(dataset, path, "Viability (%)"))


@pytest.mark.parametrize("delimiter", "\t;")
def test_a_list_of_wells_does_not_outvote_decimal_points(delimiter):
    text = "wells|x|z|y\n1,2|1.234|1,200|0.5\n3|2.345|980|0.25\n".replace("|", delimiter)
    error = refusal(dataset, text.encode(), ignore=["wells"])
    assert located(error) == [("ambiguous_number", 1, "z")]
