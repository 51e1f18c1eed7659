import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

import gpengine

RESULTS = {"lab": ["A", "A", "B"], "temp": [36, 36, 36], "signal": [5.8, 0.0, None]}


@pytest.fixture
def model(service, assay):
    return gpengine.load(service.get(f"/models/{assay}/artifact").content)


def test_answers_are_the_librarys_own_objects(client, assay, model):
    asked = {"goal": 5, "bounds": {"temp": np.array([31, 39])}, "pending": {"temp": 33}}
    assert client.suggest(assay, 2, **asked) == model.suggest(2, **asked)
    assert client.solve(assay, "temp", 6.5, by=["lab"]) == model.solve("temp", 6.5, by=["lab"])
    sides = {"lab": "A", "temp": np.int64(45)}, {"lab": "B", "temp": 36}
    assert client.compare(assay, *sides) == model.compare(*sides)
    assert [warning.field for warning in client.compare(assay, *sides).warnings] == ["a"]


def test_candidates_are_any_table(client, assay):
    columns = {"id": ["007", "008", "009"], "temp": [30.5, 36.5, 39.5]}
    tables = [columns, pd.DataFrame(columns), pl.DataFrame(columns)]
    tables += [b"id,temp\n007,30.5\n008,36.5\n009,39.5", b"id;temp\n007;30,5\n008;36,5\n009;39,5"]
    for table in tables:
        (best,) = client.suggest(assay, candidates=table, fixed={"lab": "A"})
        assert (best.candidate, best.row) == (2, {"lab": "A", "temp": 36.5, "id": "008"})


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_check_gives_columns_and_counts(client, assay, frame):
    table, counts = client.check(assay, frame(RESULTS))
    assert list(table["pred_outside_interval"]) == [False, True, None]
    assert (counts.checked, counts.flagged, counts.expected) == (2, 1, pytest.approx(0.1))
    assert client.predict_file(assay, frame(RESULTS), io.BytesIO(), check=True) == counts


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_checked_frame_has_the_same_columns_with_no_results(client, assay, frame):
    blank, counts = client.check(assay, frame(RESULTS | {"signal": [None] * 3}))
    assert list(blank.columns) == list(client.check(assay, frame(RESULTS))[0].columns)
    assert counts.checked == 0


@pytest.mark.parametrize("value", [float("nan"), np.float32("nan"), -np.inf])
def test_a_field_that_is_not_finite_is_refused_and_never_taken_as_absent(client, assay, value):
    row = {"lab": "A", "temp": 36}
    calls = {
        "threshold": lambda: client.predict(assay, row, threshold=value),
        "coverage": lambda: client.predict_file(assay, b"temp\n1", io.BytesIO(), coverage=value),
        "quantiles": lambda: client.predict(assay, row, quantiles=[0.5, value]),
        "seed": lambda: client.sample(assay, row, seed=value),
        "noise": lambda: client.fit(RESULTS, "signal", noise=value),
        "goal": lambda: client.suggest(assay, goal=value),
        "bounds": lambda: client.suggest(assay, bounds={"temp": [30, value]}),
        "value": lambda: client.solve(assay, "temp", value),
    }
    for field, call in calls.items():
        with pytest.raises(gpengine.InputError, match=f"{field} must be finite") as caught:
            call()
        assert caught.value.errors[0].field == field
