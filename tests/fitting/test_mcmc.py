"""The sampler against quadrature, and its checks against chains whose behaviour is known."""

from itertools import product

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.special import softmax

import gpengine
from gpengine.fitted import Interval, Sampling
from gpengine.fitting.convergence import effective_size, r_hat
from gpengine.fitting.evidence import LogPosterior, most_probable
from gpengine.fitting.hamiltonian import Target
from gpengine.gp.posterior import PosteriorGP
from gpengine.inference import laplace
from gpengine.records import Conditions
from gpengine.selection.sampling import convergence_warnings
from tests.simulated import central_differences, counted_assay, curve, gp_of

FIELDS = {
    "kernel": "rbf(a, variance=4)",
    "mean": "constant",
    "noise": "constant",
    "ignore": ["b"],
    "input_transforms": {"a": "identity"},
    "output_transform": "identity",
    "likelihood": "gaussian",
}


def test_draws_and_forecasts_match_quadrature():
    table, new = curve(14), np.array([[2.0], [11.0]])
    gp = gp_of(table, FIELDS)
    objective, parameters = LogPosterior(gp), gp.parameters
    grid = np.array(list(product(*map(np.linspace, *parameters.bounds, [70, 70]))))
    weights = softmax([objective(point)[0] for point in grid])
    model = gpengine.fit(table, "y", fit_method="mcmc", **FIELDS)

    report = model.describe()["fit"]["mcmc"]
    assert report["r_hat"] < 1.02
    assert report["ess"] > 300
    drawn = model._fitted.members[0].draws["response"].theta[:, parameters.free]
    mean = weights @ grid
    sd = np.sqrt(weights @ (grid - mean) ** 2)
    assert (np.abs(drawn.mean(axis=0) - mean) < 4 * sd / np.sqrt(len(drawn))).all()
    for slot, values in zip(parameters.free, grid.T, strict=True):
        entry = parameters.entries[slot]
        found, own = report["hyperparameters"][entry.name], entry.in_own_units(values)
        error = np.sqrt(weights @ (own - weights @ own) ** 2 / found["ess"])
        assert abs(found["mean"] - weights @ own) < 4 * error

    likely = np.flatnonzero(weights > 1e-5)
    means, variances = np.moveaxis(
        [
            PosteriorGP(gp, parameters.with_free(grid[k]))
            .marginals(Conditions(new), True)
            .moments()
            for k in likely
        ],
        1,
        0,
    )
    wanted = weights[likely] @ means
    variance = weights[likely] @ (variances + (means - wanted) ** 2)
    forecast = model.predict({"a": new[:, 0]})
    monte_carlo_error = np.sqrt(weights[likely] @ (means - wanted) ** 2 / len(drawn))
    assert (np.abs(forecast.mean - wanted) < 3 * monte_carlo_error).all()
    np.testing.assert_allclose(forecast.variance, variance, rtol=0.2)


@pytest.mark.parametrize(
    ("table", "fields"), [(curve(), {}), (counted_assay(), {"likelihood": "binomial"})]
)
def test_the_target_has_the_gradient_it_reports(table, fields, monkeypatch):
    monkeypatch.setattr(laplace, "ROUGH_TOLERANCE", laplace.TOLERANCE)
    target = Target(most_probable(gp_of(table, fields), seed=0))
    positions = np.random.default_rng(0).normal(0, 0.5, (30, len(target.mapping.centre)))
    before = target.theta(positions[:1])
    (position,) = target.adapt(target(positions), positions[:1])
    np.testing.assert_allclose(target.theta(position[None]), before)
    numeric = central_differences(lambda at: target(at[None]).log_density[0], position, 1e-3)
    np.testing.assert_allclose(target(position[None]).gradient[0], numeric, atol=0.02)


@pytest.mark.parametrize("correlation", [-0.3, 0.0, 0.8])
def test_effective_size_of_an_autoregression(correlation):
    noise = np.random.default_rng(0).standard_normal((4, 10_000))
    chains = lfilter([1], [1, -correlation], noise)
    wanted = chains.size * (1 - correlation) / (1 + correlation)
    assert effective_size(chains) == pytest.approx(wanted, rel=0.15)
    assert r_hat(chains) < 1.01


@pytest.mark.parametrize(
    "spoil",
    [
        lambda chains: chains + np.array([[0], [0], [0], [2]]),
        lambda chains: chains * np.array([[1], [1], [1], [5]]),
        lambda chains: chains + np.linspace(0, 3, 400),
        np.zeros_like,
    ],
    ids=["apart", "wider", "drifting", "stuck"],
)
def test_chains_that_disagree_are_said_to(spoil):
    chains = spoil(np.random.default_rng(0).standard_normal((4, 400)))
    figures = {"r_hat": r_hat(chains), "ess": effective_size(chains)}
    interval = Interval(mean=0, median=0, lower=0, upper=0, **figures)
    counts = {"chains": 4, "draws": 1600, "averaged": 64, "divergences": 40}
    report = Sampling(**counts, **figures, hyperparameters={"noise_variance": interval})
    disagreement, divergence = convergence_warnings(report)
    assert (disagreement.code, divergence.code) == ("chains_disagree", "sampler_diverged")
    assert "disagree about noise_variance" in disagreement.message
