"""Inducing points against the exact posterior, the dense bound, and finite differences."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

import gpengine
from gpengine import kernels
from gpengine.fitting.evidence import most_probable
from gpengine.gp.gp import GP
from gpengine.gp.posterior import PosteriorGP
from gpengine.inference import inducing, laplace, sparse
from gpengine.inference.inducing import Support
from gpengine.inference.uncertainty import ThetaCovariance
from gpengine.kernels.covariance import cross_matrix
from tests.inference.test_laplace import binary_assay
from tests.simulated import assay, central_differences, counted_assay, curve, gp_of

NEW = np.array([[0, 1, 3.0, 35], [3, 0, 200, 31], [3, 1, 20, 31], [1, 0, 10, 34]])
SET_UPS = {
    "zero mean": (assay, {"mean": "zero"}, {}),
    "levels": (assay, {"output_transform": "logit"}, {"per_level": ("lab",), "uneven": ("lab",)}),
    "trend": (assay, {"mean": "linear", "kernel": "rq + linear"}, {}),
    "varying": (assay, {}, {"noise": "varying", "noise_follows": ("inputs", "labels")}),
    "binomial": (counted_assay, {"likelihood": "binomial"}, {}),
    "bernoulli": (binary_assay, {"mean": "smooth"}, {}),
    "poisson": (counted_assay, {"kind": "count", "ignore": ["total"]}, {}),
    "student": (assay, {"likelihood": "student_t"}, {}),
}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(laplace, "TOLERANCE", 1e-9)
    monkeypatch.setattr(sparse, "BLOCK", 17)
    monkeypatch.setattr(kernels.covariance, "TILE", 10)


@pytest.fixture(params=SET_UPS)
def exact(request):
    table, fields, choices = SET_UPS[request.param]
    return gp_of(table(), fields, **choices)


def on_points(gp, which):
    return GP(gp.recipe, gp.data, None, Support(gp.data.replicates.conditions[which]))


def some_theta(gp):
    theta = gp.parameters.start()
    return theta + 0.2 * np.random.default_rng(1).standard_normal(len(theta))


def test_it_is_exact_when_the_points_are_the_data(exact):
    theta, found = some_theta(exact), []
    for gp in (exact, on_points(exact, slice(None))):
        seen = gp.summarise(gp.condition(theta))
        root = 0.3 * np.eye(len(theta))
        spread = ThetaCovariance(root, seen.slope.moves @ root)
        joint = PosteriorGP(gp, theta, seen.sites, spread).project(NEW).joint
        held_out = (*seen.without_condition, *seen.without_row)
        found.append([seen.log_evidence, *seen.slope[:2], *joint, *held_out])
    for wanted, ours in zip(*found, strict=True):
        np.testing.assert_allclose(ours, wanted, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("most_kept", [0, 10**6])
def test_gradient_matches_finite_differences(exact, most_kept, monkeypatch):
    monkeypatch.setattr(sparse, "MOST_KEPT", most_kept)
    gp, theta = on_points(exact, slice(None, None, 2)), some_theta(exact)
    analytic = gp.summarise(gp.condition(theta)).slope.gradient
    numeric = central_differences(lambda t: gp.condition(t).log_evidence, theta, 1e-3)
    np.testing.assert_allclose(analytic, numeric, rtol=2e-3, atol=2e-3)


def test_the_bound_matches_the_dense_formula_and_stays_below_the_evidence():
    exact = gp_of(curve(60), mean="zero")
    gp, theta = on_points(exact, slice(None, None, 4)), some_theta(exact)
    posterior, process = gp.condition(theta).posterior, gp.process
    x, z = (process.inputs(theta, rows) for rows in (gp.data.x, gp.support.points))
    k_xx, k_xz, k_zz = (
        cross_matrix(process.covariance, theta, *p) for p in [(x, x), (x, z), (z, z)]
    )
    through, (values, noise) = k_xz @ np.linalg.solve(k_zz, k_xz.T), posterior.pseudo
    bound = multivariate_normal(cov=through + np.diag(noise)).logpdf(values)
    bound -= 0.5 * ((k_xx - through).diagonal() / noise).sum()
    assert posterior.log_evidence == pytest.approx(bound)
    assert bound < exact.condition(theta).posterior.log_evidence


def test_a_lab_without_an_inducing_point_keeps_its_offset():
    exact = gp_of(assay(), {"output_transform": "logit"})
    theta = exact.parameters.start({"departure[lab]": -30})
    only_first_lab = exact.data.replicates.conditions[:, 0] == 0
    others = np.unique(exact.data.replicates.conditions[:, 1:], axis=0)
    assert not only_first_lab.all()
    gp = GP(exact.recipe, exact.data, None, Support(np.insert(others, 0, 0, axis=1)))
    ours, wanted = (PosteriorGP(p, theta).latent(NEW[[0, 3]]) for p in (gp, exact))
    np.testing.assert_allclose(ours, wanted, atol=2e-3)


def test_chosen_points_beat_random_ones_and_stop_when_they_suffice(monkeypatch):
    exact = gp_of(curve(600), {"kernel": "rbf"})
    theta = most_probable(exact, seed=0).theta
    monkeypatch.setattr(inducing, "ROUGH", np.inf)
    monkeypatch.setattr(inducing, "MOST_POINTS", 300)
    chosen = exact.sparse(theta, seed=0)
    assert len(chosen.support.points) < 200
    evidence = exact.condition(theta).log_evidence
    assert 0 <= evidence - chosen.condition(theta).log_evidence < 1
    monkeypatch.setattr(inducing, "MOST_POINTS", 12)
    few = exact.sparse(theta, seed=0).condition(theta).log_evidence
    orders = (np.random.default_rng(seed).permutation(600)[:12] for seed in range(9))
    assert few > np.median([on_points(exact, o).condition(theta).log_evidence for o in orders])


def test_the_information_survives_a_signal_that_dwarfs_the_noise():
    """The smooth limit that a large table's evidence leads to."""
    exact = gp_of(curve(300, noise=0.01), {"kernel": "rbf"}, mean="constant")
    theta = most_probable(exact, seed=0).theta
    theta[[entry.role == "signal" for entry in exact.parameters.entries]] = 11
    gp = on_points(exact, slice(None, None, 2))
    information = gp.summarise(gp.condition(theta)).slope.information
    np.testing.assert_allclose(information, information.T, rtol=1e-6, atol=1e-6)
    assert np.linalg.eigvalsh(information)[0] > -1e-9


