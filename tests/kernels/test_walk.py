"""The walks in time, against sums of simulated steps."""

import numpy as np
import pytest

from gpengine.kernels.walk import RandomWalk
from gpengine.numerics.points import Points


@pytest.mark.parametrize("smooth", [False, True])
def test_the_covariance_is_that_of_summed_steps(smooth):
    count, places = 1500, np.array([199, 999, 1499])
    paths = np.tril(np.ones((count, count))) / 1000**0.5  # a column for each step's effect
    paths = (np.cumsum(paths, axis=0) * 3**0.5 / 1000 if smooth else paths)[places]
    walk, points = RandomWalk(0, 0, smooth), Points.fixed((places[:, None] + 1) / 1000)
    matrix, _ = walk.evaluate(np.log([2.0]), points, points)
    assert matrix == pytest.approx(2 * paths @ paths.T, rel=0.01)
    assert walk.diagonal(np.log([2.0]), points) == pytest.approx(np.diag(matrix))
