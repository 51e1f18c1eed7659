"""Expectation propagation for censored rows, against integrals that SciPy computes."""

import numpy as np
import pytest
from scipy import stats

import gpengine
from gpengine.inference import propagation
from tests.simulated import central_differences

FIXED = {"kernel": "rbf(variance=1, lengthscale=1)", "mean": "zero", "noise": 0.3}
FIXED |= {"input_transforms": {"x": "identity"}, "kind": "real"}
X = np.array([0.0, 0.7, 1.5, 2.4, 2.9, 3.5, 3.5])


def covariance(x):
    return np.exp(-0.5 * np.subtract.outer(x, x) ** 2)


def conditioned(x, y):
    """The results at the other rows of x, given y at the first."""
    whole, n = covariance(x) + 0.09 * np.eye(len(x)), len(y)
    gain = np.linalg.solve(whole[:n, :n], whole[:n, n:]).T
    evidence = stats.multivariate_normal(cov=whole[:n, :n]).logpdf(y)
    return evidence, gain @ y, whole[n:, n:] - gain @ whole[:n, n:]


@pytest.mark.parametrize("sign", "<>")
def test_with_one_censored_row_the_evidence_is_exact(sign):
    y = [1.2, 0.8, 0.1]
    model = gpengine.fit({"x": X[:4], "y": [*y, f"{sign}-0.2"]}, "y", **FIXED)
    evidence, mean, variance = conditioned(X[:4], y)
    below = stats.norm(mean[0], variance[0, 0] ** 0.5).cdf(-0.2)
    chance = below if sign == "<" else 1 - below
    assert model.log_evidence == pytest.approx(evidence + np.log(chance), abs=1e-5)


@pytest.mark.parametrize("inference", ["exact", "sparse"])
def test_evidence_and_forecast_match_rejection_sampling(inference):
    y, new = [1.2, 0.8, 0.1], np.array([2.0, 3.2, 4.0])
    table = {"x": X, "y": [*y, *["<-0.2"] * 4]}
    model = gpengine.fit(table, "y", inference=inference, **FIXED)
    evidence, mean, variance = conditioned(np.append(X, new), y)
    draws = np.random.default_rng(0).multivariate_normal(mean, variance, 400_000)
    kept = draws[(draws[:, :4] < -0.2).all(axis=1), 4:]
    forecast = model.predict({"x": new})
    # With several like rows it is an approximation: here by 4% in evidence, and 6% in an sd.
    assert model.log_evidence == pytest.approx(evidence + np.log(len(kept) / len(draws)), abs=0.06)
    assert forecast.mean == pytest.approx(kept.mean(axis=0), abs=0.015)
    assert forecast.sd == pytest.approx(kept.std(axis=0), rel=0.08)


@pytest.mark.parametrize("fields", [{"output_transform": "log"}, {"noise": "varying"}])
def test_the_gradient_matches_finite_differences(monkeypatch, fields):
    rng = np.random.default_rng(0)
    x = np.repeat(np.linspace(0, 5, 12), 2)
    y = np.exp(np.sin(2 * x) + rng.normal(0, 0.2, len(x)))
    cells = ["<0.7" if v < 0.7 else ">2.5" if v > 2.5 else f"{v} ± {v / 9}" for v in y]
    model = gpengine.fit({"x": x, "y": cells}, "y", fit_method="map", **fields)
    monkeypatch.setattr(propagation, "TOLERANCE", 1e-9)
    monkeypatch.setattr(propagation, "MOST_SWEEPS", 400)
    posterior = model._fitted.members[0].response
    gp, theta = posterior.gp, posterior.theta + 0.1
    gradient = gp.summarise(gp.condition(theta)).slope.gradient
    expected = central_differences(lambda at: gp.condition(at).log_evidence, theta)
    assert gradient == pytest.approx(expected, abs=2e-3)


def test_hundreds_of_like_rows_past_a_limit_settle():
    x = np.linspace(0, 6, 400)
    y = 1.5 - x + np.random.default_rng(0).normal(0, 0.3, len(x))
    table = {"x": x, "y": ["<0" if v < 0 else v for v in y]}
    posterior = gpengine.fit(table, "y", **FIXED)._fitted.members[0].response
    gp, theta = posterior.gp, posterior.theta
    again = gp.condition(theta, sites=posterior.sites)
    assert np.array(again.sites) == pytest.approx(np.array(posterior.sites))
