"""The continuous ranked probability score, from equally spaced quantiles.

CRPS = E|X − y| − ½ E|X − X′|. It is in the target's units, lower is better, and unlike a density it
compares forecasts with and without mass on the bounds.
"""

from collections.abc import Sequence

import numpy as np

from gpengine.numerics import Array

GRID = 40  # steps in a row's integral, which then errs by under 1%


def even_levels(count: int) -> Array:
    return (np.arange(count) + 0.5) / count


def crps(observed: Array, quantiles: Array) -> Array:
    """Each row's CRPS, as twice the mean pinball loss of its quantiles."""
    levels, miss = even_levels(quantiles.shape[1]), observed[:, None] - quantiles
    return 2 * np.maximum(levels * miss, (levels - 1) * miss).mean(axis=1)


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