@pytest.mark.parametrize("fit_method", ["map", "cv"])
def test_uncertain_hyperparameters_add_little_on_a_noiseless_table(fit_method):
    x, new = np.random.default_rng(0).uniform(0, 1, 40), np.linspace(0.05, 0.95, 50)
    table = {"x": x, "y": np.sin(4 * x)}
    model = gpengine.fit(table, "y", inference="sparse", fit_method=fit_method)
    forecast = model.predict({"x": new}, include_noise=False)
    for end in (forecast.lower, forecast.upper):
        np.testing.assert_allclose(end, np.sin(4 * new), atol=1e-4)


def test_a_remainder_too_small_for_more_points_still_counts_against_no_noise(monkeypatch):
    monkeypatch.setattr(inducing, "MOST_POINTS", 200)
    monkeypatch.setattr(sparse, "BLOCK", 2_000)
    monkeypatch.setattr(kernels.covariance, "TILE", 200)
    a, b = np.random.default_rng(0).uniform(0, 1, (2, 900))
    table = {"a": a, "b": b, "y": np.sin(4 * a) + b * b}
    known, new = ({k: v[rows] for k, v in table.items()} for rows in (slice(600), slice(600, None)))
    fields = {"mean": "constant", "output_transform": "identity", "noise": "none"}
    fields |= {"input_transforms": {"a": "identity", "b": "identity"}, "kernel": "matern52"}
    forecast = gpengine.fit(known, "y", inference="sparse", **fields).predict(new, check=True)
    assert forecast.check.flagged <= 2 * forecast.check.expected
    assert np.std(forecast.mean - new["y"]) < 1e-4
