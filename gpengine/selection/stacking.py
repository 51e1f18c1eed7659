"""Weights for the mixture: those that would have forecast the held-out rows best."""

import numpy as np
from scipy.optimize import nnls

from gpengine.numerics import Array, Indices

SHRINKAGE = 6.0  # towards equal weights, in rows' worth of CRPS, since few rows rank noisily
LEAST_WEIGHT = 0.03  # a lighter member would cost a forecast time, and hardly move it
KEPT_IN_A_ROUND = 2 / 3  # dropping the light ones by stages lets the rest take up their weight
TWINS = 0.005  # a squared distance between forecasts, over the best CRPS, that is negligible
STIFF = 1e4  # the weight of the constraint that the weights sum to 1


def stack(products: Array, handicaps: Array, rows: int, most: int) -> Array:
    """Minimises the CRPS wᵀ products w, with at most `most` weights above zero.

    The penalties are in rows' worth of the best candidate's CRPS, so they fade as rows are added.
    """
    own = products.diagonal()
    scaled = products / max(float(own.min()), 1e-6 * float(own.max()), 1e-300)
    linear, quadratic = handicaps / rows, scaled + SHRINKAGE / rows * np.eye(len(own))
    kept = _distinct(scaled, scaled.diagonal() + linear)
    while True:
        found = _on_simplex(linear[kept], quadratic[np.ix_(kept, kept)])
        count = max(most, int(KEPT_IN_A_ROUND * len(kept)))
        heaviest = np.argsort(-found, kind="stable")[:count]
        heaviest = heaviest[found[heaviest] >= min(LEAST_WEIGHT, found.max())]
        if len(heaviest) == len(kept):
            weights = np.zeros(len(own))
            weights[kept] = found / found.sum()
            return weights
        kept = kept[heaviest]


def _distinct(products: Array, scores: Array) -> Indices:
    """The best of each set of near twins, which would only split a weight and slow the forecast."""
    distances = products.diagonal() + products.diagonal()[:, None] - 2 * products
    kept: list[int] = []
    for k in np.argsort(scores, kind="stable"):
        if (distances[k, kept] > TWINS).all():
            kept.append(k)
    return np.array(kept)


def _on_simplex(linear: Array, quadratic: Array) -> Array:
    """Minimise linear·w + wᵀ quadratic w over weights that sum to 1, as least squares."""
    root = np.linalg.cholesky(quadratic)
    wanted = np.linalg.solve(root, (linear.min() - linear) / 2)
    return nnls(np.vstack([root.T, np.full(len(root), STIFF)]), np.append(wanted, STIFF))[0]
