"""The tail of the log scale: tame inside the tested ranges, and free where growth is real."""

import numpy as np
import pandas as pd
import pytest

import gpengine
from benchmarks import tails

LEVELS = [0.1, 0.5, 0.9, 0.99]


@pytest.fixture(scope="module", params=["real", "amount", "count"])
def patchy(request):
    """Simulated results over four decades, with one corner of the ranges never tried."""
    rng = np.random.default_rng(0)
    x = rng.dirichlet(np.full(4, 0.4), 30)
    y = np.ceil(np.exp(x @ [9, 8, 7, 0] + rng.normal(0, 0.7, 30)))
    table = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "c": x[:, 2], "y": y})
    return gpengine.fit(table, "y", kind=request.param, output_transform="log"), table


def test_no_mean_or_suggestion_strays_far_from_the_data(patchy):
    assert not tails.strays(*patchy).is_wild


@pytest.mark.parametrize("include_noise", [False, True])
def test_figures_and_draws_agree_past_the_knee(patchy, include_noise):
    model, table = patchy
    corner, top = table[["a", "b", "c"]].max().to_dict(), 2.0 * table.y.max()
    forecast = model.predict(corner, quantiles=LEVELS, threshold=top, include_noise=include_noise)
    draws = model.sample(corner, 10_000, seed=0, include_noise=include_noise).samples
    assert forecast.upper[0] > top
    assert (forecast.mean[0], forecast.sd[0]) == pytest.approx((draws.mean(), draws.std()), 0.05)
    assert (draws <= forecast.quantiles[0]).mean(axis=0) == pytest.approx(LEVELS, abs=0.02)
    assert forecast.p_at_least[0] == pytest.approx((draws >= top).mean(), abs=0.02)


@pytest.mark.parametrize("noise", [0.03, 0.3])
def test_exponential_growth_carries_on_beyond_the_data(noise):
    hours = np.linspace(0, 10, 40)
    cells = np.exp(0.7 * hours + np.random.default_rng(0).normal(0, noise, 40))
    table = {"hours": hours, "cells": cells}
    model = gpengine.fit(table, "cells", output_transform="log", kernel="linear + constant")
    forecast, truth = model.predict({"hours": 13}), np.exp(0.7 * 13)
    assert forecast.median[0] == pytest.approx(truth, rel=noise)
    assert forecast.lower[0] < truth * np.exp(-noise) < truth * np.exp(noise) < forecast.upper[0]


@pytest.mark.parametrize(("noise", "widest"), [(0.02, 1.3), (0.1, 3), (0.2, 9)])
def test_a_well_known_product_reaches_its_untried_corner(noise, widest):
    rng = np.random.default_rng(0)
    a, b = rng.dirichlet([1, 1, 1], 40).T[:2]
    y = np.exp(3 * a + 3 * b + rng.normal(0, noise, 40))
    forecast = gpengine.fit({"a": a, "b": b, "y": y}, "y").predict({"a": 0.75, "b": 0.75})
    assert forecast.lower[0] < np.exp(4.5) < forecast.upper[0] < widest * forecast.lower[0]


@pytest.mark.parametrize("kind", ["real", "amount"])
def test_suzukis_untried_corner_is_neither_forecast_high_nor_suggested(real_tables, kind):
    table = pd.read_csv(real_tables / "suzuki_flow.csv")
    model = gpengine.fit(table, "yield", kind=kind, ignore=["turnover"])
    assert model.predict(tails.inside(model, table)).mean.max() < 130
    assert model.suggest(1)[0].median > 60


@pytest.mark.parametrize("kind", ["real", "amount"])
def test_no_suggestion_for_suzukis_turnover_wins_by_its_tail(real_tables, kind):
    table = pd.read_csv(real_tables / "suzuki_flow.csv")
    model = gpengine.fit(table, "turnover", kind=kind, ignore=["yield"])
    assert model.suggest(1)[0].median > table.turnover.quantile(0.75)
