"""The continuous ranked probability score, from equally spaced quantiles.

CRPS = E|X − y| − ½ E|X − X′|. It is in the target's units, lower is better, and unlike a density it
compares forecasts with and without mass on the bounds.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from gpengine.numerics import Array, Indices

GRID = 40  # steps in a row's integral, which then errs by under 1%


def even_levels(count: int) -> Array:
    return (np.arange(count) + 0.5) / count


def crps(observed: Array, quantiles: Array) -> Array:
    """Each row's CRPS, as twice the mean pinball loss of its quantiles."""
    levels, miss = even_levels(quantiles.shape[1]), observed[:, None] - quantiles
    return 2 * np.maximum(levels * miss, (levels - 1) * miss).mean(axis=1)


def mean_interval(
    values: Array, clusters: Indices | None = None
) -> tuple[float, float | None, float | None]:
    """The mean, and its 95% interval by Student's t. Rows of one cluster may err together."""
    mean = float(values.mean())
    which = (
        np.arange(len(values)) if clusters is None else np.unique(clusters, return_inverse=True)[1]
    )
    sums = np.bincount(which, values - mean)
    if (count := len(sums)) < 2:
        return mean, None, None
    error = np.hypot.reduce(sums) * np.sqrt(count / (count - 1)) / len(values)
    half = float(stdtrit(count - 1, 0.975) * error)
    return mean, mean - half, mean + half


def crps_products(observed: Array, quantiles: Sequence[Array]) -> Array:
    """G such that a mixture with weights w has the mean CRPS wᵀG w.

    The CRPS is ∫ (F − H)², where H steps up at the result. Each row's integral is taken on a grid.
    """
    each = np.array(quantiles)
    pooled = np.sort(np.hstack(quantiles), axis=1)
    knots = pooled[:, np.linspace(0, pooled.shape[1] - 1, GRID).astype(int)]
    knots = np.sort(np.column_stack([knots, observed]), axis=1)
    middles, counts = (
        (knots[:, 1:] + knots[:, :-1]) / 2,
        np.zeros((*each.shape[:2], GRID), np.uint8),
    )
    for level in np.moveaxis(each, 2, 0):
        counts += level[..., None] <= middles
    gaps = (counts / each.shape[2] - (observed[:, None] <= middles)) * np.sqrt(np.diff(knots))
    gaps = gaps.reshape(len(each), -1)
    return gaps @ gaps.T / len(observed)
