"""The Laplace approximation against finite differences, quadrature and scikit-learn."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logsumexp, softmax
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF, ConstantKernel

import gpengine
from gpengine.gp.gp import GP
from gpengine.gp.posterior import PosteriorGP
from gpengine.inference import laplace
from gpengine.records import Conditions
from tests.simulated import assay, central_differences, counted_assay, gp_of

EVERY_CAUSE = {"noise": "varying", "noise_follows": ("response", "inputs", "labels")}


def binary_assay():
    return assay() | {"y": np.random.default_rng(0).binomial(1, assay()["y"])}


SET_UPS = {
    "varying binomial": (counted_assay, {"likelihood": "binomial"}, EVERY_CAUSE),
    "bernoulli": (binary_assay, {"mean": "linear"}, {}),
    "varying student": (counted_assay, {"likelihood": "student_t"}, EVERY_CAUSE),
    "varying gaussian": (counted_assay, {"likelihood": "gaussian"}, EVERY_CAUSE),
}


@pytest.fixture(autouse=True)
def exact_modes(monkeypatch):
    monkeypatch.setattr(laplace, "TOLERANCE", 1e-9)


@pytest.mark.parametrize("name", SET_UPS)
def test_gradient_matches_finite_differences(name):
    table, fields, choices = SET_UPS[name]
    plain = gp_of(table(), fields)
    pilot = np.random.default_rng(0).standard_normal(60) if choices else None
    gp = GP(plain.recipe.but(**choices), plain.data, pilot)
    theta = gp.parameters.start()
    theta += 0.2 * np.random.default_rng(1).standard_normal(len(theta))
    analytic = gp.summarise(gp.condition(theta)).slope.gradient
    numeric = central_differences(lambda t: gp.condition(t).log_evidence, theta, 1e-3)
    np.testing.assert_allclose(analytic, numeric, rtol=2e-3, atol=2e-3)


def test_bernoulli_evidence_matches_scikit_learn():
    x = np.linspace(0, 10, 40)
    y = np.random.default_rng(0).binomial(1, expit(2 * np.sin(x)))
    fields = {"kernel": "rbf(lengthscale=1.5, variance=4)", "mean": "zero"}
    model = gpengine.fit({"x": x, "y": y}, "y", likelihood="bernoulli", **fields)
    peer = GaussianProcessClassifier(ConstantKernel(4) * RBF(1.5), optimizer=None).fit(
        x[:, None], y
    )
    assert model.log_evidence == pytest.approx(peer.log_marginal_likelihood_value_)
    theirs = peer.predict_proba(x[:, None])[:, 1]
    np.testing.assert_allclose(model.predict({"x": x}).mean, theirs, atol=2e-3)


NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(60)


def log_density_of_row(gp, theta, row, z):
    """With the overdispersion integrated out by quadrature."""
    likelihood, seen = gp.likelihood, gp.data.observed
    y, noise = seen.values[row], gp.noise_at(theta, Conditions(gp.data.x), None)[row]
    sd = likelihood.link.scale * np.sqrt(noise)
    if likelihood.name == "student_t":
        return stats.t.logpdf(y, likelihood.degrees(theta), z, sd)
    z = z[:, None] + sd * NODES
    if likelihood.name == "poisson":
        each = stats.poisson.logpmf(y, np.exp(z))
    else:
        each = stats.binom.logpmf(np.rint(y * seen.trials[row]), seen.trials[row], expit(z))
    return logsumexp(each, b=WEIGHTS / WEIGHTS.sum(), axis=1)


@pytest.mark.parametrize(
    ("columns", "fields", "slack"),
    [
        ({"y": [3, 9, 6, 30, 22, 25], "total": [30, 40, 30] * 2}, {"likelihood": "binomial"}, 0.1),
        ({"y": [4, 9, 6, 31, 20, 44]}, {"kind": "count"}, 0.1),
        ({"y": [0, 0, 1, 0, 0, 1] * 3 + [1, 1, 0] * 6}, {}, 0.1),
        (
            {"y": [1, 1.3, 0.8, 1.1, 0.5, 1.6, 9, 4, 3.6, 4.2, 4.7, 3.9, 3.3, 4.4]},
            {"likelihood": "student_t"},
            0.6,
        ),
    ],
    ids=["binomial", "poisson", "bernoulli", "student_t"],
)
def test_two_conditions_match_quadrature(columns, fields, slack):
    rows = len(columns["y"])
    gp = gp_of({"x": np.repeat([0, 1], rows // 2), **columns}, fields)
    theta = gp.parameters.start({"noise_variance": np.log(0.03)})
    ours = PosteriorGP(gp, theta)
    link, grid = gp.likelihood.link, np.linspace(-4, 4, 401)
    each = [
        log_density_of_row(gp, theta, row, link.centre + link.scale * grid) for row in range(rows)
    ]
    prior = stats.multivariate_normal(*gp.process.project(theta, np.array([[0.0], [1.0]])).joint)
    joint = prior.logpdf(np.stack(np.meshgrid(grid, grid, indexing="ij"), axis=-1))
    joint += sum(each[: rows // 2])[:, None] + sum(each[rows // 2 :])
    assert ours.log_evidence == pytest.approx(logsumexp(joint) + 2 * np.log(0.02), abs=slack)

    first = softmax(joint).sum(axis=1)
    sd = np.sqrt(first @ (grid - first @ grid) ** 2)
    mean, variance = ours.latent(np.array([[0.0]]))
    assert mean[0] == pytest.approx(first @ grid, abs=0.2 * sd)
    assert np.sqrt(variance[0]) == pytest.approx(sd, rel=0.15)


def test_a_hurdles_chances_and_evidence_match_quadrature():
    between = np.random.default_rng(0).uniform(0.2, 0.7, 30)
    table = {"x": np.ones(60), "y": np.concatenate([np.zeros(18), np.ones(12), between])}
    model = gpengine.fit(
        table, "y", likelihood="hurdle", noise="constant", output_transform="logit"
    )
    parts, grid = model._fitted.members[0].parts, np.linspace(-4, 4, 4001)
    chances, evidence = [], parts["response"].log_evidence
    for name, yes, no in (("at_zero", 18, 42), ("at_top", 12, 30)):
        gp = parts[name].gp
        sd = np.sqrt(gp.process.project(parts[name].theta, np.ones((1, 1))).variance[0])
        p = expit(gp.likelihood.link.centre + gp.likelihood.link.scale * grid)
        joint = stats.norm.logpdf(grid, 0, sd) + yes * np.log(p) + no * np.log1p(-p)
        chances.append(softmax(joint) @ p)
        evidence += logsumexp(joint) + np.log(0.002)
    forecast = model.predict({"x": 1})
    expected = [chances[0], (1 - chances[0]) * chances[1]]
    np.testing.assert_allclose([forecast.p_zero[0], forecast.p_one[0]], expected, atol=0.01)
    assert model.log_evidence == pytest.approx(evidence, abs=0.05)
