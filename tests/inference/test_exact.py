"""The tuned path against the textbook's dense formulas, and against scikit-learn."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

import gpengine
from gpengine import kernels
from gpengine.inference import gram
from tests.simulated import assay, central_differences, counted_assay, curve, gp_of

SET_UPS = [
    (assay, {"mean": "zero"}),
    (assay, {"mean": "constant", "output_transform": "logit", "per_level": ("lab",)}),
    (assay, {"mean": "linear", "output_transform": "log"}),
    (assay, {"mean": "smooth", "kernel": "rq + linear"}),
    (assay, {"mean": "hill"}),
    (counted_assay, {"output_transform": "arcsine", "squeeze": 0.01}),
]


@pytest.fixture(params=SET_UPS, ids=lambda set_up: str(set_up[1]))
def gp(request, monkeypatch):
    monkeypatch.setattr(gram, "TILE", 16)
    monkeypatch.setattr(kernels.covariance, "TILE", 16)
    table, choices = request.param
    return gp_of(table(), **choices)


def test_collapsed_replicates_match_the_dense_formulas(gp):
    theta, x = gp.parameters.start(), gp.data.x
    assert len(gp.data.replicates) < len(x)
    posterior = gp.condition(theta).posterior
    z, noise = posterior.pseudo
    new = np.array([[0, 1, 3.0, 35], [3, 0, 200, 31], [3, 1, 20, 31], x[0]])
    prior = gp.process.project(theta, np.vstack([x, new])).joint[1]
    known, cross = prior[: len(x), : len(x)] + np.diag(noise), prior[len(x) :, : len(x)]
    covariance = prior[len(x) :, len(x) :] - cross @ np.linalg.solve(known, cross.T)

    assert posterior.log_evidence == pytest.approx(multivariate_normal(cov=known).logpdf(z))
    points = gp.process.inputs(theta, new)
    at = posterior.project(points)
    mean, variance = at.mean, at.variance
    np.testing.assert_allclose(mean, cross @ np.linalg.solve(known, z), atol=1e-9)
    np.testing.assert_allclose(variance, covariance.diagonal(), atol=1e-9)
    np.testing.assert_allclose(at.joint[1], covariance, atol=1e-9)


@pytest.mark.parametrize("most_kept", [0, 1000])
def test_gradient_matches_finite_differences(gp, most_kept, monkeypatch):
    monkeypatch.setattr(gram, "MOST_KEPT", most_kept)
    theta = gp.parameters.start()
    analytic = gp.summarise(gp.condition(theta)).slope.gradient
    numeric = central_differences(lambda t: gp.condition(t).log_evidence, theta)
    np.testing.assert_allclose(analytic, numeric, rtol=1e-5, atol=1e-6)


def test_information_matches_its_definition(gp):
    theta = gp.parameters.start()

    def dense(t):
        noise = gp.condition(t).posterior.pseudo.noise
        return gp.process.project(t, gp.data.x).joint[1] + np.diag(noise)

    conditioned = gp.condition(theta)
    alpha = np.linalg.solve(dense(theta), conditioned.posterior.pseudo.values)
    moves = central_differences(lambda t: dense(t) @ alpha, theta)
    expected = 0.5 * moves @ np.linalg.solve(dense(theta), moves.T)
    np.testing.assert_allclose(
        gp.summarise(conditioned).slope.information, expected, rtol=1e-4, atol=1e-6
    )


def test_fixed_values_in_own_units_match_scikit_learn():
    table, new = curve(), curve(8, seed=1)
    kernel = "matern52(variance=3, lengthscale=[2, 400]) + constant(variance=20)"
    model = gpengine.fit(table, "y", kernel=kernel, mean=1.5, noise=0.2)
    theirs = ConstantKernel(3) * Matern([2, 400], nu=2.5) + ConstantKernel(20)
    peer = GaussianProcessRegressor(theirs, alpha=0.04, optimizer=None)
    peer.fit(np.column_stack([table["a"], table["b"]]), table["y"] - 1.5)
    mean, covariance = peer.predict(np.column_stack([new["a"], new["b"]]), return_cov=True)

    assert model.log_evidence == pytest.approx(peer.log_marginal_likelihood_value_)
    np.testing.assert_allclose(model.predict(new).mean, mean + 1.5)
    np.testing.assert_allclose(model.predict(new).variance, covariance.diagonal() + 0.04)
    draws = model.sample(new, 10_000, seed=0).samples
    np.testing.assert_allclose(np.cov(draws.T), covariance, atol=0.05 * covariance.max())


def test_a_fixed_linear_kernel_is_bayesian_regression_through_the_origin():
    x, y = np.array([10.0, 20, 30, 40]), np.array([21.0, 39, 62, 79])
    model = gpengine.fit({"x": x, "y": y}, "y", kernel="linear(variance=4)", mean="zero", noise=2)
    precision = 1 / 4 + x @ x / 4
    forecast = model.predict({"x": 100}, include_noise=False)
    assert forecast.mean[0] == pytest.approx(100 * (x @ y / 4) / precision)
    assert forecast.variance[0] == pytest.approx(100**2 / precision)


def test_fixed_variances_multiply_in_a_product():
    kernel = "rbf(a, lengthscale=1, variance=2) * (constant(variance=3) + rbf(b, variance=4))"
    model = gpengine.fit(curve(), "y", kernel=kernel, mean="zero", noise=0.1)
    assert model.predict({"a": 1e3, "b": 0}, include_noise=False).variance[0] == pytest.approx(14)


def test_without_noise_it_interpolates():
    table = curve(noise=0)
    forecast = gpengine.fit(table, "y", noise="none").predict(table)
    np.testing.assert_allclose(forecast.mean, table["y"], atol=1e-5)
    assert np.all((forecast.variance >= 0) & (forecast.variance < 1e-7))


@pytest.mark.parametrize("seed", [1, 2])
def test_a_noiseless_table_fits_although_rounding_blurs_its_information(seed):
    a, b = np.random.default_rng(seed).uniform(0, 1, (2, 200))
    model = gpengine.fit(
        {"a": a, "b": b, "y": np.sin(4 * a) + b * b},
        "y",
        kernel="matern52(a) + matern52(b)",
        noise="varying",
        mean="constant",
        output_transform="identity",
        input_transforms={"a": "identity", "b": "identity"},
    )
    assert model.predict({"a": 0.3, "b": 0.6}).mean == pytest.approx(np.sin(1.2) + 0.36, abs=1e-4)
