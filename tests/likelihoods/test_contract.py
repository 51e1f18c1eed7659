"""What every likelihood must do. A new likelihood needs one entry in EXAMPLES."""

from collections.abc import Callable
from copy import copy
from typing import NamedTuple

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import gpengine
from gpengine.inference import laplace
from gpengine.likelihoods import LIKELIHOODS
from gpengine.likelihoods.base import LatentDraws
from gpengine.parameters import Parameters
from gpengine.records import Conditions
from tests.simulated import central_differences

TRIALS, ROWS = 12, 60
LEVELS = np.array([0.01, 0.1, 0.3, 0.5, 0.9, 0.99])


class Example(NamedTuple):
    kind: str
    simulate: Callable
    """Results, from a generator and a curve that runs from −1 to 1."""
    distribution: Callable | None = None
    """SciPy's for a result, given the value z on the modelled scale, the noise's sd there, and the
    likelihood's own hyperparameters. None for a likelihood whose parts have other likelihoods.
    """


EXAMPLES = {
    "gaussian": Example("real", lambda rng, f: rng.normal(f, 0.2), stats.norm),
    "student_t": Example(
        "real",
        lambda rng, f: f + 0.2 * rng.standard_t(3, len(f)),
        lambda z, sd, degrees_above_2: stats.t(2 + degrees_above_2, z, sd),
    ),
    "binomial": Example(
        "successes",
        lambda rng, f: rng.binomial(TRIALS, expit(2 * f)),
        lambda z, sd: stats.binom(TRIALS, expit(z)),
    ),
    "hurdle": Example("fraction", lambda rng, f: np.clip(rng.normal(0.5 + f / 2, 0.15), 0, 1)),
    "bernoulli": Example(
        "binary",
        lambda rng, f: rng.binomial(1, expit(3 * f)),
        lambda z, sd: stats.bernoulli(expit(z)),
    ),
    "poisson": Example(
        "count", lambda rng, f: rng.poisson(np.exp(2 + f)), lambda z, sd: stats.poisson(np.exp(z))
    ),
}
SINGLE = [name for name, example in EXAMPLES.items() if example.distribution]
APPROXIMATED = [name for name in SINGLE if not LIKELIHOODS[name].is_conjugate]


def rows_at(x):
    return {"x": x, "total": np.full(len(x), TRIALS)}


@pytest.fixture(scope="module")
def models():
    """One for each example, fitted as a user would."""
    x, found = np.linspace(0, 6, ROWS), {}
    for name, (kind, simulate, _) in EXAMPLES.items():
        table = rows_at(x) | {"y": simulate(np.random.default_rng(0), np.sin(x))}
        fields = {"trials": "total"} if kind == "successes" else {"kind": kind, "ignore": ["total"]}
        fields |= {"kernel": "matern52", "mean": "constant", "likelihood": name}
        fields |= {"output_transform": LIKELIHOODS[name].default_transform}
        fields |= {"noise": "constant" if LIKELIHOODS[name].has_noise else "none"}
        found[name] = gpengine.fit(table, "y", **fields)
    return found


def posterior_of(model):
    return model._fitted.members[0].response


def reference(name, posterior, g, noise):
    """SciPy's distribution of a result, at standardised latent values and noise variances."""
    likelihood, own = posterior.gp.likelihood, Parameters()
    copy(likelihood).add_parameters(own)
    link, learned = likelihood.link, posterior.gp.parameters.in_own_units(posterior.theta)
    settings = {each: learned[each] for each in own.names}
    z, sd = link.centre + link.scale * g, link.scale * np.sqrt(noise)
    return EXAMPLES[name].distribution(z, sd, **settings)


def test_every_likelihood_has_an_example():
    assert set(EXAMPLES) == set(LIKELIHOODS)


@pytest.mark.parametrize("name", EXAMPLES)
def test_only_a_likelihood_of_several_parts_lacks_a_distribution(name, models):
    assert (len(models[name]._fitted.members[0].parts) == 1) == (name in SINGLE)


