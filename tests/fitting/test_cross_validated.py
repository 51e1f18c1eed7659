"""The leave-one-out objective against brute force and finite differences."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

import gpengine
from gpengine.fitting.cross_validated import held_out_density
from gpengine.gp.gp import GP
from gpengine.gp.posterior import PosteriorGP
from gpengine.inference import laplace
from gpengine.records import Conditions
from tests.inference.test_sparse import SET_UPS, some_theta
from tests.simulated import assay, central_differences, curve, gp_of


def test_the_density_matches_refitting_without_each_condition():
    gp = gp_of(assay(), {"output_transform": "identity", "mean": "linear"})
    theta, data, wanted = some_theta(gp), gp.data, 0.0
    for condition in range(len(data.replicates)):
        held = data.replicates.of_row == condition
        rest = GP(gp.recipe, data.rows(np.flatnonzero(~held)))
        mean, covariance = PosteriorGP(rest, theta).project(data.x[held]).joint
        covariance += np.diag(gp.noise_at(theta, Conditions(data.x[held]), mean))
        wanted += multivariate_normal(mean, covariance).logpdf(gp.likelihood.values[held])
    wanted += gp.likelihood.log_jacobians.sum()
    assert held_out_density(gp, theta)[0] == pytest.approx(wanted)


@pytest.mark.parametrize("name", [name for name in SET_UPS if name != "student"])
def test_gradient_matches_finite_differences(name, monkeypatch):
    monkeypatch.setattr(laplace, "TOLERANCE", 1e-9)
    table, fields, choices = SET_UPS[name]
    gp = gp_of(table(), fields, **choices)
    theta = some_theta(gp)
    numeric = central_differences(lambda t: held_out_density(gp, t)[0], theta, 1e-4)
    np.testing.assert_allclose(held_out_density(gp, theta)[1], numeric, rtol=1e-3, atol=1e-3)


def test_each_method_wins_by_its_own_measure():
    fields = {"kernel": "matern32", "mean": "constant", "noise": "constant"}
    fields |= {
        "output_transform": "identity",
        "input_transforms": {"a": "identity", "b": "identity"},
    }
    by_map, by_cv = (
        gpengine.fit(curve(), "y", fit_method=method, **fields)._fitted.members[0].response
        for method in ("map", "cv")
    )
    assert by_map.log_evidence > by_cv.log_evidence
    densities = [held_out_density(fit.gp, fit.theta)[0] for fit in (by_map, by_cv)]
    assert densities[1] > densities[0]


def test_heavy_tails_are_refused():
    with pytest.raises(gpengine.InputError, match="student_t"):
        gpengine.fit(curve(), "y", fit_method="cv", likelihood="student_t")
