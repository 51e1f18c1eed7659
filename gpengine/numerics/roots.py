"""Many roots of increasing functions at once. No entry's answer depends on the others."""

from collections.abc import Callable

import numpy as np

from gpengine.numerics import Array

MOST_STEPS = 200
TOLERANCE = 1e-9
LARGEST_COUNT = 2.0**52


def bracketed_root(
    function: Callable[[Array], Array], bracket: tuple[Array, Array], values: tuple[Array, Array]
) -> Array:
    """Find a root in each bracket by the Illinois method, a safeguarded false position.

    `values` are the function's at the two ends. Where they have one sign, it gives the nearer end.
    """
    (low, high), (at_low, at_high) = bracket, values
    root = np.where(at_low >= 0, low, high)
    open_ = (at_low < 0) & (at_high > 0)
    was_above = np.zeros_like(open_)
    for step in range(MOST_STEPS):
        if not open_.any():
            break
        share = at_low / np.where(open_, at_low - at_high, 1)
        is_slow = step > 6 and step % 2  # then halve, which tames a bracket of any width
        guess = _middle(low, high) if is_slow else low + (high - low) * share
        root = np.where(open_, guess, root)
        value = function(root)
        above = value > 0
        stale = np.where((above == was_above) & (step > 0), 0.5, 1.0)
        low, at_low = np.where(above, low, root), np.where(above, stale * at_low, value)
        high, at_high = np.where(above, root, high), np.where(above, value, stale * at_high)
        open_ &= (np.abs(value) > TOLERANCE) & (high - low > 1e-15 * np.abs(root))
        was_above = above
    return root


def _middle(low: Array, high: Array) -> Array:
    geometric = np.sqrt(np.maximum(low, 1e-6 * np.abs(high))) * np.sqrt(np.abs(high))
    return np.where((low >= 0) & (high > 4 * low), geometric, (low + high) / 2)


def first_reaching(
    cdf: Callable[[Array], Array], levels: Array, low: Array, high: Array, grid: Array
) -> Array:
    """The smallest multiple of 1 / grid, from `low` to `high`, whose CDF reaches each level."""
    first, last = (np.minimum(np.rint(end * grid), LARGEST_COUNT) for end in (low, high))
    while (first < last).any():
        middle = np.floor((first + last) / 2)
        reached = (cdf(middle / grid) >= levels - 1e-12) | (first == last)
        first, last = np.where(reached, first, middle + 1), np.where(reached, middle, last)
    return last / grid