@pytest.mark.parametrize("name", APPROXIMATED)
def test_the_expansion_is_scipys_density_and_its_derivatives(name, models):
    posterior = posterior_of(models[name])
    likelihood, seen = posterior.gp.likelihood, posterior.gp.data.observed
    g, noise = np.random.default_rng(0).normal(0, 1, ROWS), np.full(ROWS, 0.3)
    here, below, above = (
        likelihood.expand(posterior.theta, g + h, noise) for h in (0, -1e-5, 1e-5)
    )
    slopes = here._make((np.array(above) - np.array(below)) / 2e-5)

    theirs = reference(name, posterior, g, noise)
    if seen.trials is None:
        np.testing.assert_allclose(here.log_density, theirs.logpdf(seen.values))
    else:
        np.testing.assert_allclose(
            here.log_density, theirs.logpmf(np.rint(seen.values * seen.trials))
        )
    np.testing.assert_allclose(here.gradient, slopes.log_density, rtol=1e-5, atol=1e-7)
    np.testing.assert_allclose(here.weight_slope, slopes.weight, rtol=1e-5, atol=1e-7)
    assert np.allclose(here.weight, -slopes.gradient, rtol=1e-5) == likelihood.is_log_concave
    assert min(here.weight.min(), here.step_weight.min()) > 0


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_gradient_of_the_evidence_matches_finite_differences(name, models, monkeypatch):
    monkeypatch.setattr(laplace, "TOLERANCE", 1e-9)
    for part in models[name]._fitted.members[0].parts.values():
        gp, theta = part.gp, part.theta + np.random.default_rng(1).normal(0, 0.5, len(part.theta))
        analytic = gp.summarise(gp.condition(theta)).slope.gradient
        numeric = central_differences(lambda t, gp=gp: gp.condition(t).log_evidence, theta, 1e-3)
        np.testing.assert_allclose(analytic, numeric, rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize("variance", [0.01, 0.1])
@pytest.mark.parametrize("name", SINGLE)
def test_the_marginal_matches_quadrature(name, variance, models):
    posterior, mean, noise = posterior_of(models[name]), -0.5, 0.05
    likelihood, at = posterior.gp.likelihood, posterior.gp.data.conditions.rows([0])
    ours = likelihood.marginals(posterior.theta, *np.array([[mean], [variance], [noise]]), at)

    # A Gaussian's noise is in its own distribution. Other latent noise is overdispersion.
    spread = variance + noise * (likelihood.noise_is_latent and not likelihood.is_conjugate)
    nodes, weights = np.polynomial.hermite_e.hermegauss(80)
    given = reference(name, posterior, mean + np.sqrt(spread) * nodes[:, None], noise)
    weights, steps = weights / weights.sum(), 1 if at.trials is None else at.trials[0]
    y = ours.quantiles(LEVELS)
    wanted = weights @ given.cdf(y * steps + 1e-9)
    np.testing.assert_allclose(ours.cdf(y)[0], wanted, atol=3e-4)
    first = weights @ given.mean()
    second = weights @ (given.var() + (given.mean() - first) ** 2)
    np.testing.assert_allclose(ours.moments(), [first / steps, second / steps**2], rtol=1e-3)


def check_draws(marginals, draws):
    """The draws have a column for each of the marginals' rows."""
    mean, variance = marginals.moments()
    assert (np.abs(draws.mean(axis=0) - mean) < 0.02 * np.sqrt(variance)).all()
    y, each = marginals.quantiles(LEVELS), draws[:, :, None]
    assert np.all((marginals.below(y) <= LEVELS + 1e-8) & (marginals.cdf(y) >= LEVELS - 1e-8))
    np.testing.assert_allclose(marginals.cdf(y), (each <= y).mean(axis=0), atol=0.006)
    np.testing.assert_allclose(marginals.below(y), (each < y).mean(axis=0), atol=0.006)


@pytest.mark.parametrize("name", SINGLE)
def test_measurements_follow_the_marginals_cdf(name, models):
    posterior, rng = posterior_of(models[name]), np.random.default_rng(0)
    likelihood, at = posterior.gp.likelihood, posterior.gp.data.conditions.rows([0, 1])
    mean, variance, noise = np.array([[-1, 0.5], [0.02, 0.5], [0.4, 0.05]])
    f = LatentDraws(rng.normal(mean, np.sqrt(variance), (100_000, 2)), mean, variance)
    draws = likelihood.measure(posterior.theta, f, noise, at, rng)
    check_draws(likelihood.marginals(posterior.theta, mean, variance, noise, at), draws)


@pytest.mark.parametrize("include_noise", [True, False])
@pytest.mark.parametrize("name", EXAMPLES)
def test_a_members_draws_follow_its_cdf(name, include_noise, models):
    fitted, rng = models[name]._fitted, np.random.default_rng(0)
    member, at = fitted.members[0], fitted.data.conditions.rows([5, 15, 45])
    at = at if include_noise else Conditions(at.x)
    draws = member.draw(at, 100_000, rng, include_noise, prior=False)
    check_draws(member.marginals(at, include_noise), draws)


@pytest.mark.parametrize("name", EXAMPLES)
def test_it_follows_the_curve_and_is_the_same_once_saved_and_loaded(name, models):
    model, rows = models[name], rows_at(np.linspace(0, 6, 13))
    assert model.describe()["fit"]["likelihood"] == name
    assert np.corrcoef(model.predict(rows).mean, np.sin(rows["x"]))[0, 1] > 0.85
    loaded = gpengine.load(model.to_bytes())
    assert loaded.describe() == model.describe()
    assert loaded.predict(rows).to_rows() == model.predict(rows).to_rows()
    draws = (each.sample(rows, 3, seed=1, include_noise=True) for each in (loaded, model))
    np.testing.assert_array_equal(*draws)
