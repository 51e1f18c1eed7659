"""Draws of the latent function, in time and memory that grow only in step with the rows.

By Matheron's rule, a draw is its values at some anchor rows, carried to every other row along the
covariance, plus an independent remainder. The anchors are a pivoted Cholesky's, so the remainder is
small and of short range. It is drawn jointly within each block of nearby rows, which keeps every
variance exact. Unlike Fourier features, this takes any kernel.
"""

from collections.abc import Callable, Iterator

import numpy as np

from gpengine.inference.process import Projection
from gpengine.inference.replicates import Replicates
from gpengine.likelihoods.base import LatentDraws
from gpengine.numerics import Array, Indices
from gpengine.numerics.linalg import forward_solve, inner, normal_draws, sound_root

MOST_JOINT = 2_000  # rows; up to this many are drawn from their whole covariance
MOST_ANCHORS = 1_000
BLOCK = 500
NEGLIGIBLE = 1e-7  # of the typical variance


def latent_draws(
    project: Callable[[Array], Projection], x: Array, count: int, rng: np.random.Generator
) -> LatentDraws:
    """Draw the latent function jointly at these rows: exactly if they are few, else pathwise."""
    if len(x) <= MOST_JOINT:
        at = project(x)
        return LatentDraws(normal_draws(*at.joint, count, rng), at.mean, at.variance)
    replicates = Replicates.find(x)
    distinct = replicates.conditions
    draw = latent_draws if len(distinct) <= MOST_JOINT else _pathwise
    return LatentDraws(
        *(part[..., replicates.of_row] for part in draw(project, distinct, count, rng))
    )


def _pathwise(
    project: Callable[[Array], Projection], x: Array, count: int, rng: np.random.Generator
) -> LatentDraws:
    some = x[rng.permutation(len(x))[:MOST_JOINT]]
    candidates = project(some)
    rounding = 1e-13 * candidates.covariance.diagonal(candidates.theta, candidates.points).max()
    least = max(NEGLIGIBLE * float(np.median(candidates.variance)), rounding)
    root, pivots = sound_root(candidates.covariance_with(candidates), least)
    pivots = pivots[:MOST_ANCHORS]
    root = np.asfortranarray(root[pivots, : len(pivots)])
    anchors = project(some[pivots]) if len(pivots) else None
    weights = rng.standard_normal((len(pivots), count))

    drawn = LatentDraws(np.empty((count, len(x))), np.empty(len(x)), np.empty(len(x)))
    ranges = np.ptp(x, axis=0)
    for rows in _neighbourhoods(x / np.where(ranges, ranges, 1), np.arange(len(x))):
        at = project(x[rows])
        carried = np.empty((0, len(rows)))
        if anchors is not None:
            carried = forward_solve(root, anchors.covariance_with(at))
        remainder = at.covariance_with(at) - inner(carried, carried)
        drawn.values[:, rows] = normal_draws(at.mean, remainder, count, rng) + inner(
            weights, carried
        )
        drawn.mean[rows], drawn.variance[rows] = at.mean, at.variance
    return drawn


def _neighbourhoods(x: Array, rows: Indices) -> Iterator[Indices]:
    """The leaves of a k-d tree."""
    if len(rows) <= BLOCK:
        yield rows
        return
    widest = x[rows, x[rows].std(axis=0).argmax()]
    for half in np.array_split(rows[np.argsort(widest, kind="stable")], 2):
        yield from _neighbourhoods(x, half)
