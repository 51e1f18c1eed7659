"""Draws at many rows have the moments of the whole covariance, which they never form."""

import numpy as np
import pytest

from gpengine.gp.posterior import PosteriorGP
from gpengine.inference import pathwise
from tests.simulated import curve, gp_of


@pytest.mark.parametrize(("kernel", "slack"), [("rbf", 0.05), ("matern12", 0.15)])
def test_draws_match_the_posterior(kernel, slack, monkeypatch):
    for name, size in {"MOST_JOINT": 150, "MOST_ANCHORS": 100, "BLOCK": 60}.items():
        monkeypatch.setattr(pathwise, name, size)
    gp = gp_of(curve(), {"kernel": kernel})
    posterior = PosteriorGP(gp, gp.parameters.start())
    rng = np.random.default_rng(0)
    x = rng.uniform([0, -300], [10, 200], (400, 2))[np.arange(420) % 400]
    draws = pathwise.latent_draws(posterior.project, x, 20_000, rng).values
    mean, covariance = posterior.project(x).joint
    sd = np.sqrt(covariance.diagonal())
    assert np.abs((draws.mean(axis=0) - mean) / sd).max() < 0.03
    np.testing.assert_allclose(draws.std(axis=0), sd, rtol=0.03)
    misses = np.abs(np.corrcoef(draws.T) - covariance / np.outer(sd, sd))
    assert np.quantile(misses, 0.99) < slack
    np.testing.assert_array_equal(draws[:, :20], draws[:, 400:])


@pytest.mark.parametrize("rows", [1_500, 3_000])
@pytest.mark.parametrize("kernel", ["rbf", "matern52"])
def test_draws_keep_their_spread_when_the_prior_dwarfs_the_posterior(kernel, rows):
    gp = gp_of(curve(200), {"kernel": kernel})
    theta = gp.parameters.start({"variance": 3.0, "noise_variance": -16.0})
    theta[[entry.role == "length" for entry in gp.parameters.entries]] = 4.0
    posterior = PosteriorGP(gp, theta)
    rng = np.random.default_rng(0)
    x = rng.uniform([0, -300], [10, 200], (rows, 2))
    draws, mean, variance = pathwise.latent_draws(posterior.project, x, 1_000, rng)
    np.testing.assert_allclose(((draws - mean) ** 2).mean(axis=0), variance, rtol=0.25)
