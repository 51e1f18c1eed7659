"""Suggestions against the textbook's formulae, and against a known truth."""

from functools import cache

import numpy as np
import pytest
from scipy.stats import norm

import gpengine
from gpengine.decisions.region import Region
from gpengine.decisions.scales import WarpedRange
from tests.simulated import assay

X, Y = np.array([0.0, 1, 2.5, 6, 10]), np.array([0.1, 0.8, 1.0, -0.5, 0.2])
OFFERED = np.linspace(0.25, 9.75, 20)
PLAIN = {"kernel": "matern52", "mean": "constant", "noise": "constant"}


@cache
def textbook(noise):
    """A model with nothing to learn, and its mean and covariance at OFFERED (R&W 2.22)."""

    def k(a, b):
        return np.exp(-((a[:, None] - b) ** 2) / (2 * 1.5**2))

    kernel = "rbf(lengthscale=1.5, variance=1)"
    model = gpengine.fit({"x": X, "y": Y}, "y", kernel=kernel, mean="zero", noise=noise or "none")
    gain = np.linalg.solve(k(X, X) + noise * np.eye(len(X)), k(X, OFFERED)).T
    return model, gain @ Y, k(OFFERED, OFFERED) - gain @ k(X, OFFERED)


@pytest.mark.parametrize(("goal", "sign"), [("maximize", 1), ("minimize", -1)])
def test_without_noise_the_gain_is_the_closed_form(goal, sign):
    model, mean, covariance = textbook(0)
    sd = np.sqrt(covariance.diagonal())
    z = (sign * mean - (sign * Y).max()) / sd
    gains = sd * (z * norm.cdf(z) + norm.pdf(z))
    (best,) = model.suggest(goal=goal, candidates={"x": OFFERED})
    assert best.candidate - 1 == gains.argmax()
    assert best.expected_improvement == pytest.approx(gains.max(), rel=0.02)
    assert model.suggest(goal=goal)[0].expected_improvement > 0.98 * gains.max()


@pytest.mark.parametrize("count", [500, 5000])
def test_a_long_list_of_candidates_loses_nothing_to_the_free_search(count):
    model = textbook(0.01)[0]
    listed = model.suggest(3, candidates={"x": np.linspace(0, 10, count)})
    for ours, free in zip(listed, model.suggest(3), strict=True):
        assert ours.expected_improvement == pytest.approx(free.expected_improvement, rel=0.25)


def test_exploring_takes_the_runs_that_remove_the_most_variance():
    model, _, covariance = textbook(0.1)
    for each in model.suggest(3, goal="explore", candidates={"x": OFFERED}):
        removed = (covariance**2).sum(axis=0) / (covariance.diagonal() + 0.1)
        k = each.candidate - 1
        assert removed[k] > 0.93 * removed.max()
        covariance = covariance - np.outer(covariance[k], covariance[k]) / (covariance[k, k] + 0.1)


@pytest.mark.parametrize("goal", ["maximize", "explore"])
def test_a_pending_run_sends_the_next_one_elsewhere(goal):
    model = textbook(0.01)[0]
    first = model.suggest(goal=goal)
    (second,) = model.suggest(goal=goal, pending=first.rows)
    assert abs(second.row["x"] - first[0].row["x"]) > 1


def test_a_value_is_hit():
    x = np.linspace(0, 10, 8)
    model = gpengine.fit({"x": x, "y": x**2 + 0.01 * np.cos(9 * x)}, "y", **PLAIN)
    assert model.suggest(goal=25)[0].row["x"] == pytest.approx(5, abs=0.1)


def test_a_run_that_cannot_improve_gains_exactly_nothing():
    x = np.linspace(0, 10, 12)
    model = gpengine.fit({"x": x, "y": x + 0.01 * np.cos(9 * x)}, "y", mean="linear")
    batch = model.suggest(3)
    assert [each.expected_improvement for each in batch] == [0, 0, 0]
    assert batch.warnings == ()
    beyond = model.suggest(bounds={"x": [0, 20]})
    assert beyond.rows == [{"x": 20}]
    assert [warning.code for warning in beyond.warnings] == ["linear_extrapolation"]


def test_the_best_factor_is_found_for_the_average_lab_and_an_impossible_goal_is_refused():
    model = gpengine.fit(assay(), "y", **PLAIN)
    batch = model.suggest(goal="minimize")
    assert (batch.rows[0]["drug"], "lab" in batch.rows[0]) == ("z", False)
    assert [warning.code for warning in batch.warnings] == ["constraint_inferred", "averaged_over"]
    with pytest.raises(gpengine.InputError, match="run from 0 to 1"):
        model.suggest(goal=50)


def test_traces_are_left_out_faintest_first():
    scales = {k: WarpedRange(low, 10, 1) for k, low in enumerate([0, 0, 0, 0.01])}
    simpler = Region(np.zeros(4), scales, {}).without_traces(np.array([0.1, 5, 0.01, 0.02]))
    assert simpler.tolist() == [[0.1, 5, 0, 0.02], [0, 5, 0, 0.02]]
