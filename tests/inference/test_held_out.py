"""Shortcuts against the refits that they stand for."""

import numpy as np
import pytest

from gpengine.inference.uncertainty import Doubt
from gpengine.recipe.component import Component, Estimate
from gpengine.recipe.problem import Problem
from tests.simulated import assay, central_differences, problem_of


@pytest.fixture(params=["constant", "smooth"])
def problem(request):
    return problem_of(assay(), mean=request.param, uneven=("lab",))


@pytest.mark.parametrize("whole_set", [True, False])
def test_a_held_out_forecast_equals_one_without_those_rows(problem, whole_set):
    theta, data = problem.parameters.start(), problem.data
    examined = problem.examine(problem.condition(theta))
    condition = np.bincount(data.replicates.of_row).argmax()
    rows = np.flatnonzero(data.replicates.of_row == condition)
    left_out = rows if whole_set else rows[:1]
    rest = Problem(problem.recipe, data.rows(np.delete(np.arange(len(data.x)), left_out)))
    expected = Component(rest, Estimate(theta)).latent(data.x[rows[:1]])
    shortcut = np.array(examined.without_condition if whole_set else examined.without_row)
    np.testing.assert_allclose(shortcut[:, condition if whole_set else rows[0]], np.ravel(expected))


def test_doubt_about_theta_adds_the_spread_of_the_mean(problem):
    theta, new = problem.parameters.start(), np.array([[0, 1, 3.0, 35], [3, 0, 200, 31]])
    root = np.random.default_rng(0).standard_normal((len(theta), 4))
    doubt = Doubt(root, problem.examine(problem.condition(theta)).slope.moves @ root)
    slopes = central_differences(lambda t: Component(problem, Estimate(t)).latent(new).mean, theta)
    sure, unsure = (Component(problem, Estimate(theta, doubt=d)) for d in (None, doubt))
    added = slopes.T @ root @ root.T @ slopes
    np.testing.assert_allclose(
        unsure.project(new).joint[1] - sure.project(new).joint[1], added, rtol=1e-5
    )
    np.testing.assert_allclose(unsure.latent(new).variance, unsure.project(new).joint[1].diagonal())
