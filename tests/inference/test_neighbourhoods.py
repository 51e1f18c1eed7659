"""Neighbourhoods against the exact posterior, a dense formula, and finite differences."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from gpengine.gp.gp import GP
from gpengine.gp.posterior import PosteriorGP
from gpengine.inference import cells, laplace
from gpengine.inference.cells import Tree
from gpengine.inference.inducing import Support
from gpengine.kernels.covariance import cross_matrix
from gpengine.records import Conditions
from tests.inference.test_sparse import NEW, SET_UPS, some_theta
from tests.simulated import assay, central_differences, curve, gp_of


@pytest.fixture(params=SET_UPS)
def exact(request, monkeypatch):
    monkeypatch.setattr(laplace, "TOLERANCE", 1e-9)
    table, fields, choices = SET_UPS[request.param]
    return gp_of(table(), fields, **choices)


@pytest.fixture
def small_cells(monkeypatch):
    monkeypatch.setattr(cells, "MOST_IN_A_CELL", 12)


def in_cells(gp, theta):
    conditions = gp.data.replicates.conditions
    tree = Tree.grown(gp.process, theta, conditions, seed=0)
    assert tree.suits(conditions)
    return GP(gp.recipe, gp.data, None, Support(conditions[::5], tree))


def test_one_cell_is_exact(exact):
    theta, found = some_theta(exact), []
    for gp in (exact, in_cells(exact, theta)):
        seen = gp.summarise(gp.condition(theta))
        joint = PosteriorGP(gp, theta, seen.sites).project(NEW).joint
        held_out = (*seen.without_condition, *seen.without_row)
        found.append([seen.log_evidence, *seen.slope[:2], *joint, *held_out])
    for wanted, ours in zip(*found, strict=True):
        np.testing.assert_allclose(ours, wanted, rtol=1e-4, atol=1e-4)


def test_gradient_matches_finite_differences(exact, small_cells):
    theta = some_theta(exact)
    gp = in_cells(exact, theta)
    assert len(gp.support.tree.nodes) > 3
    analytic = gp.summarise(gp.condition(theta)).slope.gradient
    numeric = central_differences(lambda t: gp.condition(t).log_evidence, theta, 1e-3)
    np.testing.assert_allclose(analytic, numeric, rtol=2e-3, atol=2e-3)


def test_evidence_and_forecasts_match_the_dense_formula(small_cells):
    exact = gp_of(assay(), mean="zero")
    theta, process, n = some_theta(exact), exact.process, len(exact.data.replicates)
    gp = in_cells(exact, theta)
    rows = np.vstack([exact.data.replicates.conditions, NEW[[0, 3]], NEW[[0]] + [0, 0, 0.1, 0]])
    x, z = (process.inputs(theta, part) for part in (rows, gp.support.points))
    k_xx, k_xz, k_zz = (cross_matrix(process.surface, theta, *p) for p in [(x, x), (x, z), (z, z)])
    leaves = gp.support.tree.leaves(rows)
    prior = np.where(leaves == leaves[:, None], k_xx, k_xz @ np.linalg.solve(k_zz, k_xz.T))
    prior += sum(cross_matrix(offset, theta, x, x) for offset in process.offsets)

    posterior = PosteriorGP(gp, theta)
    data = posterior.factorised.data
    seen = prior[:n, :n] + np.diag(data.noise)
    evidence = multivariate_normal(cov=seen).logpdf(data.values) + data.log_scatter_density
    assert posterior.factorised.log_evidence == pytest.approx(evidence)
    gain = np.linalg.solve(seen, prior[:n, n:]).T
    mean, covariance = posterior.project(rows[n:]).joint
    np.testing.assert_allclose(mean, gain @ data.values, atol=1e-6)
    np.testing.assert_allclose(covariance, prior[n:, n:] - gain @ prior[:n, n:], atol=1e-6)


def test_a_measurement_has_the_nugget_that_the_fit_took_for_noise():
    exact = gp_of(curve(), {"kernel": "rbf"})
    theta = exact.parameters.start({"variance": np.log(1e5), "noise_variance": np.log(1e-8)})
    x = exact.data.replicates.conditions
    support = Support(x[:5], Tree.grown(exact.process, theta, x, 0))
    gp = GP(exact.recipe, exact.data, None, support)
    noise = gp.noise_at(theta, Conditions(x), np.zeros(len(x)))
    np.testing.assert_allclose(noise, 1e-8 + 1e-6)
