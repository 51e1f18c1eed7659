"""Each likelihood, fitted to data simulated from its own model, and scored on fresh data."""

import numpy as np
import pytest
from scipy.special import expit

import gpengine

ROWS, FRESH = 160, 600


def hurdle(f, x, rng):
    zero, top = rng.random((2, len(f))) < [expit(-1.5 - 2 * f), expit(-1.5 + 2 * f)]
    return {"y": np.where(zero, 0, np.where(top, 1, expit(f + rng.normal(0, 0.4, len(f)))))}


def binomial(f, x, rng):
    total = rng.integers(20, 400, len(f))
    return {"y": rng.binomial(total, expit(f + rng.normal(0, 0.4, len(f)))), "total": total}


CASES = {
    "binomial": (binomial, {"likelihood": "binomial"}),
    "hurdle": (hurdle, {"likelihood": "hurdle"}),
    "bernoulli": (lambda f, x, rng: {"y": rng.binomial(1, expit(2 * f))}, {}),
    "poisson": (
        lambda f, x, rng: {"y": rng.poisson(np.exp(1.5 + f + rng.normal(0, 0.3, len(f))))},
        {"kind": "count", "likelihood": "poisson"},
    ),
    "student_t": (
        lambda f, x, rng: {"y": f + 0.15 * rng.standard_t(3, len(f))},
        {"likelihood": "student_t"},
    ),
    "noise by input": (
        lambda f, x, rng: {"y": rng.normal(f, np.exp(x / 3 - 3.5))},
        {"noise": "varying"},
    ),
    "noise by response": (
        lambda f, x, rng: {"y": rng.normal(f, 0.15 * np.exp(f))},
        {"noise": "varying"},
    ),
}


def simulated(observe, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 10, ROWS + FRESH)
    f = gpengine.Prior("matern52(lengthscale=2.5)").sample(x, seed=seed).samples[0]
    table = {"x": x, **observe(f, x, rng)}
    return [
        {name: cells[rows] for name, cells in table.items()}
        for rows in (slice(ROWS), slice(ROWS, None))
    ]


@pytest.mark.parametrize("name", CASES)
def test_fresh_results_fall_evenly_through_their_forecasts(name):
    observe, fields = CASES[name]
    ranks, rng = [], np.random.default_rng(0)
    for seed in range(6):
        seen, fresh = simulated(observe, seed)
        model = gpengine.fit(seen, "y", kernel="matern52", mean="constant", **fields)
        draws = (
            gpengine.load(model.to_bytes()).sample(fresh, 400, seed=0, include_noise=True).samples
        )
        y = fresh["y"] / fresh.get("total", 1)
        ranks.append((draws < y).mean(axis=0) + rng.random(FRESH) * (draws == y).mean(axis=0))
        forecast = model.predict(fresh)
        assert np.abs((draws.mean(axis=0) - forecast.mean) / forecast.sd).mean() < 0.08
    shares = [np.mean(np.abs(np.ravel(ranks) - 0.5) < width / 2) for width in (0.5, 0.9)]
    np.testing.assert_allclose(shares, [0.5, 0.9], atol=0.035)


def noise_sd(model, rows):
    """A forecast's spread, less the doubt about the response."""
    return np.sqrt(model.predict(rows).variance - model.predict(rows, include_noise=False).variance)


def test_varying_noise_follows_the_inputs():
    model, x = (
        gpengine.fit(simulated(CASES["noise by input"][0], 0)[0], "y"),
        np.linspace(0, 10, 50),
    )
    misses = np.log(noise_sd(model, {"x": x})) - (x / 3 - 3.5)  # the truth spans a factor of 28
    assert np.sqrt(np.mean(misses**2)) < 0.3


def test_varying_noise_follows_the_lab():
    rng = np.random.default_rng(0)
    x, lab = rng.uniform(0, 6, 150), np.arange(150) % 3
    model = gpengine.fit({"lab": lab, "x": x, "y": rng.normal(np.sin(x), 0.05 * 3.0**lab)}, "y")
    np.testing.assert_allclose(noise_sd(model, {"lab": [0, 2], "x": [3, 3]}), [0.05, 0.45], 0.35)


def test_overdispersion_is_learned():
    model = gpengine.fit(simulated(binomial, 0)[0], "y", likelihood="binomial", noise="constant")
    assert model.describe()["fit"]["hyperparameters"]["noise_variance"] == pytest.approx(
        0.16, rel=0.3
    )


@pytest.fixture(scope="module")
def hurdle_model():
    seen, _ = simulated(hurdle, 0)
    return gpengine.fit(seen | {"y": 100 * seen["y"]}, "y", kind="percent", likelihood="hurdle")


@pytest.mark.parametrize("include_noise", [True, False])
def test_a_hurdles_draws_land_on_the_bounds_as_often_as_it_says(hurdle_model, include_noise):
    rows = {"x": np.linspace(0, 10, 12)}
    forecast = hurdle_model.predict(rows, include_noise=include_noise)
    draws = hurdle_model.sample(rows, 5000, seed=0, include_noise=include_noise).samples
    assert max(forecast.p_zero.max(), forecast.p_one.max()) > 0.3
    np.testing.assert_allclose((draws == 0).mean(axis=0), forecast.p_zero, atol=0.03)
    np.testing.assert_allclose((draws == 100).mean(axis=0), forecast.p_one, atol=0.03)


def test_outliers_bring_in_student_t_and_leave_the_curve_alone():
    rng = np.random.default_rng(0)
    x = np.linspace(0, 6, 80)
    y = np.sin(x) + rng.normal(0, 0.05, 80)
    y[[10, 33, 58]] += [3, -4, 3]
    model = gpengine.fit({"x": x, "y": y}, "y")
    assert model.describe()["fit"]["likelihood"] == "student_t"
    np.testing.assert_allclose(model.predict({"x": x}).mean, np.sin(x), atol=0.08)


@pytest.mark.parametrize("spoil", [10, 0])
@pytest.mark.parametrize("seed", range(3))
def test_one_wild_reading_does_not_hide_the_curve(seed, spoil):
    x = np.linspace(0, 1, 30)
    truth = 5 + np.sin(6 * x)
    y = truth + np.random.default_rng(seed).normal(0, 0.1, 30)
    y[11] *= spoil
    forecast = gpengine.fit({"x": x, "y": y}, "y").predict({"x": x})
    assert np.sqrt(np.mean((forecast.mean - truth) ** 2)) < 0.12
    assert np.median(forecast.upper - forecast.lower) < 1


def test_one_dead_well_does_not_widen_the_rest():
    x = np.linspace(0, 1, 30)
    y = 0.8 + 0.1 * np.sin(6 * x) + np.random.default_rng(0).normal(0, 0.01, 30)
    y[11] = 0
    forecast = gpengine.fit({"x": x, "y": y}, "y").predict({"x": x})
    assert np.median(forecast.upper - forecast.lower) < 0.1


def test_where_every_count_was_zero_the_mean_is_near_zero():
    counts = [200, 192, 215, 61, 66, 56, 15, 13, 14, 2, 4, 0, 0, 0, 0, 0, 0, 0]
    model = gpengine.fit({"x": np.repeat([0, 1, 2, 4, 8, 16], 3), "y": counts}, "y", kind="count")
    forecast = model.predict({"x": [8, 16]})
    assert forecast.mean.max() < 0.5
    draws = model.sample({"x": [8, 16]}, 10_000, seed=0, include_noise=True).samples
    np.testing.assert_allclose(draws.mean(axis=0), forecast.mean, atol=0.04 * forecast.sd.max())
