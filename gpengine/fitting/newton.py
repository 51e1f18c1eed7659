"""Maximises a function within bounds, by damped Newton steps on an approximate curvature."""

from collections import deque
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from gpengine.numerics import Array

MOST_STEPS = 80  # a guard: the tolerance usually ends a climb long before
# The trust region, along each axis. Entries of θ are logs, so a step of 4 is a factor of 55.
FIRST_RADIUS, LARGEST_RADIUS, SMALLEST_RADIUS = 1.5, 4.0, 1e-3
POOR, GOOD = 0.25, 0.7  # shares of the promised gain, at which the radius halves or doubles
BACK_OFF = 3  # a step that loses is tried again this many times shorter
MARGIN = 10  # on the tolerance, either way: the curvature overstates a long flat ridge
OPTIMISM = 3  # times the promised gain, so that only a hopeless climb is given up
SECANTS = 3  # recent steps that correct the curvature; older ones tell of other ground
LEAST_CURVATURE = 0.2  # Powell's share of the modelled one, which keeps BFGS positive definite
DAMPINGS = 0.7 ** np.arange(60, -1, -1)  # from next to none, up to enough for any curvature
NEAR_PEAK = 10.0  # a step that gains more crosses ground too uneven to tell of the curvature


Detail = TypeVar("Detail")


class Local(NamedTuple, Generic[Detail]):
    """The first two derivatives of an objective at one point."""

    gradient: Array
    curvature: Array
    """Positive definite, and near minus the Hessian."""
    detail: Detail
    """Whatever the objective wants back with the peak."""


Objective = Callable[[Array], tuple[float, Callable[[], Local[Detail]]]]
"""The value, and a closure for the costlier rest, which a rejected step never calls."""


class Peak(NamedTuple, Generic[Detail]):
    """The highest point that a climb has reached."""

    point: Array
    value: float
    local: Local[Detail]


def maximise(
    objective: Objective[Detail],
    start: Array,
    bounds: tuple[Array, Array],
    tolerance: float,
    give_up: Callable[[Peak[Detail], float], bool] = lambda peak, expected_gain: False,
) -> Peak[Detail]:
    """Climb until the next step promises less than `tolerance`, or until told to `give_up`.

    `give_up` gets the point reached, and a generous guess at the gain still to come.
    """
    value, finish = objective(start)
    here = Peak(start, value, finish())
    if not len(start):
        return here
    secants: deque[tuple[Array, Array]] = deque(maxlen=SECANTS)
    radius, last_gain = FIRST_RADIUS, np.inf
    for _ in range(MOST_STEPS):
        del finish  # frees the last matrix before the next is built
        gradient, curvature = here.local.gradient, _corrected(here.local.curvature, secants)
        proposed, promised = _step(here.point, gradient, curvature, bounds, radius)
        has_slowed = last_gain < MARGIN * tolerance or promised < tolerance / MARGIN
        settled = promised < tolerance and has_slowed
        if settled or radius < SMALLEST_RADIUS or give_up(here, OPTIMISM * promised + last_gain):
            break
        value, finish = objective(proposed)
        step, gain = proposed - here.point, value - here.value
        length = float(np.abs(step).max())
        if not gain > 0:
            radius = length / BACK_OFF
            continue
        if gain < POOR * promised:
            radius = length / 2
        elif gain > GOOD * promised:
            radius = min(max(radius, 2 * length), LARGEST_RADIUS)
        here, last_gain = Peak(proposed, value, finish()), gain
        if gain < NEAR_PEAK:
            secants.append((step, gradient - here.local.gradient))
    return here


def _corrected(curvature: Array, secants: deque[tuple[Array, Array]]) -> Array:
    """Apply BFGS updates with Powell's damping (Nocedal and Wright, procedure 18.2)."""
    for step, change in secants:
        expected = curvature @ step
        modelled, seen = step @ expected, step @ change
        if modelled <= 0:
            continue
        if seen < LEAST_CURVATURE * modelled:
            share = (1 - LEAST_CURVATURE) * modelled / (modelled - seen)
            change = share * change + (1 - share) * expected
        learned = np.outer(change, change) / (step @ change)
        curvature = curvature + learned - np.outer(expected, expected) / modelled
    return curvature


def _step(
    point: Array, gradient: Array, curvature: Array, bounds: tuple[Array, Array], radius: float
) -> tuple[Array, float]:
    """The point to try, no further than `radius` along any axis, and the gain it promises."""
    lower, upper = bounds
    step = np.zeros_like(point)
    moving = ~(((point <= lower) & (gradient < 0)) | ((point >= upper) & (gradient > 0)))
    while moving.any():
        pull = (gradient - curvature[:, ~moving] @ step[~moving])[moving]
        step[moving] = _damped(curvature[np.ix_(moving, moving)], pull, radius)
        allowed = np.clip(step, lower - point, upper - point)
        blocked, step = allowed != step, allowed
        if not blocked.any():
            break
        moving &= ~blocked
    promised = float(gradient @ step - 0.5 * step @ curvature @ step)
    return np.clip(point + step, lower, upper), promised


def _damped(curvature: Array, gradient: Array, radius: float) -> Array:
    """The Levenberg-Marquardt step with the least damping that keeps within the radius."""
    sizes, directions = np.linalg.eigh(curvature)
    along = directions.T @ gradient
    enough = np.linalg.norm(gradient) / radius + 1e-12
    dampings = enough * DAMPINGS
    steps = (along / (np.maximum(sizes, 0) + dampings[:, None])) @ directions.T
    return steps[np.argmax(np.abs(steps).max(axis=1) <= radius * (1 + 1e-9))]
