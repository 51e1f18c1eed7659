"""Chooses inducing points by randomly pivoted Cholesky (Chen, Epperly, Tropp and Webber, 2022).

Each round draws conditions in proportion to the variance still unexplained. Always taking the
largest instead would spend the points on the table's corners.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas

from gpengine.inference.cells import MOST_IN_A_CELL, Tree
from gpengine.inference.process import LatentProcess
from gpengine.kernels.covariance import cross_matrix
from gpengine.numerics import Array, Indices
from gpengine.numerics.linalg import column_norms, forward_solve, pivoted_cholesky

MOST_POINTS = 1_000
POINTS_WITH_CELLS = 200
ROUGH = 0.05  # a remainder above this share of the noise calls for neighbourhoods
MOST_CELL_ENTRIES = 64e6  # that the neighbourhoods' matrices may hold
MOST_CANDIDATES = 8_000
ROUND, LEAST_ROUND = 128, 32
ENOUGH = 2e-3  # the remainder's variance, as a share of the noise
ROUNDING = 1e-9  # of the prior variance


class Support(NamedTuple):
    """The inducing points of a sparse posterior, in the table's units, and its tree of cells."""

    points: Array
    tree: Tree | None = None


def choose_support(
    process: LatentProcess, theta: Array, conditions: Array, noise: Array, seed: int
) -> Support:
    """Choose inducing points, and cells if those leave too much. `noise` is each condition's."""
    points, left = choose_inducing(process, theta, conditions, noise, MOST_POINTS, seed)
    if left < ROUGH or not allows_neighbourhoods(process, conditions):
        return Support(points)
    return Support(points[:POINTS_WITH_CELLS], Tree.grown(process, theta, conditions, seed))


def allows_neighbourhoods(process: LatentProcess, conditions: Array) -> bool:
    levels = sum(len(np.unique(conditions[:, offset.column])) for offset in process.offsets)
    return len(conditions) * (POINTS_WITH_CELLS + levels + MOST_IN_A_CELL) <= MOST_CELL_ENTRIES


def choose_inducing(
    process: LatentProcess, theta: Array, conditions: Array, noise: Array, most: int, seed: int
) -> tuple[Array, float]:
    """Up to `most` inducing points, and the variance that they miss, over the noise's."""
    if len(conditions) <= most:
        return conditions, 0.0
    rng = np.random.default_rng(seed)
    some = rng.permutation(len(conditions))[: max(MOST_CANDIDATES, most)]
    points, noise, surface = process.inputs(theta, conditions[some]), noise[some], process.surface
    remainder = surface.diagonal(theta, points).copy()
    least = ROUNDING * remainder.mean()
    features, chosen = np.zeros((len(some), most), order="F"), np.empty(0, dtype=np.intp)
    while len(chosen) < most:
        shares = np.where(remainder > least, remainder / noise, 0)
        if len(chosen) and shares.mean() < ENOUGH:
            break
        count = min(max(len(chosen), LEAST_ROUND), ROUND, most - len(chosen))
        drawn: Indices = np.unique(rng.choice(len(some), count, p=_normalised(shares)))
        left = cross_matrix(surface, theta, points, points.rows(drawn))
        if len(chosen):
            known = features[:, : len(chosen)]
            left -= blas.dgemm(1.0, known, known[drawn], trans_b=1)
        root, kept = pivoted_cholesky(left[drawn], least)
        if not len(kept):
            break
        new = forward_solve(root[kept], left[:, kept].T)
        features[:, len(chosen) : len(chosen) + len(kept)] = new.T
        remainder -= column_norms(new)
        chosen = np.append(chosen, drawn[kept])
    shares = np.maximum(remainder, 0) / noise  # too little for a point can still top the noise
    return conditions[some[chosen if len(chosen) else [0]]], float(shares.mean())


def _normalised(shares: Array) -> Array:
    shares = shares + 1e-300
    return shares / shares.sum()
