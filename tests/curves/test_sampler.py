"""The sampler and its likelihood, against importance sampling and SciPy's densities."""

import numpy as np
import pytest
from scipy import stats

from gpengine.curves import formula
from gpengine.curves.member import Curves
from gpengine.curves.priors import DEGREES, SPREAD_DEGREES, Priors
from gpengine.curves.sampler import Draws, sample
from gpengine.limits import Limits
from gpengine.options import FitOptions
from gpengine.planning import first_spaces
from tests.curves.simulated import left, series


def priors_of(table, **fields):
    options = FitOptions(target="y", mean="hill", **fields)
    return Priors(first_spaces(table, options, Limits())[0].data)


def from_the_prior(priors, count):
    rng, values, spreads = np.random.default_rng(0), {}, {}
    for effect in priors.effects:
        factor = np.abs(rng.standard_t(SPREAD_DEGREES, (1, count))) if effect.is_learned else 1
        spreads[effect] = effect.spread * factor * np.ones((1, count))
        values[effect] = spreads[effect] * rng.standard_t(DEGREES, (len(effect.term), count))
    return Curves(priors, Draws(values, spreads))


def log_likelihoods(curves):
    cells = curves.cells
    parts, _, response = curves.evaluated(cells.x)
    return (cells.log_density(parts, response) + cells.normaliser(parts)).sum(0) + cells.constant


def test_a_cells_density_is_a_multivariate_t():
    table = series(lambda dose: 50 * left(dose, 100), (0, 10, 100, 1e3), noise=4)
    curves = from_the_prior(priors_of(table, kind="real"), 6)
    scatter, scale = curves.scatter(curves.evaluated(curves.cells.x)), curves.cells.scale
    for k, found in enumerate(log_likelihoods(curves)):
        shape = np.eye(3) + scatter.shared[0, k]
        each = zip(table.groupby("dose").y, scatter.response[:, k], scatter.sd[:, k], strict=True)
        expected = sum(
            stats.multivariate_t.logpdf(
                y,
                np.full(3, scale.own(mean)),
                (scale.unit * sd) ** 2 * shape,
                scatter.degrees[0, k],
            )
            for (_, y), mean, sd in each
        )
        assert found == pytest.approx(expected)


@pytest.mark.parametrize("labs", [1, 2])
def test_the_draws_match_importance_sampling_from_the_prior(labs):
    """Few counts say little, so draws from the prior can be weighted into the exact posterior."""
    table = {
        "lab": np.repeat(["A", "B"][:labs], 4),
        "dose": [0, 1, 10, 100] * labs,
        "total": [6] * 4 * labs,
        "y": [6, 5, 2, 1, 5, 5, 4, 0][: 4 * labs],
    }
    priors = priors_of(table, trials="total", ignore=["lab"] * (labs == 1))
    prior, drawn = from_the_prior(priors, 150_000), Curves(priors, sample(priors, 0))
    weights = np.exp(log_likelihoods(prior))
    assert weights.sum() ** 2 / (weights**2).sum() > 1_000

    def figures(curves):
        parts, _, response = curves.evaluated(priors.cells.x)
        return np.vstack([response.clip(0, 1), parts["slope"], parts["phased"] > 0])

    exact, found = figures(prior), figures(drawn)
    mean = np.average(exact, axis=1, weights=weights)
    sd = np.sqrt(np.average((exact - mean[:, None]) ** 2, axis=1, weights=weights))
    assert (np.abs(found.mean(axis=1) - mean) < 0.2 * sd).all()
    np.testing.assert_allclose(found.std(axis=1), sd, rtol=0.15)


def test_with_every_feature_off_it_is_a_hill_curve():
    layout = priors_of(series(lambda dose: left(dose, 100))).layout
    doses = np.array([0, 3, 100, 5e4])
    parts = {name: np.full((1, 1), -1.0) for name in formula.SHAPE}
    parts |= {"midpoint": np.log([[100]]), "slope": np.log([[1.7]])}
    found = formula.share(parts, layout.doses(doses[:, None])[1])[:, 0]
    np.testing.assert_allclose(found, 1 - left(doses, 100, 1.7), atol=1e-12)
