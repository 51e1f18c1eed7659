import numpy as np
import pytest

from gpengine.transforms.inputs import STRAIGHT, evening_offset, warp
from gpengine.transforms.outputs import OUTPUT_TRANSFORMS


@pytest.mark.parametrize("kind", OUTPUT_TRANSFORMS.values())
def test_outputs_invert_and_have_the_stated_slope(kind):
    transform, y = kind(0, 100, 0.01), np.array([0, 0.5, 40, 99, 100])
    back = transform.inverse(transform.forward(y))
    np.testing.assert_allclose(back, y)
    assert (back[0], back[-1]) == (0, 100)
    numeric = (transform.forward(y + 1e-6) - transform.forward(y - 1e-6)) / 2e-6
    np.testing.assert_allclose(transform.slope(y), numeric, rtol=1e-5)


def test_the_warp_spans_a_line_and_a_log():
    u = np.array([1e-4, 1e-2, 1])
    np.testing.assert_allclose(warp(u, np.array(STRAIGHT))[0], u, atol=2e-3)
    steps = np.diff(warp(u, np.array(1e-9))[0])
    assert steps[0] == pytest.approx(steps[1], rel=1e-4)


def test_the_warp_continues_smoothly_below_the_minimum():
    values, _ = warp(np.array([-2, -1e-7, 0, 1e-7]), np.array(0.1))
    assert values[3] == pytest.approx(-values[1], rel=1e-5)
    assert values[0] == pytest.approx(2e7 * values[1])


def test_a_dilution_series_starts_out_logged_and_a_grid_does_not():
    assert evening_offset(np.array([0, 0.01, 0.1, 1, 10, 100])) < 1e-3
    assert evening_offset(np.linspace(30, 40, 6)) > 10
