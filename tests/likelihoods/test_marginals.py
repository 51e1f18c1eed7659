"""Back-transformed distributions against adaptive quadrature and simulation."""

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import expit
from scipy.stats import binom, lognorm, norm, t

from gpengine.likelihoods.count_marginals import LogitNormalBinomial, LogNormalPoisson
from gpengine.likelihoods.hurdle import HurdleMarginals
from gpengine.likelihoods.marginals import Rounded, Transformed
from gpengine.likelihoods.student import HeavyTailed
from gpengine.predictive.mixture import Mixture
from gpengine.predictive.scores import even_levels
from gpengine.transforms.outputs import Arcsine, Log, Logit, OutputTransform

LEVELS = np.array([0.001, 0.05, 0.3, 0.5, 0.9, 0.999])
TRANSFORMS = [
    OutputTransform(),
    OutputTransform(0, 1),
    OutputTransform(0),
    Log(0),
    Log(0, squeeze=0.3),
    Log(0, 100, 0.5),
    Logit(0, 1),
    Logit(0, 100, 0.01),
    Arcsine(0, 1),
    Arcsine(0, 100, 0.01),
]


def one(transform, mean, sd, knee=2.0):
    knees = np.array([knee]) if transform.is_explosive else None
    return Transformed(transform, np.array([float(mean)]), np.array([float(sd)]), knees)


@pytest.mark.parametrize("transform", TRANSFORMS, ids=repr)
@pytest.mark.parametrize(("mean", "sd"), [(0.5, 0.01), (0.1, 0.5), (-2, 1), (1, 3)])
def test_moments_match_quadrature(transform, mean, sd):
    def expected(function):
        kinks = [(end - mean) / sd for end in (*transform.ends, 2.0) if abs(end - mean) < 20 * sd]

        def integrand(u):
            return function(one(transform, mean, sd).at(np.array([[sd * u]]))[0, 0]) * norm.pdf(u)

        return quad(integrand, -20, 20, points=[*kinks, 0], limit=200, epsabs=1e-13)[0]

    first = expected(lambda y: y)
    ours = np.ravel(one(transform, mean, sd).moments())
    np.testing.assert_allclose(ours, [first, expected(lambda y: (y - first) ** 2)], 1e-5, 1e-12)


@pytest.mark.parametrize("transform", TRANSFORMS, ids=repr)
@pytest.mark.parametrize(("mean", "sd"), [(0.5, 0), (1e9, 1), (-1e9, 1e-9), (0, 1e9), (300, 50)])
def test_extremes_stay_finite_and_in_bounds(transform, mean, sd):
    distribution = one(transform, mean, sd)
    average, variance = distribution.moments()
    figures = np.append(distribution.quantiles(LEVELS), average)
    assert np.isfinite([*figures, *variance]).all()
    assert transform.low <= figures.min() <= figures.max() <= transform.high


def check_against_draws(distribution, draws):
    mean, variance = distribution.moments()
    assert mean[0] == pytest.approx(draws.mean(), abs=0.01 * draws.std())
    assert variance[0] == pytest.approx(draws.var(), rel=0.03)
    quantiles = distribution.quantiles(LEVELS)
    at_most, below = distribution.cdf(quantiles)[0], distribution.below(quantiles)[0]
    assert np.all((below <= LEVELS + 1e-8) & (at_most >= LEVELS - 1e-8))
    np.testing.assert_allclose(at_most, (draws[:, None] <= quantiles).mean(axis=0), atol=0.004)
    np.testing.assert_allclose(below, (draws[:, None] < quantiles).mean(axis=0), atol=0.004)


def test_a_lognormal_is_exact_below_its_knee_and_logarithmic_above():
    mean, variance = one(Log(0), 1, 0.7, knee=9).moments()
    assert (mean[0], variance[0]) == pytest.approx(lognorm.stats(0.7, scale=np.e), rel=1e-6)
    wide, levels = one(Log(0), 1, 3, knee=np.log(100)), np.array([0.025, 0.5, 0.85, 0.9999])
    quantiles, plain = wide.quantiles(levels), lognorm.ppf(levels, 3, scale=np.e)
    expected = [*plain[:3], 100 * (1 + np.log(1 + np.log(plain[3] / 100)))]
    np.testing.assert_allclose(quantiles[0], expected)
    np.testing.assert_allclose(wide.cdf(quantiles)[0], levels)


@pytest.mark.parametrize("trials", [1, 7, 5000])
def test_rounded_fractions_match_simulation(trials):
    transform, z = Arcsine(0, 1), np.random.default_rng(0).normal(0.5, 0.3, 400_000)
    distribution = Rounded(one(transform, 0.5, 0.3), np.array([float(trials)]))
    check_against_draws(distribution, np.rint(transform.inverse(z) * trials) / trials)


