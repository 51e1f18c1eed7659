"""The continuous ranked probability score, from equally spaced quantiles.

CRPS = E|X − y| − ½ E|X − X′|. It is in the target's units, lower is better, and unlike a density it
compares forecasts with and without mass on the bounds.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from gpengine.numerics import Array


def even_levels(count: int) -> Array:
    return (np.arange(count) + 0.5) / count


def crps(observed: Array, quantiles: Array) -> Array:
    """Each row's CRPS, as twice the mean pinball loss of its quantiles."""
    levels, miss = even_levels(quantiles.shape[1]), observed[:, None] - quantiles
    return 2 * np.maximum(levels * miss, (levels - 1) * miss).mean(axis=1)


def mixture_terms(observed: Array, quantiles: Sequence[Array]) -> tuple[Array, Array]:
    """a and B such that a mixture with weights w has the mean CRPS a·w − ½ wᵀB w."""
    misses = np.array([np.abs(q - observed[:, None]).mean() for q in quantiles])
    own = [_spread(q) for q in quantiles]
    gaps = np.diag(own)
    for i, j in combinations(range(len(quantiles)), 2):
        pooled = _spread(np.sort(np.hstack([quantiles[i], quantiles[j]]), axis=1))
        gaps[i, j] = gaps[j, i] = 2 * pooled - (own[i] + own[j]) / 2
    return misses, gaps


def _spread(ordered: Array) -> float:
    """E|X − X′|, averaged over the rows."""
    count = ordered.shape[1]
    return float(ordered.mean(axis=0) @ (4 * even_levels(count) - 2)) / count
