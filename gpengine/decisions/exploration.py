"""The batch that most lowers the response's variance, summed over the conditions on offer.

With C the covariance of the response, a result at x takes C(·, x)² / (C(x, x) + noise) from each
variance (Cohn 1996). C comes from joint draws on the target's scale, so it holds for every
likelihood, and counts the disagreement between candidates too.
"""

import numpy as np

from gpengine.numerics import Array
from gpengine.numerics.linalg import column_norms, inner
from gpengine.predictive.ensemble import Ensemble
from gpengine.records import Conditions, Observations

DRAWS = 4_000
MOST_ROWS = 768
LEAST_NOISE = 1e-6  # of the mean variance


def most_informative(
    ensemble: Ensemble, pool: Array, pending: Array, observed: Observations, count: int, seed: int
) -> Array:
    """Choose `count` of the distinct rows in `pool`, greedily. Each gets the usual trials."""
    pool, stands_for = _sampled(ensemble, pool, max(MOST_ROWS, 2 * count), seed)
    x = np.vstack([pool, pending])
    draws = ensemble.draws(Conditions(x), DRAWS, seed, include_noise=False)
    draws -= draws.mean(axis=0)
    size = max(float(np.abs(draws).max()), 1e-150)
    covariance = inner(draws / size, draws / size) / DRAWS
    measured = _variance(ensemble, observed.typical_at(x), True)
    noise = (measured - _variance(ensemble, Conditions(x), False)) / size**2
    noise = np.maximum(noise, LEAST_NOISE * covariance.diagonal().mean() + 1e-100)

    def observe(k: int) -> None:
        covariance[:] -= np.outer(covariance[k], covariance[k] / (covariance[k, k] + noise[k]))

    for k in range(len(pool), len(x)):
        observe(k)
    chosen: list[int] = []
    offered = slice(len(pool))
    for _ in range(count):
        gains = column_norms(np.sqrt(stands_for)[:, None] * covariance[offered, offered])
        gains /= (covariance.diagonal() + noise)[offered]
        gains[chosen] = -np.inf
        chosen.append(int(gains.argmax()))
        observe(chosen[-1])
    return pool[chosen]


def _sampled(ensemble: Ensemble, pool: Array, most: int, seed: int) -> tuple[Array, Array]:
    """The least known rows and a sample of the rest, with how many rows each stands for."""
    if len(pool) <= most:
        return pool, np.ones(len(pool))
    order = np.argsort(-_variance(ensemble, Conditions(pool), False), kind="stable")
    first, rest = np.split(order, [most // 4])
    some = np.random.default_rng(seed).choice(rest, most - len(first), replace=False)
    return pool[np.append(first, some)], np.repeat(
        [1, len(rest) / len(some)], [len(first), len(some)]
    )


def _variance(ensemble: Ensemble, at: Conditions, include_noise: bool) -> Array:
    return ensemble.figures(at, include_noise, np.empty(0)).variance
