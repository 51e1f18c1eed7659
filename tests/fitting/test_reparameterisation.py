import numpy as np
from scipy import stats

from gpengine.fitting.reparameterisation import Reparameterisation
from tests.simulated import central_differences

SKEWED = [stats.johnsonsu(-1.0, 1.2, 5, 0.3), stats.norm(-2, 40)]


def drawn(count, seed):
    rng = np.random.default_rng(seed)
    return np.column_stack([each.rvs(count, random_state=rng) for each in SKEWED])


def learned():
    def log_density(point):
        return sum(each.logpdf(value) for each, value in zip(SKEWED, point, strict=True))

    points = drawn(200, seed=0)
    return Reparameterisation.learn(
        points, np.array([central_differences(log_density, p) for p in points])
    )


def test_fresh_draws_of_a_skewed_density_become_nearly_standard_normal():
    mapping, fresh = learned(), drawn(2000, seed=1)
    raw = stats.kstest(stats.zscore(fresh[:, 0]), "norm").statistic
    for column in np.transpose([mapping.position(point) for point in fresh]):
        assert stats.kstest(column, "norm").statistic < 0.08 < raw


def test_it_inverts_and_reports_its_volume_within_its_reach_and_beyond():
    mapping = learned()
    for position in np.random.default_rng(0).normal(0, 3, (20, 2)):
        point, stretch, _ = mapping(position)
        np.testing.assert_allclose(mapping.position(point), position, atol=1e-8)
        jacobian = [
            central_differences(lambda z, k=k: mapping(z).point[k], position) for k in (0, 1)
        ]
        np.testing.assert_allclose(jacobian, stretch[:, None] * mapping.root, rtol=1e-4, atol=1e-6)
