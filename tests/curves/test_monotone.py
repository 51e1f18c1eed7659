"""`monotone` holds in every draw and every figure, for curves and for Gaussian processes."""

import numpy as np
import pandas as pd
import pytest

import gpengine
from tests.curves.simulated import left, series

GRID = np.append(0, np.geomspace(0.1, 1e5, 70))


def humped(dose):
    return (1.15 - 0.15 * left(dose, 20, 2)) * left(dose, 2_000, 2)


def warmed(counts):
    each = (series(humped, replicates=1, seed=temp).assign(temp=temp) for temp in (30, 34, 37))
    table = pd.concat(each)
    return table.assign(total=40, y=np.rint(30 * table.y.clip(0))) if counts else table


@pytest.fixture(scope="module", params=["curves", "process", "counts"])
def model(request):
    table = series(humped) if request.param == "curves" else warmed(request.param == "counts")
    return gpengine.fit(table, "y", monotone={"dose": "decreasing"})


def rows(doses):
    return pd.DataFrame({"dose": doses, "temp": 33, "total": 40})


@pytest.mark.parametrize("prior", [False, True])
def test_every_draw_goes_one_way(model, prior):
    draws = model.sample(rows(GRID), n_samples=300, seed=0, prior=prior).samples
    assert np.diff(draws).max() < 1e-9
    assert np.median(draws[:, 0] - draws[:, -1]) > 0.1


def test_so_do_the_figures_whatever_else_is_asked(model):
    found = model.predict(rows(GRID), include_noise=False, threshold=0.4)
    for figure in (found.mean, found.median, found.lower, found.upper):
        assert np.diff(figure).max() < 1e-9
    assert np.diff(found.p_at_least).max() < 1e-3
    alone = model.predict(rows(GRID[40:41]), include_noise=False)
    assert alone.upper[0] == pytest.approx(found.upper[40])


def test_measurements_agree_with_their_draws(model):
    found = model.predict(rows([2_000]), coverage=0.8)
    draws = model.sample(rows([2_000]), n_samples=4_000, include_noise=True, seed=0).samples
    ends = np.quantile(draws, [0.1, 0.9])
    width = float(found.upper[0] - found.lower[0])
    np.testing.assert_allclose(ends, [found.lower[0], found.upper[0]], atol=0.25 * width)


def test_it_is_saved(model):
    loaded = gpengine.load(model.to_bytes())
    assert np.diff(loaded.sample(rows(GRID), n_samples=50, seed=0).samples).max() < 1e-9


def test_a_column_that_is_no_dose_may_rise():
    temp = np.linspace(-20, 20, 25)
    table = {"temp": temp, "y": np.tanh(temp / 4) + np.random.default_rng(0).normal(0, 0.2, 25)}
    model = gpengine.fit(table, "y", monotone={"Temp": "increasing"})
    draws = model.sample({"temp": np.linspace(-90, 90, 99)}, n_samples=100, seed=0).samples
    assert np.diff(draws).min() > -1e-9


def test_a_hill_mean_beside_other_numbers_finds_its_midpoint():
    model = gpengine.fit(warmed(counts=False), "y", mean="hill")
    assert model.describe()["fit"]["mean"] == "hill"
    (found,) = model.solve("dose", 0.575, fixed={"temp": 33})
    assert found.lower < 2_000 < found.upper


def test_a_trend_carries_on_far_past_the_data():
    months = np.repeat(np.arange(7), 3)
    assay = 100 - 0.3 * months + np.random.default_rng(0).normal(0, 0.1, 21)
    model = gpengine.fit(
        {"month": months, "assay": assay}, "assay", monotone={"month": "decreasing"}
    )
    (found,) = model.solve("month", 90, bounds=[0, 60])
    assert found.median == pytest.approx(10 / 0.3, rel=0.2)