@pytest.mark.parametrize("trials", [None, 20.0])
def test_mixtures_with_mass_on_the_bounds_match_simulation(trials):
    rng = np.random.default_rng(0)
    parts = [one(OutputTransform(0, 1), 0.2, 0.3), one(Logit(0, 1, 0.02), 2.5, 1)]
    draws = np.concatenate(
        [
            p.transform.inverse(rng.normal(p.mean, p.sd, n))
            for p, n in zip(parts, (3 * 10**5, 10**5), strict=True)
        ]
    )
    if trials:
        parts, draws = (
            [Rounded(p, np.array([trials])) for p in parts],
            np.rint(draws * trials) / trials,
        )
    check_against_draws(Mixture(parts, np.array([0.75, 0.25])), draws)


def test_mixture_quantiles_cope_with_parts_of_very_different_size():
    mixture = Mixture([one(OutputTransform(), 5, 0.01), one(Log(0), 0, 40)], np.array([0.9, 0.1]))
    np.testing.assert_allclose(mixture.cdf(mixture.quantiles(LEVELS))[0], LEVELS, atol=1e-8)


@pytest.mark.parametrize("trials", [1, 5, 60, 3000])
@pytest.mark.parametrize(("mean", "sd"), [(-3, 0.02), (0.5, 0.3), (2, 2.5)])
def test_binomial_counts_match_simulation(trials, mean, sd):
    rng = np.random.default_rng(0)
    draws = rng.binomial(trials, expit(rng.normal(mean, sd, 400_000))) / trials
    rate = one(Logit(0, 1), mean, sd)
    check_against_draws(LogitNormalBinomial(rate, np.array([float(trials)])), draws)


@pytest.mark.parametrize("knee", [1.0, 3.0, 8.0])
@pytest.mark.parametrize(
    ("mean", "sd"), [(-2, 0.1), (-1, 0.9), (3, 0.05), (8, 0.5), (-3, 4), (4, 2)]
)
def test_poisson_counts_match_simulation(mean, sd, knee):
    rng, rate = np.random.default_rng(0), one(Log(0), mean, sd, knee)
    draws = rng.poisson(rate.at(rng.normal(0, sd, (1, 400_000)))[0])
    check_against_draws(LogNormalPoisson(rate, np.ones(1)), draws)


@pytest.mark.parametrize(
    ("trials", "sd"), [(20, 0.1), (20, 1), (300, 0.01), (300, 0.3), (9000, 0.01)]
)
def test_the_binomial_cdf_matches_dense_quadrature(trials, sd):
    z, counts = np.linspace(-8, 8, 4001), np.unique(np.linspace(0, trials, 300).round())
    exact = binom.cdf(counts[:, None], trials, expit(-1 + sd * z)) @ norm.pdf(z) * (z[1] - z[0])
    ours = LogitNormalBinomial(one(Logit(0, 1), -1, sd), np.array([float(trials)]))
    np.testing.assert_allclose(ours.cdf(counts[None] / trials)[0], exact, atol=2e-4)


@pytest.mark.parametrize("degrees", [2.5, 4, 100])
def test_heavy_tails_match_students_t(degrees):
    distribution = HeavyTailed(one(OutputTransform(), 1, 0), np.array([2.0]), degrees)
    np.testing.assert_allclose(
        distribution.quantiles(LEVELS)[0], t.ppf(LEVELS, degrees, 1, 2), 2e-3
    )
    assert distribution.moments()[1][0] == pytest.approx(t.var(degrees, 1, 2))


def test_bounded_heavy_tails_match_simulation():
    rng, transform = np.random.default_rng(0), Arcsine(0, 1)
    z = rng.normal(0.5, 0.1, 400_000) + 0.2 * rng.standard_t(3, 400_000)
    check_against_draws(
        HeavyTailed(one(transform, 0.5, 0.1), np.array([0.2]), 3), transform.inverse(z)
    )


def test_a_hurdle_matches_simulation():
    rng = np.random.default_rng(0)
    zero, top = rng.random((2, 400_000)) < [[0.25], [0.2]]
    draws = np.where(zero, 0, np.where(top, 100, 100 * expit(rng.normal(-1, 1, 400_000))))
    between = one(Logit(0, 100), -1, 1)
    check_against_draws(HurdleMarginals(between, np.array([0.25]), np.array([0.2]), 100), draws)


def test_rough_quantiles_are_near_the_exact_ones():
    levels, latent = even_levels(50), one(OutputTransform(), 1, 1)
    heavy = HeavyTailed(latent, np.array([1.0]), 3)
    np.testing.assert_allclose(
        heavy.rough_quantiles(levels) - 1, heavy.quantiles(levels) - 1, rtol=0.03
    )
    mixture = Mixture([heavy, one(OutputTransform(), 3, 0.5)], np.array([0.7, 0.3]))
    np.testing.assert_allclose(mixture.cdf(mixture.rough_quantiles(levels))[0], levels, atol=0.015)
