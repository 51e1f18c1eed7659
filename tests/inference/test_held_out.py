"""Shortcuts against the refits that they stand for."""

import numpy as np
import pytest

from gpengine.gp.gp import GP
from gpengine.gp.posterior import PosteriorGP
from gpengine.inference.uncertainty import ThetaCovariance
from tests.simulated import assay, central_differences, gp_of


@pytest.fixture(params=["constant", "smooth"])
def gp(request):
    return gp_of(assay(), mean=request.param, uneven=("lab",))


@pytest.mark.parametrize("whole_set", [True, False])
def test_a_held_out_forecast_equals_one_without_those_rows(gp, whole_set):
    theta, data = gp.parameters.start(), gp.data
    summary = gp.summarise(gp.condition(theta))
    condition = np.bincount(data.replicates.of_row).argmax()
    rows = np.flatnonzero(data.replicates.of_row == condition)
    left_out = rows if whole_set else rows[:1]
    rest = GP(gp.recipe, data.rows(np.delete(np.arange(len(data.x)), left_out)))
    expected = PosteriorGP(rest, theta).latent(data.x[rows[:1]])
    shortcut = np.array(summary.without_condition if whole_set else summary.without_row)
    np.testing.assert_allclose(shortcut[:2, rows[0]], np.ravel(expected))


def test_a_forecast_without_a_lab_equals_one_from_the_other_labs(gp):
    theta, data = gp.parameters.start(), gp.data
    unseen = data.x[:, 0] == 1
    rest = GP(gp.recipe, data.rows(np.flatnonzero(~unseen)))
    shortcut = PosteriorGP(gp, theta).latent_without(unseen, data.x[unseen])
    np.testing.assert_allclose(shortcut, PosteriorGP(rest, theta).latent(data.x[unseen]))


def test_the_covariance_of_theta_adds_the_spread_of_the_mean(gp):
    theta, new = gp.parameters.start(), np.array([[0, 1, 3.0, 35], [3, 0, 200, 31]])
    root = np.random.default_rng(0).standard_normal((len(theta), 4))
    covariance = ThetaCovariance(root, gp.summarise(gp.condition(theta)).slope.moves @ root)
    slopes = central_differences(lambda t: PosteriorGP(gp, t).latent(new).mean, theta)
    sure, unsure = (PosteriorGP(gp, theta, theta_covariance=d) for d in (None, covariance))
    added = slopes.T @ root @ root.T @ slopes
    np.testing.assert_allclose(
        unsure.project(new).joint[1] - sure.project(new).joint[1], added, rtol=1e-5
    )
    np.testing.assert_allclose(unsure.latent(new).variance, unsure.project(new).joint[1].diagonal())
