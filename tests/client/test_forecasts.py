import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

import gpengine
from tests.client.assay import as_csv
from tests.service.harness import rows_of

PLATE = {"sample_id": ["007", "1e3", "=x"], "lab": ["A", "B", "A"], "temp": [36, 36, 45]}
TYPO = PLATE | {"lab": ["A", "Z", "A"]}


@pytest.fixture
def means(service, assay):
    found = [row["mean"] for row in service.predict(assay, rows_of(**PLATE))]
    assert found[:2] == pytest.approx([5.8, 6.9], abs=0.3)
    return found


def test_any_table_but_a_frame_gives_plain_rows(client, assay, means, tmp_path):
    path = tmp_path / "plate.csv"
    path.write_text(as_csv(rows_of(**PLATE)))
    arrays = {name: np.array(cells) for name, cells in PLATE.items()}
    for table in (PLATE, arrays, rows_of(**PLATE), path, str(path), path.read_bytes()):
        rows = client.predict(assay, table, keep=["sample_id"], quantiles=np.array([0.5]))
        assert [row["mean"] for row in rows] == pytest.approx(means)
        assert [row["keep"]["sample_id"] for row in rows] == PLATE["sample_id"]
        assert rows[0]["quantiles"] == pytest.approx([rows[0]["median"]])
        assert rows[0]["model"] == "assay@1"


def test_one_row_in_other_units(client, assay, means):
    (row,) = client.predict(assay, {"lab": "A", "temp": 96.8}, units={"temp": "degF"})
    assert row["mean"] == pytest.approx(means[0])


def test_a_pandas_frame_keeps_its_index_and_cells(client, assay, means):
    frame = pd.DataFrame(PLATE, index=[9, 4, 4]).assign(day=pd.Timestamp("2026-01-05"), note=pd.NA)
    before = frame.copy()
    answered = client.predict(assay, frame)
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(answered[list(frame)], before)
    assert answered["pred_mean"].tolist() == pytest.approx(means)
    assert answered["pred_warnings"].str.startswith("extrapolation").tolist() == [0, 0, 1]


def test_a_named_index_counts_as_a_column(client, assay, means):
    answered = client.predict(assay, pd.DataFrame(PLATE).set_index("lab"))
    assert answered.loc["B", "pred_mean"] == pytest.approx(means[1])


def test_a_polars_frame_has_nulls_in_a_bad_row(client, assay, means):
    frame = pl.DataFrame(TYPO)
    answered = client.predict(assay, frame, on_error="report", prefix="gp_")
    assert answered.select(frame.columns).equals(frame)
    assert answered["gp_mean"].to_list() == [pytest.approx(means[0]), None, pytest.approx(means[2])]
    assert answered["gp_errors"].str.starts_with("unknown_label").to_list() == [False, True, False]


def test_a_frame_gets_the_columns_that_a_file_gets(client, assay):
    fields = {"quantiles": [0.1, 0.975], "threshold": 6, "on_error": "report"}
    client.predict_file(assay, TYPO, written := io.BytesIO(), **fields)
    written.seek(0)
    in_file = pd.read_csv(written).filter(like="pred_")
    in_frame = client.predict(assay, pd.DataFrame(TYPO), **fields).filter(like="pred_")
    texts = {"pred_warnings": "", "pred_errors": ""}
    pd.testing.assert_frame_equal(in_frame, in_file.fillna(texts))


def test_an_earlier_forecast_is_not_overwritten(client, assay):
    with pytest.raises(gpengine.InputError) as caught:
        client.predict(assay, pd.DataFrame(PLATE).assign(pred_sd=1))
    assert [(e.code, e.column) for e in caught.value.errors] == [("prefix_clash", "pred_sd")]


def test_an_error_names_its_row_line_and_column(client, assay):
    with pytest.raises(gpengine.InputError, match="Row 2: Unknown lab 'Z'") as caught:
        client.predict(assay, as_csv(rows_of(**TYPO)).encode())
    (error,) = caught.value.errors
    assert (error.row, error.line, error.column, error.value) == (2, 3, "lab", "Z")


@pytest.mark.parametrize("allowed", [True, ["lab"]])
def test_a_form_carries_flags_and_lists(client, assay, allowed):
    rows = client.predict(assay, as_csv(rows_of(**TYPO)).encode(), allow_new_groups=allowed)
    assert rows[1]["warnings"][0]["code"] == "new_group"


@pytest.mark.parametrize(
    ("name", "read"),
    [("a.csv", pd.read_csv), ("a.tsv", pd.read_table), ("a.XLSX", pd.read_excel)],
)
def test_the_suffix_chooses_the_format(client, assay, means, tmp_path, name, read):
    client.predict_file(assay, PLATE, tmp_path / name)
    table = read(tmp_path / name, dtype={"sample_id": str})
    assert table["pred_mean"].tolist() == pytest.approx(means)
    assert table["sample_id"][0] == "007"


def test_forecasts_replace_earlier_forecasts_and_no_other_table(client, assay, tmp_path):
    results, out = tmp_path / "results.csv", tmp_path / "out.csv"
    results.write_text(earlier := as_csv(rows_of(**PLATE)))
    with pytest.raises(gpengine.InputError, match="has other columns") as refusal:
        client.predict_file(assay, PLATE, results)
    assert refusal.value.errors[0].code == "file_exists"
    assert (list(tmp_path.iterdir()), results.read_text()) == ([results], earlier)
    for fields in ({"threshold": 5}, {}):
        client.predict_file(assay, PLATE, out, **fields)
    assert "pred_p_at_least" not in out.read_text()


def test_a_failure_leaves_files_as_they_were(client, assay, tmp_path):
    out = tmp_path / "out.csv"
    out.write_text(earlier := as_csv(rows_of(**PLATE)))
    with pytest.raises(gpengine.InputError, match="Unknown lab"):
        client.predict_file(assay, TYPO, out)
    with pytest.raises(gpengine.InputError, match="is the input too"):
        client.predict_file(assay, out, out)
    assert (list(tmp_path.iterdir()), out.read_text()) == ([out], earlier)


def test_draws_are_those_of_the_downloaded_model(client, assay):
    client.download_model(assay, saved := io.BytesIO())
    draws = client.sample(assay, pl.DataFrame(PLATE), 4)
    local = gpengine.load(saved.getvalue()).sample(PLATE, 4, seed=draws.seed)
    np.testing.assert_allclose(draws.samples, local.samples)
    assert draws.warnings == local.warnings


def test_a_limit_is_a_limit_error(client, assay):
    with pytest.raises(gpengine.LimitError, match="at most 10,000 draws"):
        client.sample(assay, PLATE, 10_001)


def test_an_item_that_is_not_a_row_is_reported_or_raised(client, assay, means):
    rows = [["A", 36], {"lab": "A", "temp": 36}]
    bad, good = client.predict(assay, rows, on_error="report")
    assert (bad["mean"], [error["code"] for error in bad["errors"]]) == (None, ["not_a_row"])
    assert good["mean"] == pytest.approx(means[0])
    with pytest.raises(gpengine.InputError) as caught:
        client.predict(assay, rows)
    assert [(error.code, error.row) for error in caught.value.errors] == [("not_a_row", 1)]
