"""Weights for the mixture: those that would have forecast the held-out rows best."""

import numpy as np
from scipy.optimize import minimize

from gpengine.numerics import Array, Indices

SHRINKAGE = 2.0  # towards equal weights, in rows' worth of CRPS, since few rows rank noisily
LEAST_WEIGHT = 0.03  # a lighter member would cost a forecast time, and hardly move it
KEPT_IN_A_ROUND = 2 / 3  # dropping the light ones by stages lets the rest take up their weight
TO_ROUNDING = {"ftol": 1e-14, "maxiter": 200}  # the problem is tiny, and nearly flat among twins
TWINS = 0.01  # an energy distance between forecasts, over the best CRPS, that is negligible


def stack(misses: Array, gaps: Array, handicaps: Array, rows: int, most: int) -> Array:
    """Minimises the CRPS misses·w − ½ wᵀ gaps w, with at most `most` weights above zero.

    The penalties are in rows' worth of the best candidate's CRPS, so they fade as rows are added.
    """
    unit = max(float((misses - gaps.diagonal() / 2).min()), 1e-9 * float(misses.max()), 1e-300)
    linear = misses / unit + handicaps / rows
    quadratic = 2 * SHRINKAGE / rows * np.eye(len(misses)) - gaps / unit
    kept = _distinct(gaps / unit, linear - gaps.diagonal() / (2 * unit))
    while True:
        found = _on_simplex(linear[kept], quadratic[np.ix_(kept, kept)])
        count = max(most, int(KEPT_IN_A_ROUND * len(kept)))
        heaviest = np.argsort(-found, kind="stable")[:count]
        heaviest = heaviest[found[heaviest] >= min(LEAST_WEIGHT, found.max())]
        if len(heaviest) == len(kept):
            weights = np.zeros(len(misses))
            weights[kept] = found / found.sum()
            return weights
        kept = kept[heaviest]


def _distinct(gaps: Array, scores: Array) -> Indices:
    """The best of each set of near twins, which would only split a weight and slow the forecast."""
    distances = 2 * gaps - gaps.diagonal() - gaps.diagonal()[:, None]
    kept: list[int] = []
    for k in np.argsort(scores, kind="stable"):
        if (distances[k, kept] > TWINS).all():
            kept.append(k)
    return np.array(kept)


def _on_simplex(linear: Array, quadratic: Array) -> Array:
    """Minimise linear·w + ½ wᵀ quadratic w, over weights that sum to 1."""
    size = len(linear)
    start = np.eye(size)[np.argmin(linear + quadratic.diagonal() / 2)]
    found = minimize(
        lambda w: (linear @ w + w @ quadratic @ w / 2, linear + quadratic @ w),
        start,
        jac=True,
        method="SLSQP",
        bounds=[(0, 1)] * size,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1, "jac": lambda w: np.ones(size)},
        options=TO_ROUNDING,
    ).x
    return np.maximum(found, 0) if np.isfinite(found).all() and found.max() > 0 else start
