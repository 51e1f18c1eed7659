import io

import numpy as np
import openpyxl
import pytest
from openpyxl.styles import Font

from gpengine import InputError
from tests.tables.ambiguities.sheets import brought_back, doses, question, readings
from tests.tables.shorthand import dataset, refusal, roles, warned

ROWS = [{"plot": f"P{k}", **row} for k, row in enumerate(doses())]
CLEAN = dataset(ROWS).sha256


def summary(rows, statistic, **cells):
    return {name: round(statistic([r[name] for r in rows]), 2) for name in ("dose", "y")} | cells


def sd(values):
    return np.std(values, ddof=1)


@pytest.mark.parametrize(
    "closing",
    [
        [summary(ROWS, sum, plot="Total")],
        [summary(ROWS, sum, plot="合計")],
        [summary(ROWS, sum, plot=None)],
        [summary(ROWS, sum, plot=None, dose="Summe")],
        [summary(ROWS, np.mean, plot="Mittelwert", dose=None)],
        [summary(ROWS, np.mean, plot="Moyenne"), summary(ROWS, sd, plot="Écart type")],
        [summary(ROWS, sd, plot="SD"), summary(ROWS, np.mean, plot="Mean")],
        [summary(ROWS, f, plot=f.__name__) for f in (np.mean, np.median, min, max, len)],
    ],
)
def test_closing_rows_are_left_out_whatever_they_are_called(closing):
    made = dataset(ROWS + closing)
    assert made.sha256 == CLEAN
    assert ("summary_row", "y") in warned(made)


def test_a_total_with_no_name_or_on_top_is_left_out():
    bare = doses()
    assert len(dataset([*bare, summary(bare, sum)]).y) == 24
    assert dataset([summary(ROWS, sum, plot="Alle"), *ROWS]).sha256 == CLEAN


def test_a_total_still_covers_the_rows_that_are_left_out():
    assert len(dataset([*ROWS, summary(ROWS, sum, plot="Σ")], exclude_rows=[2]).y) == 23


@pytest.mark.parametrize("names", [("Mean",), ("MW", "Stabw"), (None,)])
def test_the_mean_under_each_set_of_replicates_is_left_out(names):
    rows, bare = [], doses()
    for start in range(0, 24, 3):
        block = [row | {"rep": k} for k, row in enumerate(bare[start : start + 3], 1)]
        below = zip(names, (np.mean, sd), strict=False)
        rows += block + [summary(block, f, rep=n, dose=block[0]["dose"]) for n, f in below]
    assert dataset(rows).sha256 == CLEAN


def test_subtotals_and_their_grand_total_are_left_out():
    bare = doses(drugs="ABC")
    rows = []
    for drug in "ABC":
        own = [row for row in bare if row["drug"] == drug]
        rows += [*own, summary(own, sum, drug=f"{drug} Ergebnis", dose=None)]
    rows.append(summary(bare, sum, drug="Gesamtergebnis", dose=None))
    assert dataset(rows).sha256 == dataset(bare).sha256


def test_means_of_each_drug_at_the_foot_are_left_out():
    bare = [row | {"well": k} for k, row in enumerate(doses(drugs="AB"))]
    means = [
        summary([r for r in bare if r["drug"] == d], np.mean, drug=d, well="mean") for d in "AB"
    ]
    assert dataset(bare + means).sha256 == dataset(bare).sha256


def test_a_total_that_does_not_add_up_is_asked_about():
    rows = [*ROWS, {"plot": "Total", "dose": 500, "y": 12345.6}]
    assert (question(rows).code, question(rows).row) == ("ambiguous_rows", 25)
    assert [len(made.y) for made in readings(rows)] == [24, 25]


def test_a_total_can_be_brought_back():
    assert len(brought_back([*ROWS, summary(ROWS, sum, plot="Total")], "summary_row").y) == 25


def test_a_level_called_total_and_a_centre_point_are_results():
    assert dataset(doses(drugs=("free", "total"))).warnings == ()
    corners = [{"a": a, "b": b, "y": 50 + 3.1 * a + 1.7 * b} for a in (-1, 1) for b in (-1, 1)]
    centres = [{"a": 0, "b": 0, "y": y} for y in (50.4, 50.1, 50.1)]
    assert len(dataset(corners + centres).y) == 7


def failing(rows, bad):
    return [
        row | ({"QC": "Fail", "y": 3.0 + k} if k in bad else {"QC": "Pass"})
        for k, row in enumerate(rows)
    ]


