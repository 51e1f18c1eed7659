"""Rows are named so that their owner can find them."""

import numpy as np
import pytest

import gpengine
from gpengine.tables import ReadingOptions
from tests.client.assay import QUICK, as_csv
from tests.service.harness import rows_of


@pytest.mark.parametrize(
    ("typed", "rows"),
    [("4-6, 17", (4, 5, 6, 17)), (["3 – 1", 9], (1, 2, 3, 9)), ("2;5 8", (2, 5, 8)), (7, (7,))],
)
def test_row_numbers_may_be_ranges(typed, rows):
    assert ReadingOptions.checked({"exclude_lines": typed}).exclude_lines == rows


@pytest.mark.parametrize("typed", ["4-", "a", "1-2-3", "0", "1-999999999", "1.5"])
def test_anything_else_is_refused(typed):
    with pytest.raises(gpengine.InputError, match="exclude_lines"):
        ReadingOptions.checked({"exclude_lines": typed})


def test_a_message_about_a_file_gives_its_lines_and_about_a_plate_its_wells():
    table = rows_of(x=range(6), y=[1, "", 3, "", 5, 7])
    for source, words in ((table, "2 rows: 2, 4."), (as_csv(table).encode(), "2 lines: 3, 5.")):
        assert gpengine.validate(source, "y")["warnings"][0]["message"].endswith(words)
    plate = b"dose,1,2,3\nA,0,10,100\nB,0,10,100\n\ny,1,2,3\nA,98,51,9\nB,101,48,11\n"
    found = gpengine.validate(plate, "y", exclude_rows=[5])["warnings"]
    assert any("well B2 on line" in warning["message"] for warning in found)


def test_every_faulty_row_is_listed():
    found = gpengine.validate(
        rows_of(x=[f"lost{k}" if k % 4 else k for k in range(400)], y=range(400)),
        "y",
        numeric=["x"],
    )
    assert found["faulty_rows"] == [k + 1 for k in range(400) if k % 4]


def test_an_outlier_keeps_its_file_and_line_through_batches_and_saving():
    x = np.arange(30)
    y = x / 5 + np.random.default_rng(0).normal(0, 0.05, 30) + 8 * (x == 14)
    rows = rows_of(id=[f"S{k}" for k in x], x=x.tolist(), y=y.tolist())
    model = gpengine.fit(
        as_csv(rows[::2]).encode(), "y", source="a.csv", id_column="id", numeric=["x"], **QUICK
    )
    model = gpengine.load(model.update(rows[1::2]).update(retract=["S0"]).to_bytes())
    odd = model.diagnostics().outliers[0]
    assert (odd["source"], odd["line"], odd["id"], odd["conditions"]) == (
        "a.csv",
        9,
        "S14",
        {"x": 14},
    )
    assert "line 9 of a.csv (S14)" in model.diagnostics().summary


def test_the_typical_miss_is_the_median():
    x = np.arange(40)
    y = x / 5 + np.random.default_rng(0).normal(0, 0.07, 40) + 70 * (x == 14)
    found = gpengine.fit({"x": x, "y": y}, "y").diagnostics()
    misses = [abs(row["observed"] - row["mean"]) for row in found.cross_validation["rows"]]
    assert found.cross_validation["median_miss"] == pytest.approx(np.median(misses))
    assert f"typically missed by {np.median(misses):.2g}," in found.summary
    assert "RMSE to 11." in found.summary


def test_columns_of_one_name_stay_apart_in_added_rows():
    table = b"Total,x,Total,y\n" + b"".join(b"%d,%d,7,%d\n" % (k % 3, k, k * k) for k in range(8))
    given = {}
    for label in ("They are one table", "They are different columns"):
        (question,) = gpengine.validate(table, "y", **given)["errors"]
        given |= next(own["fields"] for own in question["choices"] if own["label"] == label)
    model = gpengine.fit(table, "y", numeric=["1st Total", "x"], **given, **QUICK)
    assert model.update(b"Total,x,Total,y\n1,8,7,64\n").describe()["n_rows"] == 9


def test_a_range_may_span_an_empty_line_but_a_number_must_hold_a_row():
    text = b"x,y\n1,1\n2,2\n\n3,3\n4,4\n5,6\n6,7\n"
    assert gpengine.validate(text, "y", exclude_lines="3-5")["n_rows"] == 4
    for typed in ("4", "7-9"):
        (error,) = gpengine.validate(text, "y", exclude_lines=typed)["errors"]
        assert error["code"] == "unknown_row"


@pytest.mark.parametrize("row", [{"x": None, "y": 0.5}, {"x": 3, "y": 1.2}])
def test_added_rows_are_advised_only_what_they_can_take(row):
    table = rows_of(x=range(6), y=[0.1, 0.2, 0.4, 0.5, 0.7, 0.9])
    model = gpengine.fit(table, "y", kind="fraction", **QUICK)
    with pytest.raises(gpengine.InputError, match=r"^[^=]*leave the row out[^=]*$"):
        model.update([row])
