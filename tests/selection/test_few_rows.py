"""A few rows give honest intervals, and a clear trend carries on. The tables are simulated."""

import numpy as np
import pandas as pd
import pytest

import gpengine
from benchmarks import small_tables
from gpengine.records import Conditions
from tests.simulated import curve


def test_five_rows_of_pure_noise_cover_new_measurements():
    trials = [small_tables.trial(small_tables.pure_noise, 5, seed, "auto") for seed in range(40)]
    assert np.mean(trials, axis=0)[0] > 0.88


def test_no_response_is_among_the_members_for_pure_noise():
    rng = np.random.default_rng(0)
    model = gpengine.fit({"x": rng.uniform(0, 10, 30), "y": rng.normal(0, 1, 30)}, "y")
    assert "constant" in [member.recipe.kernel for member in model._fitted.members]


def test_eight_rows_of_noise_that_look_like_a_wave_keep_both_explanations():
    y = [51.66, 51.66, 51.33, 50.03, 48.55, 48.13, 49.05, 50.02]  # drawn with an sd of 2
    model = gpengine.fit({"x": np.linspace(0, 10, 8), "y": y}, "y")
    forecast = model.predict({"x": 5})
    assert forecast.upper[0] - forecast.lower[0] > 2
    assert "can't tell a real curve from scatter" in model.diagnostics().summary


def test_a_clear_curve_is_not_called_scatter():
    assert "can't tell" not in gpengine.fit(curve(30), "y").diagnostics().summary


@pytest.mark.parametrize(
    ("rows", "method", "averages"), [(12, "auto", True), (12, "map", False), (80, "auto", False)]
)
def test_only_a_small_table_is_averaged_unasked(rows, method, averages):
    model = gpengine.fit(curve(rows), "y", fit_method=method)
    assert bool(model.describe()["fit"]["averaged"]) == averages


def test_an_averaged_forecast_is_the_mixture_of_its_draws_and_is_saved_whole():
    model, new = gpengine.fit(curve(10), "y"), curve(3, seed=1)
    at, fitted = Conditions(np.column_stack([new["a"], new["b"]])), model._fitted
    forecast = gpengine.load(model.to_bytes()).predict(new)
    each = [
        weight / len(member.split) * draw.marginals(at, True).cdf(forecast.upper[:, None])
        for member, weight in zip(fitted.members, fitted.weights, strict=True)
        for draw in member.split
    ]
    assert len(each) > 16
    np.testing.assert_allclose(sum(each), 0.975, atol=1e-6)


def stability(seed, loss):
    """Three lots over six months, whose slope of 0.5 a month is 8 standard errors."""
    rng, months = np.random.default_rng(seed), np.tile([0, 1, 2, 3, 4.5, 6], 3)
    noise = rng.normal(0, 0.5, 3).repeat(6) + rng.normal(0, 0.54, 18)
    table = {
        "lot": np.repeat(list("ABC"), 6),
        "month": months,
        "potency": 100 - loss(months) + noise,
    }
    return gpengine.fit(table, "potency").predict({"lot": "A", "month": 60})


def test_a_steady_loss_carries_on():
    forecasts = [stability(seed, lambda months: 0.5 * months) for seed in range(12)]
    assert np.median([each.mean for each in forecasts]) == pytest.approx(70, abs=5)
    assert sum(each.upper[0] > 97 for each in forecasts) <= 3


def test_a_loss_that_plainly_levels_off_is_not_carried_on():
    forecasts = [stability(seed, lambda months: 9 * (months > 0)) for seed in range(3)]
    assert all(each.lower[0] < 91 < each.upper[0] and each.median[0] > 75 for each in forecasts)


def test_one_well_of_each_duplicate_does_not_make_the_other_look_odd(real_tables):
    table = pd.read_csv(real_tables / "dnase.csv")
    model = gpengine.fit(table[::2], "optical_density")
    assert model.describe()["fit"]["input_transforms"] == {"conc": "log"}
    assert model.predict(table[1::2], check=True).check.flagged < 15
