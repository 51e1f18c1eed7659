import numpy as np
import pytest

import gpengine
from gpengine.predictive.scores import crps_products
from gpengine.selection import processes, weighting
from gpengine.selection.stacking import stack
from tests.simulated import assay, counted_assay, curve


def candidates(model):
    return [score.describe() for score in model._fitted.scores]


@pytest.mark.parametrize(
    "fixed",
    [
        {"kernel": "matern32"},
        {"mean": "linear"},
        {"noise": "constant"},
        {"output_transform": "log"},
        {"likelihood": "student_t"},
        {"input_transforms": {"dose": "identity", "temp": "log"}},
    ],
    ids=str,
)
def test_what_the_user_fixed_stays_fixed(fixed):
    tried = candidates(gpengine.fit(assay(), "y", **fixed))
    assert len(tried) > 1
    assert all(fixed.items() <= candidate.items() for candidate in tried)


def test_varying_noise_on_request_is_all_that_forecasts():
    tried = candidates(gpengine.fit(assay(), "y", noise="varying"))
    assert {candidate["noise"] for candidate in tried if candidate["weight"]} == {"varying"}


@pytest.mark.parametrize("fixed", [{"noise": 3}, {"mean": 0.5}, {"kernel": "rbf(variance=1)"}])
def test_a_value_in_the_targets_units_fixes_its_scale(fixed):
    tried = candidates(gpengine.fit(counted_assay(), "y", **fixed))
    assert {(c["likelihood"], c["output_transform"]) for c in tried} == {("gaussian", "identity")}


@pytest.fixture(scope="module")
def tried():
    return candidates(gpengine.fit(counted_assay(), "y"))


def test_densities_and_masses_are_never_compared(tried):
    spaces = {
        (c["likelihood"] == "binomial", c["sample_space"].startswith("counts")) for c in tried
    }
    assert spaces == {(True, True), (False, False)}


def test_the_same_table_and_seed_give_the_same_model(tried):
    assert candidates(gpengine.fit(counted_assay(), "y")) == tried


def test_finds_additive_structure():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 6, (120, 4))
    y = np.sin(1.5 * x + np.arange(4)).sum(axis=1) + rng.normal(0, 0.1, 120)
    model = gpengine.fit({**dict(zip("abcd", x.T, strict=True)), "y": y}, "y")
    assert model.describe()["fit"]["kernel"].startswith("matern52(a) + matern52(b)")


def test_a_response_along_a_sum_of_columns_is_learned_from_few_rows():
    rng = np.random.default_rng(0)
    x, new = rng.random((50, 4)), rng.random((200, 4))
    y, truth = (np.sin(3 * each.sum(axis=1)) for each in (x, new))
    table = dict(zip("abcd", x.T, strict=True)) | {"y": y + rng.normal(0, 0.05, 50)}
    forecast = gpengine.fit(table, "y").predict(dict(zip("abcd", new.T, strict=True)))
    assert np.sqrt(np.mean((forecast.mean - truth) ** 2)) < 0.15


def test_a_smooth_table_without_noise_gets_the_smoothest_kernel():
    rng = np.random.default_rng(0)
    x, new = rng.random((2, 200)), rng.uniform(0.05, 0.95, (2, 500))
    y, truth = (np.sin(6 * a) * np.cos(4 * b) for a, b in (x, new))
    forecast = gpengine.fit({"a": x[0], "b": x[1], "y": y}, "y").predict({"a": new[0], "b": new[1]})
    assert np.abs(truth - forecast.mean).max() < forecast.sd.max() * 3 < 3e-3


def test_a_gap_in_a_table_without_noise_stays_uncertain():
    x = np.r_[np.linspace(0, 3, 60), np.linspace(7, 10, 60)]
    forecast = gpengine.fit({"x": x, "y": np.sin(x)}, "y").predict({"x": 5})
    assert forecast.lower[0] < np.sin(5) < forecast.upper[0]


def test_a_large_table_is_searched_on_a_subset_and_fitted_whole(monkeypatch):
    monkeypatch.setattr(processes, "MOST_SEARCHED", 50)
    monkeypatch.setattr(processes, "SEARCH_SUBSET", 30)
    model, new = gpengine.fit(curve(300), "y"), curve(50, seed=1, noise=0)
    assert model.describe()["fit"]["searched_rows"] == 30
    assert np.std(model.predict(new).mean - new["y"]) < 0.04


def test_small_tables_get_honest_intervals():
    inside = []
    for seed in range(30):
        table = curve(220, seed, noise=0.4)
        model = gpengine.fit({name: cells[:20] for name, cells in table.items()}, "y")
        forecast = model.predict({name: cells[20:] for name, cells in table.items()}, coverage=0.9)
        inside.append((forecast.lower <= table["y"][20:]) & (table["y"][20:] <= forecast.upper))
    assert 0.85 < np.mean(inside) < 0.95


def test_stacking_blends_opposite_errors_and_drops_twins_and_losers():
    points = np.array([-1.0, -1.0, 1.0, 9.0])  # point forecasts of 0
    products = crps_products(np.zeros(1), [np.full((1, 20), point) for point in points])
    weights = stack(products, np.zeros(4), 10**8, 4)
    np.testing.assert_allclose(weights, [0.5, 0, 0.5, 0], atol=1e-6)


@pytest.mark.parametrize(
    ("table", "fields", "cause"),
    [
        (assay, {"likelihood": "poisson"}, "kind count"),
        (assay, {"likelihood": "hurdle"}, "on a bound"),
        (assay, {"likelihood": "student_t", "output_transform": "log"}, "no mean"),
        (counted_assay, {"likelihood": "binomial", "output_transform": "arcsine"}, "logit scale"),
    ],
)
def test_likelihoods_that_cannot_work_are_refused(table, fields, cause):
    with pytest.raises(gpengine.InputError, match=cause):
        gpengine.fit(table(), "y", **fields)


def test_four_rows_are_enough_to_show_exponential_growth():
    forecast = gpengine.fit({"x": [0, 1, 2, 3], "y": [1, 10, 100, 1000]}, "y").predict({"x": 1.5})
    assert forecast.median[0] == pytest.approx(10**1.5, rel=0.1)


def test_a_binary_target_without_noise_is_still_a_classifier():
    model = gpengine.fit({"x": range(20), "y": [0] * 8 + [1, 0, 1, 0] + [1] * 8}, "y", noise="none")
    assert model.describe()["fit"]["likelihood"] == "bernoulli"


def test_members_with_equal_weights_keep_their_own_recipes(monkeypatch):
    monkeypatch.setattr(weighting, "stack", lambda products, *_: (np.arange(len(products)) < 4) / 4)
    model = gpengine.fit(assay(), "y")
    assert model._fitted.weights.tolist() == [0.25] * 4
    assert (
        gpengine.load(model.to_bytes()).predict(assay()).to_rows()
        == model.predict(assay()).to_rows()
    )
