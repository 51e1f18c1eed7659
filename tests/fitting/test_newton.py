import numpy as np
from scipy.optimize import rosen, rosen_der

from gpengine.fitting.newton import Local, maximise


def banana(point):
    """With the Gauss-Newton curvature, which like the average information is only approximate."""
    jacobian = np.array([[-20 * point[0], 10], [-1, 0]])
    return -rosen(point), lambda: Local(-rosen_der(point), 2 * jacobian.T @ jacobian, None)


def test_follows_a_curved_ridge():
    peak = maximise(banana, np.array([-1.2, 1]), (np.full(2, -5), np.full(2, 5)), 1e-10)
    np.testing.assert_allclose(peak.point, [1, 1], atol=1e-3)


def test_stops_on_a_bound():
    peak = maximise(banana, np.array([-1.2, 1]), (np.full(2, -5), np.array([0.5, 5])), 1e-10)
    np.testing.assert_allclose(peak.point, [0.5, 0.25], atol=1e-3)
