import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from gpengine import FitError
from gpengine.numerics.linalg import cholesky, normal_draws
from gpengine.numerics.threads import blas_threads


def test_jitter_is_added_only_when_needed():
    assert cholesky(lambda: np.eye(3, order="F"), np.zeros(3))[1] == 0
    factor, jitter = cholesky(lambda: np.ones((3, 3), order="F"), np.zeros(3))
    assert 0 < jitter < 1e-9
    np.testing.assert_allclose(np.tril(factor) @ np.tril(factor).T, np.ones((3, 3)))


def test_an_indefinite_matrix_is_a_fit_error():
    with pytest.raises(FitError, match="not positive definite"):
        cholesky(lambda: np.array([[1.0, 2], [2, 1]], order="F"), np.zeros(2))


def test_draws_from_a_singular_covariance():
    covariance = np.array([[1.0, 1, 0.5], [1, 1, 0.5], [0.5, 0.5, 4]])
    draws = normal_draws(np.zeros(3), covariance, 20_000, np.random.default_rng(0))
    np.testing.assert_allclose(draws[:, 0], draws[:, 1], atol=1e-12)
    np.testing.assert_allclose(np.cov(draws.T), covariance, atol=0.1)


def test_draws_with_no_variance_are_the_mean():
    draws = normal_draws(np.ones(2), np.full((2, 2), -1e-18), 3, np.random.default_rng(0))
    assert (draws == 1).all()


def test_thread_pools_are_put_back():
    def counts():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    with threadpool_limits(2, user_api="blas"):  # from one thread, nothing would have to change
        before = counts()
        with blas_threads(10), blas_threads(5000):
            assert set(counts()) == {1}
        assert counts() == before == [2] * len(before)
