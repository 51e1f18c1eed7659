"""Sparse inference, cross-validation and MCMC, as a user of the library meets them."""

from functools import cache

import numpy as np
import pytest
from scipy.special import expit

import gpengine
from gpengine.diagnostics import study
from gpengine.fitting import mcmc
from gpengine.fitting import sparse as sparse_fitting
from tests.simulated import assay, counted_assay, curve

ROWS = [{"lab": lab, "drug": "x", "dose": 3, "temp": 35, "total": 20} for lab in "AC"]
PLAIN = {"kernel": "matern52", "mean": "constant"}
TARGETS = {
    "fraction": (assay(40), {"output_transform": "logit", "noise": "varying"}),
    "binomial": (counted_assay(40), {"likelihood": "binomial", "noise": "constant"}),
    "hurdle": (
        assay(40) | {"y": np.clip(2 * assay(40)["y"] - 0.8, 0, 1)},
        {"likelihood": "hurdle", "noise": "constant"},
    ),
}


@cache
def usual_forecast(target):
    table, fields = TARGETS[target]
    return gpengine.fit(table, "y", fit_method="map", **fields, **PLAIN).predict(ROWS)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("field", "method"), [("inference", "sparse"), ("fit_method", "cv"), ("fit_method", "mcmc")]
)
def test_each_way_forecasts_reports_progress_and_is_saved(target, field, method, monkeypatch):
    for name, value in {"MOST_CHAINS": 4, "DRAWS": 40, "WARM_UP": (16, 4), "MOST_LEAPS": 4}.items():
        monkeypatch.setattr(mcmc, name, value)
    (table, fields), shares = TARGETS[target], []
    model = gpengine.fit(table, "y", progress=shares.append, **fields, **PLAIN, **{field: method})
    assert model.describe()["fit"][field] == method
    assert shares == sorted(shares)
    assert shares[-1] == 1

    forecast = model.predict(ROWS)
    usual = usual_forecast(target)
    assert (
        np.abs(forecast.mean - usual.mean) < (0.1 if method == "sparse" else 1) * usual.sd
    ).all()
    draws = model.sample(ROWS, n_samples=4000, seed=0, include_noise=True).samples
    assert (np.abs(draws.mean(axis=0) - forecast.mean) < 0.1 * forecast.sd).all()
    loaded = gpengine.load(model.to_bytes())
    assert loaded.describe() == model.describe()
    np.testing.assert_allclose(loaded.predict(ROWS).upper, forecast.upper, rtol=1e-9)


def test_a_table_past_a_limit_turns_sparse_and_says_so():
    table = curve(200)
    for limit, value in [("max_conditions", 100), ("fit_memory_bytes", 10**6)]:
        limits = gpengine.Limits(**{limit: value})
        model = gpengine.fit(table, "y", limits=limits, noise="constant", **PLAIN)
        described = gpengine.load(model.to_bytes(), limits=limits).describe()
        assert described["fit"]["inference"] == "sparse"
        (warning,) = described["warnings"]
        assert warning["code"] == "sparse_inference"
        assert limit in warning["message"]


def test_mcmc_on_too_many_conditions_is_refused_at_once():
    with pytest.raises(gpengine.LimitError, match="max_mcmc_conditions"):
        gpengine.fit(curve(1001), "y", fit_method="mcmc")


@pytest.mark.parametrize(("kernel", "has_cells"), [("rbf", False), ("matern12", True)])
def test_a_larger_table_is_forecast_as_exact_inference_would(kernel, has_cells, monkeypatch):
    monkeypatch.setattr(sparse_fitting, "MOST_LEARNED_ON", 1200)
    monkeypatch.setattr(study, "MOST_STUDIED", 300)
    fields = {"kernel": kernel, "mean": "constant", "noise": "constant", "likelihood": "gaussian"}
    fields |= {"output_transform": "identity", "input_transforms": dict.fromkeys("ab", "identity")}
    table, new = curve(1500), curve(500, seed=1)
    model, exact = (gpengine.fit(table, "y", inference=i, **fields) for i in ("sparse", "exact"))
    assert bool(model.describe()["fit"]["neighbourhoods"]) == has_cells
    ours, wanted = gpengine.load(model.to_bytes()).predict(new), exact.predict(new)
    assert np.std(ours.mean - wanted.mean) < 0.2 * wanted.sd.mean()
    assert ours.sd.mean() == pytest.approx(wanted.sd.mean(), rel=0.05)

    report = model.diagnostics()
    assert [warning["code"] for warning in report.warnings] == ["studied_on_a_subset"]
    assert len(report.cross_validation["rows"]) == 300
    for row in report.cross_validation["rows"]:
        assert row["observed"] == table["y"][row["row"] - 1]


def test_a_large_yes_or_no_table_recovers_its_chances():
    def simulated(rows, seed):
        rng = np.random.default_rng(seed)
        a, lab = rng.uniform(0, 10, rows), rng.integers(3, size=rows)
        chance = expit(2 * np.sin(a) + 0.7 * lab)
        labs = np.array(list("ABC"))[lab].tolist()
        return {"a": a, "lab": labs, "y": (rng.random(rows) < chance) * 1}, chance

    model, (new, chance) = gpengine.fit(simulated(6000, 0)[0], "y", **PLAIN), simulated(500, 1)
    assert model.describe()["fit"]["inference"] == "sparse"
    assert np.abs(model.predict(new).mean - chance).mean() < 0.025


def test_draws_at_many_rows_have_the_forecasts_moments():
    model, new = gpengine.fit(curve(), "y", **PLAIN), curve(10_000, seed=1)
    draws, forecast = (
        model.sample(new, n_samples=200, seed=0, include_noise=True).samples,
        model.predict(new),
    )
    scores = (draws - forecast.mean) / forecast.sd
    assert abs(scores.mean()) < 0.1
    assert scores.std() == pytest.approx(1, abs=0.1)
