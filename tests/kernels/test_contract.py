"""What every kernel must do. A new kernel needs one line in EXAMPLES."""

from typing import ClassVar

import numpy as np
import pytest
from sklearn.gaussian_process import kernels as peer

from gpengine.kernels import Hyperparameter, Kernel
from gpengine.kernels.base import REGISTRY
from gpengine.kernels.parser import parse
from tests.simulated import assay, central_differences, gp_of


class Cauchy(Kernel):
    """A user's kernel, with no gradient."""

    name = "cauchy"
    hyperparameters: ClassVar = {"width": Hyperparameter("length"), "power": Hyperparameter()}

    def matrix(self, a, b, width, power):
        return (1 + (((a[:, None] - b) / width) ** 2).sum(axis=2)) ** -power


EXAMPLES = [
    "rbf",
    "matern12",
    "matern32",
    "matern52",
    "rq",
    "periodic",
    "linear",
    "constant",
    "white",
    "cauchy",
    "rbf(dose) + matern32(temp) * periodic(temp, period=5)",
    "(linear(dose) + constant) * (rq(temp) + cauchy(dose)) * matern12",
    "rbf(lengthscale=[20, 3], variance=0.5) + linear(temp, variance=1e-4)",
]


EMBEDDED = {"oblique": True, "placed": ("drug",), "alike_lengths": True}
SET_UPS = [*((text, {}) for text in EXAMPLES), ("matern52", EMBEDDED), ("matern12", EMBEDDED)]


@pytest.fixture(params=SET_UPS, ids=str)
def bound(request):
    """The kernel with labs and a factor round it, on warped inputs, at a random θ."""
    text, more = request.param
    gp = gp_of(assay(25), {"kernel": text}, per_level=("lab", "drug"), uneven=("lab",), **more)
    theta = gp.parameters.start()
    free = gp.parameters.free
    theta[free] += 0.3 * np.random.default_rng(1).standard_normal(len(free))
    new_lab_and_average = [[3, 0, 50, 33], [-1, 1, -0.01, 45]]
    return gp, theta, np.vstack([gp.data.x, new_lab_and_average])


def evaluate(gp, theta, left, right):
    process = gp.process
    return process.covariance.evaluate(theta, *(process.inputs(theta, x) for x in (left, right)))


def test_every_kernel_has_an_example():
    built_in = {name for name, kind in REGISTRY.items() if kind.__module__.startswith("gpengine")}
    assert built_in <= set(EXAMPLES)


def test_symmetric_and_positive_semi_definite(bound):
    gp, theta, x = bound
    matrix, _ = evaluate(gp, theta, x, x)
    np.testing.assert_allclose(matrix, matrix.T, atol=1e-12)
    assert np.linalg.eigvalsh(matrix).min() > -1e-10 * matrix.max()


def test_diagonal_and_blocks_agree_with_the_matrix(bound):
    gp, theta, x = bound
    matrix, _ = evaluate(gp, theta, x, x)
    diagonal = gp.process.covariance.diagonal(theta, gp.process.inputs(theta, x))
    np.testing.assert_allclose(diagonal, matrix.diagonal())
    np.testing.assert_allclose(evaluate(gp, theta, x[:7], x[4:])[0], matrix[:7, 4:], atol=1e-12)


def test_derivatives_match_finite_differences(bound):
    gp, theta, x = bound
    weights = np.random.default_rng(2).standard_normal(len(x) - 4)
    pieces = evaluate(gp, theta, x, x[4:])[1]()
    analytic = sum(piece.times(weights, len(theta)) for piece in pieces)
    numeric = central_differences(lambda t: evaluate(gp, t, x, x[4:])[0] @ weights, theta, 1e-6)
    np.testing.assert_allclose(analytic.T, numeric, rtol=1e-5, atol=1e-6)


def test_traces_and_transposes_agree_with_the_products(bound):
    gp, theta, x = bound
    left, right = (np.random.default_rng(2).standard_normal(len(x) - k) for k in (0, 4))
    for piece in evaluate(gp, theta, x, x[4:])[1]():
        wanted = left @ piece.times(right, len(theta))
        np.testing.assert_allclose(
            piece.traces(np.outer(left, right), len(theta)), wanted, atol=1e-7
        )
        np.testing.assert_allclose(
            right @ piece.transposed.times(left, len(theta)), wanted, atol=1e-7
        )


def test_a_batch_of_theta_gives_what_each_gives_alone(bound):
    gp, theta, x = bound
    batch = np.array([theta, gp.parameters.start(), (theta + gp.parameters.start()) / 2])

    def figures(at):
        conditioned = gp.condition(at)
        forecast = conditioned.posterior.project(gp.process.inputs(at, x))
        precision, slopes = gp.invert(conditioned)
        return (
            conditioned.log_evidence,
            forecast.mean,
            forecast.variance,
            precision.gradient(slopes, None),
        )

    for together, *alone in zip(figures(batch), *map(figures, batch), strict=True):
        np.testing.assert_allclose(together, alone, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("text", EXAMPLES)
def test_text_round_trips(text):
    assert parse(str(parse(text))) == parse(text)


@pytest.mark.parametrize(
    ("name", "values", "theirs"),
    [
        ("rbf", {"lengthscale": 0.7}, peer.RBF(0.7)),
        ("matern12", {"lengthscale": 0.7}, peer.Matern(0.7, nu=0.5)),
        ("matern32", {"lengthscale": 0.7}, peer.Matern(0.7, nu=1.5)),
        ("matern52", {"lengthscale": 0.7}, peer.Matern(0.7, nu=2.5)),
        ("rq", {"lengthscale": 0.7, "alpha": 2.0}, peer.RationalQuadratic(0.7, 2.0)),
        ("periodic", {"lengthscale": 0.7, "period": 1.3}, peer.ExpSineSquared(0.7, 1.3)),
        ("linear", {}, peer.DotProduct(0)),
    ],
)
def test_values_match_scikit_learn(name, values, theirs):
    x = np.random.default_rng(0).standard_normal((9, 1))
    np.testing.assert_allclose(REGISTRY[name]().matrix(x, x, **values), theirs(x), atol=1e-12)


def test_a_built_in_name_cannot_be_taken():
    with pytest.raises(TypeError, match="name of its own"):
        type("Impostor", (Kernel,), {"name": "rbf"})
