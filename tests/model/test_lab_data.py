"""Units, blanks, validation and added rows, from the table through to the forecast."""

import io

import numpy as np
import pytest

import gpengine
from gpengine.options import FitOptions
from gpengine.tables import Revision
from gpengine.tables.files.writing import write_table
from gpengine.training import plan, plan_update, stored_table
from tests.simulated import assay

ROW = {"lab": "A", "drug": "x", "dose": 5, "temp": 37}
FIXED = {"kernel": "matern52", "mean": "constant", "noise": "constant"}


@pytest.fixture(scope="module")
def model():
    return gpengine.fit(assay(), "y", units={"temp": "degC", "dose": "mM"}, missing="impute")


def test_a_request_may_give_its_own_units(model):
    theirs = model.predict(ROW | {"temp": 98.6, "dose": 5000}, units={"temp": "degF", "dose": "uM"})
    assert theirs.to_rows() == model.predict(ROW).to_rows()


@pytest.mark.parametrize(
    ("units", "cause"),
    [({"temp": "kg"}, "kg"), ({"tmep": "K"}, "isn't one of"), ({"lab": "K"}, "no unit")],
)
def test_units_that_cannot_be_converted_are_refused(model, units, cause):
    with pytest.raises(gpengine.InputError, match=cause):
        model.predict(ROW, units=units)


def cooling(scale, offset, unit):
    """The same simulated table, with its two temperatures in this unit."""
    rng = np.random.default_rng(0)
    outside = np.linspace(-40, 30, 25)
    table = {
        "outside": outside,
        "y": outside / 2 + 3 * np.sin(outside / 9) + rng.normal(0, 0.5, 25),
    }
    fields = {"input_transforms": {"outside": "log"}, "output_transform": "log", **FIXED}
    converted = {name: scale * values + offset for name, values in table.items()}
    return gpengine.fit(converted, "y", units=dict.fromkeys(table, unit), **fields)


def test_the_log_of_a_temperature_is_taken_in_kelvin():
    asked = {"units": {"outside": "degC", "y": "degC"}, "threshold": -13}
    fits = (cooling(*unit) for unit in ((1, 273.15, "K"), (1, 0, "degC"), (1.8, 32, "degF")))
    kelvin, *others = (fit.predict({"outside": -20}, **asked) for fit in fits)
    assert kelvin.mean[0] == pytest.approx(-10 + 3 * np.sin(-20 / 9), abs=0.7)
    for forecast in others:
        for name in ("mean", "variance", "lower", "p_at_least"):
            assert getattr(forecast, name) == pytest.approx(getattr(kelvin, name), rel=1e-5)
    with pytest.raises(gpengine.InputError, match="absolute zero"):
        cooling(1, 0, "degC").predict({"outside": -300})


def test_a_blank_is_any_of_the_values_that_training_had(model):
    temps, rows = assay()["temp"], [ROW | {"temp": None}, ROW]
    each, forecast = model.predict([ROW | {"temp": temp} for temp in temps]), model.predict(rows)
    assert forecast.mean[0] == pytest.approx(each.mean.mean(), abs=0.05 * forecast.sd[0])
    assert forecast.variance[0] == pytest.approx(each.variance.mean() + each.mean.var(), rel=0.1)
    assert forecast.mean[1] == pytest.approx(model.predict(ROW).mean[0])
    assert [(w.code, w.value) for w in forecast.warnings] == [("value_imputed", np.median(temps))]


def test_intervals_and_draws_cover_results_whose_input_is_blank():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(0, 10, (2, 460))
    y = a + 3 * b - 20 + rng.normal(0, 0.3, 460)
    model = gpengine.fit({"a": a[:60], "b": b[:60], "y": y[:60]}, "y", missing="impute", **FIXED)
    rows = [{"a": value, "b": None} for value in a[60:]]
    forecast = model.predict(rows, coverage=0.9)
    assert 0.83 < np.mean((forecast.lower < y[60:]) & (y[60:] < forecast.upper)) < 0.97
    draws = model.sample(rows[0], 4000, seed=0, include_noise=True).samples
    assert draws.std() == pytest.approx(forecast.sd[0], rel=0.05)
    assert model.compare(rows[0], rows[0] | {"b": np.median(b[:60])}).sd > 5


def test_validation_reports_the_roles_and_the_fields_that_conflict():
    assert gpengine.validate(assay(), "y")["valid"]
    found = gpengine.validate(assay(), "y", input_transforms={"dose": "log"})
    assert (found["valid"], found["errors"][0]["code"]) == (False, "not_positive")
    assert [feature["role"] for feature in found["features"]][:2] == ["group", "categorical"]
    assert gpengine.validate(b"", "y")["errors"][0]["code"] == "empty_file"


def with_ids(table, first=0):
    return table | {"sample": [f"{first + k:03}" for k in range(len(table["y"]))]}


def test_an_update_is_as_good_as_a_fresh_fit_and_starts_warm():
    old, new = assay(60), assay(30, seed=1)
    new["lab"] = [lab.replace("C", "D") for lab in new["lab"]]
    both = {name: [*old[name], *new[name]] for name in old}
    warm, cold = [], []
    updated = gpengine.fit(old, "y", **FIXED).update(new, progress=warm.append)
    fresh = gpengine.fit(both, "y", progress=cold.append, **FIXED)
    assert updated.describe()["data_sha256"] == fresh.describe()["data_sha256"]
    np.testing.assert_allclose(updated.predict(both).mean, fresh.predict(both).mean, atol=0.01)
    assert len(warm) < len(cold)


def test_rows_can_be_added_to_a_stored_plan_and_a_resent_row_replaces_the_old():
    limits, options = gpengine.Limits(), FitOptions(target="y", id_column="sample", **FIXED)
    parent = plan(with_ids(assay(20)), options, limits).to_bytes()
    child = plan_update(
        parent, with_ids(assay(10, seed=1), first=15), Revision(), limits
    ).plan.run()
    assert child.describe()["n_rows"] == 25
    write_table([stored_table(child.to_bytes(), limits)], out := io.BytesIO(), "csv")
    downloaded = out.getvalue()
    assert b"\n007," in downloaded
    assert (
        plan(downloaded, options, limits).describe()["data_sha256"]
        == child.describe()["data_sha256"]
    )
