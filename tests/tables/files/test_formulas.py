import io

import pandas as pd
import polars as pl
import pytest

from gpengine.tables import read_table
from tests.tables.files.test_sheet_marks import without_references, writing
from tests.tables.files.test_workbook import rewritten
from tests.tables.shorthand import LIMITS, located, refusal

ROWS = [["x", "y"], [1], [2], [3]]
EVERY_ROW = [("uncomputed_formula", row, "y") for row in (1, 2, 3)]


def with_results(results, mode="auto", number_format="General"):
    with writing(out := io.BytesIO(), ROWS) as (book, sheet):
        book.set_calc_mode(mode)
        style = book.add_format({"num_format": number_format})
        for line, result in enumerate(results, 2):
            sheet.write_formula(f"B{line}", f"=A{line}-1", style, result)
    return out.getvalue()


def problems(content):
    return located(refusal(read_table, content, LIMITS))


@pytest.mark.parametrize("mode", ["auto", "manual", "auto_except_tables"])
@pytest.mark.parametrize("number_format", ["General", "0%", "yyyy-mm-dd"])
def test_the_zeros_that_xlsxwriter_saves_are_not_results(mode, number_format):
    content = with_results([0, 0, 0], mode, number_format)
    assert problems(content) == problems(without_references(content)) == EVERY_ROW


def test_formulas_from_frames_are_refused():
    frame = pd.DataFrame({"x": [1, 2, 3], "y": ["=A2*2", "=A3*2", "=A4*2"]})
    for engine in ("xlsxwriter", "openpyxl"):
        frame.to_excel(out := io.BytesIO(), index=False, engine=engine)
        assert problems(out.getvalue()) == EVERY_ROW
    pl.DataFrame({"x": [1, 2, 3]}).write_excel(out := io.BytesIO(), formulas={"y": "=[@x]*2"})
    assert problems(out.getvalue()) == EVERY_ROW
    pl.DataFrame({"y": [0, 2, 3]}).write_excel(out := io.BytesIO(), column_totals=True)
    assert problems(out.getvalue()) == [("uncomputed_formula", 4, "y")]


@pytest.mark.parametrize("results", [[0, 1, 2], [0, "none", 0], [0.0, 0.0, 0.0], [False] * 3])
def test_results_that_xlsxwriter_was_given_are_read(results):
    assert read_table(with_results(results), LIMITS).columns["y"] == results


@pytest.mark.parametrize(
    "calculation",
    [
        b'calcId="191029"',  # Excel
        b'iterateCount="100" refMode="A1" iterate="false" iterateDelta="0.0001"',  # LibreOffice
        b'calcId="191029" calcMode="manual"',
        b'fullCalcOnLoad="false"',
        b"",
    ],
)
def test_computed_zeros_are_read(calculation):
    stale = b'calcId="124519" fullCalcOnLoad="1"'
    content = rewritten(with_results([0, 0, 0]), stale, calculation, "xl/workbook.xml")
    assert read_table(content, LIMITS).columns["y"] == [0, 0, 0]


def test_results_vouch_only_for_their_own_formula():
    with writing(out := io.BytesIO(), [["x", "y"], [0], [1], [2]]) as (_, sheet):
        sheet.write_formula("B2", "=A2*2", None, 0)
        sheet.write_formula("B3", "=A3*2", None, 2)
        sheet.write_formula("B4", "=SUM(B2:B3)")
    assert problems(out.getvalue()) == EVERY_ROW[2:]


def test_the_zeros_that_pad_an_array_formula_are_not_results():
    def array(first, rest=()):
        with writing(out := io.BytesIO(), [*ROWS, [4, 0]]) as (_, sheet):
            sheet.write_array_formula("B2:B4", "{=A2:A4-1}", None, first)
            sheet.write_column("B3", rest)
        return out.getvalue()

    assert problems(array(0)) == EVERY_ROW
    assert problems(array(5)) == EVERY_ROW[1:]
    assert read_table(array(0, [1, 2]), LIMITS).columns["y"] == [0, 1, 2, 0]


def test_formulas_outside_the_table_do_not_matter():
    rows = [["Mean:", "=AVERAGE(B4:B5)"], [], ["x", "y"], [1, 0], [2, 0]]
    with writing(out := io.BytesIO(), rows) as (book, _):
        book.add_worksheet().write("A1", "=1+1")
    assert read_table(out.getvalue(), LIMITS).columns == {"x": [1, 2], "y": [0, 0]}