def test_runs_that_failed_qc_are_left_out_even_if_the_column_is_not_wanted():
    rows = failing(doses(), {3, 7, 10, 11})
    for fields in ({}, {"ignore": "QC"}, {"features": "dose"}):
        assert sorted(set(range(1, 25)) - set(dataset(rows, **fields).rows)) == [4, 8, 11, 12]
    assert len(brought_back(rows, "rows_flagged").y) == 24
    assert len(dataset(rows, include_rows=[4]).y) == 21
    assert roles(dataset(rows, categorical="QC"))["QC"] == "categorical"


def test_a_specification_that_sound_results_miss_is_asked_about():
    rows = [row | {"QC": "Pass" if row["y"] > 150 else "Fail"} for row in doses()]
    assert [len(made.y) for made in readings(rows)] == [18, 24, 24]


def test_a_status_that_splits_the_study_in_half_is_a_factor():
    rows = doses(drugs=("normal", "failure"))
    rows = [{"status": row.pop("drug"), **row} for row in rows]
    assert roles(dataset(rows)) == {"status": "categorical", "dose": "numeric"}


def test_a_remark_that_a_run_went_wrong_is_asked_about():
    notes = {4: "well contaminated", 9: "not contaminated after all"}
    rows = [row | {"notes": notes.get(k)} for k, row in enumerate(doses(), 1)]
    assert question(rows).row == 4
    assert [len(made.y) for made in readings(rows)] == [23, 24]


@pytest.mark.parametrize("how", ["hidden", "struck"])
def test_hidden_and_struck_rows_are_asked_about(how):
    book = openpyxl.Workbook()
    for cells in [("dose", "y"), *(row.values() for row in doses())]:
        book.active.append(list(cells))
    for line in (5, 6):
        if how == "hidden":
            book.active.row_dimensions[line].hidden = True
        else:
            book.active.cell(line, 2).font = Font(strike=True)
    book.save(out := io.BytesIO())
    asked = question(out.getvalue())
    assert (asked.row, asked.line) == (4, 5)
    assert [len(made.y) for made in readings(out.getvalue())] == [22, 24]
    assert len(dataset(out.getvalue(), exclude_lines=[5, 6]).y) == 22


@pytest.mark.parametrize("seed", range(20))
def test_means_above_their_blocks_take_no_true_row_with_them(seed):
    rows, clean = [], doses(seed)
    for start in range(0, 24, 3):
        block = [row | {"rep": k + 1} for k, row in enumerate(clean[start : start + 3])]
        mean = round(np.mean([row["y"] for row in block]), 2)
        rows += [block[0] | {"rep": "Mean", "y": mean}, *block]
    assert dataset(rows).y.tolist() == [row["y"] for row in clean]


def test_a_cell_line_called_sum_is_a_level():
    made = dataset(doses(drugs=("SUM 149", "MCF 7")))
    assert (len(made.y), made.warnings) == (48, ())


@pytest.mark.parametrize(
    ("header", "fine", "bad"),
    [
        ("check", "OK", "KO"),
        ("pump", "OK", "clogged"),
        ("Gültig", "ja", "nein"),
        ("Excl.", "", "x"),
    ],
)
def test_failed_runs_under_other_words_are_never_fitted_unasked(header, fine, bad):
    rows = [row | {header: bad if k in (3, 10) else fine} for k, row in enumerate(doses())]
    try:
        made = dataset(rows)
    except InputError:
        made = readings(rows)[0]
    assert sorted(set(range(1, 25)) - set(made.rows)) == [4, 11]


def test_a_block_pasted_twice_counts_once():
    rows = doses()
    assert dataset(rows + rows[6:18]).y.tolist() == dataset(rows).y.tolist()
    assert len(brought_back(rows + rows[6:18], "duplicate_rows").y) == 36


def test_headings_in_a_column_of_numbers_name_the_rows_under_them():
    clean = doses(drugs="AB")
    bare = [{"dose": row["dose"], "y": row["y"]} for row in clean]
    rows = [{"dose": "Drug A"}, *bare[:24], {"dose": "Drug B"}, *bare[24:]]
    made = dataset(rows, **refusal(dataset, rows).errors[0].choices[0].fields)
    assert roles(made) == {"dose": "numeric", "dose heading": "categorical"}
    assert made.y.tolist() == [row["y"] for row in clean]
