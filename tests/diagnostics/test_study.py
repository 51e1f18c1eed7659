"""Diagnostics of tables simulated from a known truth."""

import json

import numpy as np
import pytest
from scipy.stats import norm

import gpengine
from gpengine.predictive.scores import crps, crps_products, even_levels
from tests.simulated import assay, counted_assay

OFFSETS = np.array([-1.5, -0.5, 0.5, 1.5])
WILD_ROW = 17


def nested_table():
    """Four labs of three runs. A run has a sd of 0.3, and a replicate one of 0.1."""
    rng = np.random.default_rng(0)
    run, x = np.repeat(np.arange(12), 16), np.tile(np.repeat(np.arange(8.0), 2), 12)
    y = 10 + 3 * np.sin(x / 2) + OFFSETS[run // 3] + np.tile([-0.37, 0, 0.37], 4)[run]
    y += rng.normal(0, 0.1, len(y))
    y[WILD_ROW - 1] += 2
    return {"lab": run // 3, "run": run, "x": x, "idle": (x * 3 + run) % 5, "y": y}


@pytest.fixture(scope="module")
def model():
    return gpengine.fit(nested_table(), "y")


def test_probabilities_and_weights_sum_to_one(model):
    candidates = model.diagnostics().candidates
    assert sum(candidate["weight"] for candidate in candidates) == pytest.approx(1)
    for space in {candidate["sample_space"] for candidate in candidates}:
        shares = [c["probability"] for c in candidates if c["sample_space"] == space]
        assert sum(shares) == pytest.approx(1)


def test_scores_come_from_the_held_out_rows(model):
    found = model.diagnostics().cross_validation
    observed, mean, lower, upper = (
        np.array([row[key] for row in found["rows"]])
        for key in ("observed", "mean", "lower", "upper")
    )
    np.testing.assert_array_equal(observed, nested_table()["y"])
    np.testing.assert_allclose(mean[::2], mean[1::2])  # replicates leave together
    assert found["rmse"] == pytest.approx(np.sqrt(np.mean((observed - mean) ** 2)))
    assert found["coverage"] == np.mean((lower <= observed) & (observed <= upper))
    assert 0.84 < found["coverage"] < 0.97
    unseen = found["leave_group_out"]
    assert found["crps"] < unseen["run"]["crps"] < unseen["lab"]["crps"]


def test_it_beats_every_baseline(model):
    found = model.diagnostics()
    assert set(found.baselines) == {"pooled", "separate", "linear", "average"}
    assert all(found.cross_validation["crps"] < 0.6 * b["crps"] for b in found.baselines.values())
    assert found.warnings == []


def test_recovers_the_offsets_and_the_spreads(model):
    groups = model.diagnostics().groups
    lab, run = groups["columns"]
    assert (lab["nested_in"], run["nested_in"]) == (None, "lab")
    np.testing.assert_allclose([level["offset"] for level in lab["levels"]], OFFSETS, atol=0.25)
    assert lab["between_sd"] == pytest.approx(OFFSETS.std(), rel=0.35)
    assert run["between_sd"] == pytest.approx(0.33, rel=0.3)
    assert 0.08 < groups["within_sd"] < 0.2


def test_finds_what_matters_and_the_wild_row(model):
    found = model.diagnostics()
    assert [entry["column"] for entry in found.relevance] == ["x", "lab", "run", "idle"]
    assert found.outliers[0]["row"] == WILD_ROW
    assert len(found.outliers) <= 2
    assert "depends most on x and lab" in found.summary


def test_the_log_scale_scores_relative_errors(model):
    own, logged = (model.diagnostics(scale).cross_validation for scale in ("identity", "log"))
    assert logged["crps"] == pytest.approx(own["crps"] / nested_table()["y"].mean(), rel=0.2)
    with pytest.raises(gpengine.InputError, match="two bounds"):
        model.diagnostics("logit")


def test_warns_when_nothing_was_learned():
    rng = np.random.default_rng(0)
    found = gpengine.fit({"x": rng.random(60), "y": rng.normal(size=60)}, "y").diagnostics()
    assert [warning["code"] for warning in found.warnings] == ["no_better_than_average"]
    assert found.summary.startswith("This model forecasts little or no better")


@pytest.mark.parametrize(
    ("table", "fields"),
    [
        ({"x": [1, 2], "y": [0.1, 0.9]}, {}),
        ({"x": [1] * 4, "y": [0.9] * 4}, {}),
        ({"lab": list("AABC"), "y": [1.0, 2, 3, 1e90]}, {}),
        ({"lab": list("AAAB"), "x": [1, 2, 3, 4], "y": [0, 0, 1, 0]}, {}),
        ({"x": [1, 1, 2, 3], "y": [0.4, 0.5, 1, 0]}, {"likelihood": "hurdle"}),
        ({"lab": list("ABAB"), "x": [1, 2, 3, 4], "y": [1.0, 4, 2, 3]}, {"noise": "none"}),
        (counted_assay(20), {"likelihood": "binomial", "noise": "varying"}),
        (assay(20), {"likelihood": "student_t"}),
    ],
)
def test_tiny_and_odd_tables_get_finite_diagnostics(table, fields):
    found = gpengine.fit(table, "y", **fields).diagnostics()
    assert len(
        json.loads(json.dumps(found.to_dict(), allow_nan=False))["cross_validation"]["rows"]
    ) == len(table["y"])


def test_crps_matches_the_closed_form_and_a_mixtures_quantiles():
    y, levels = np.array([0.7]), even_levels(2000)
    first, second = norm.ppf(levels)[None], norm.ppf(levels, 2, 0.5)[None]
    exact = 0.7 * (2 * norm.cdf(0.7) - 1) + 2 * norm.pdf(0.7) - 1 / np.sqrt(np.pi)
    assert crps(y, first)[0] == pytest.approx(exact, rel=1e-3)
    y, levels = np.random.default_rng(0).normal(1, 1, 200), even_levels(50)
    first, second = (np.tile(norm.ppf(levels, *each), (200, 1)) for each in [(0, 1), (2, 0.5)])
    of_the_mixture = crps(y, np.sort(np.hstack([first, second]))).mean()
    assert crps_products(y, [first, second]).mean() == pytest.approx(of_the_mixture, rel=0.01)


def test_a_table_of_one_label_is_scored_within_its_levels():
    table = {"drug": list("AAAABBBBCCCC"), "y": np.repeat([1, 5, 9], 4) + [0, 0.1, -0.1, 0] * 3}
    found = gpengine.fit(table, "y").diagnostics()
    assert found.cross_validation["rmse"] < 0.3
    assert found.warnings == []


def test_identical_labs_are_alike_even_where_the_response_is_flat():
    table = {"lab": list("ABC") * 20, "y": np.random.default_rng(0).normal(5, 1, 60)}
    assert gpengine.fit(table, "y").diagnostics().groups["columns"][0]["similarity"] > 0.8


def test_the_pooled_baseline_keeps_other_labs_rows_at_a_held_out_dose():
    x, noise = np.tile(np.linspace(0, 10, 8), 3), np.random.default_rng(0).normal(0, 0.1, 24)
    table = {"lab": np.repeat(list("ABC"), 8), "x": x, "y": np.sin(x / 2) + noise}
    found = gpengine.fit(table, "y").diagnostics()
    assert found.baselines["pooled"]["crps"] < 0.08  # the noise alone gives about 0.056


def test_replicated_counts_are_not_said_to_need_repeats():
    table = {"x": np.repeat([0, 2, 4, 6, 8], 5), "y": np.random.default_rng(0).poisson(4, 25)}
    assert "can't tell" not in gpengine.fit(table, "y", kind="count").diagnostics().summary
