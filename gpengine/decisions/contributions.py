"""Splits the difference between two responses among the inputs, by their Shapley values.

The inputs are switched from the one row's values to the other's in many orders. Each step's change
goes to the input that was switched, so the parts add up in every order, and in every draw.
"""

from itertools import permutations
from math import factorial
from typing import NamedTuple

import numpy as np

from gpengine.numerics import Array
from gpengine.predictive.ensemble import Ensemble
from gpengine.records import Conditions

MOST_STEPS, MOST_DRAWN = 6_000, 700  # rows forecast for the means, and drawn for the intervals
MOST_ORDERS, DRAWS = 720, 600


class Contributions(NamedTuple):
    means: Array
    intervals: Array
    """The lower ends and the upper."""
    start: float
    end: float


def contributions(
    ensemble: Ensemble, row: Array, starts: Array, has_time: bool, levels: Array, seed: int
) -> Contributions:
    """From the average response over `starts` to that at `row`. A time is their last column."""

    def conditions(x: Array) -> Conditions:
        return Conditions(x[:, :-1], times=x[:, -1]) if has_time else Conditions(x)

    rng = np.random.default_rng(seed)
    points, weights = _paths(row, starts, MOST_STEPS, rng)
    means = ensemble.figures(conditions(points), False, np.empty(0)).mean @ weights
    points, weights = _paths(row, starts, MOST_DRAWN, rng)
    draws = ensemble.thinned().draws(conditions(points), DRAWS, seed, False) @ weights[:, :-1]
    intervals = means[:-1] + np.quantile(draws - draws.mean(axis=0), levels, axis=0)
    return Contributions(means[:-1], intervals, means[-1], means.sum())


def _paths(row: Array, starts: Array, most: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Distinct rows, and the weights that turn their responses into each part and the start."""
    size, moved = len(row), np.flatnonzero((starts != row).any(axis=0))
    count = max(most // (len(moved) + 1), 2)
    starts, shares = np.unique(starts, axis=0, return_counts=True)
    if len(starts) > count // 2:
        ends = np.cumsum(shares) / shares.sum()
        starts = starts[np.searchsorted(ends, (np.arange(count // 2) + 0.5) / (count // 2))]
        shares = np.ones(len(starts), np.intp)
    each = min(count // len(starts), MOST_ORDERS)
    points, weights = [], []
    for start, share in zip(starts, shares / shares.sum(), strict=True):
        orders = _orders(len(moved), each, rng)
        for order in orders:
            steps, own = np.tile(start, (len(moved) + 1, 1)), np.zeros((len(moved) + 1, size + 1))
            for k, column in enumerate(moved[order].tolist()):
                steps[k + 1 :, column] = row[column]
                own[k : k + 2, column] = -1, 1
            own[0, -1] = 1
            points.append(steps)
            weights.append(own * share / len(orders))
    distinct, places = np.unique(np.vstack(points), axis=0, return_inverse=True)
    summed = np.zeros((len(distinct), size + 1))
    np.add.at(summed, places.ravel(), np.vstack(weights))
    return distinct, summed


def _orders(size: int, count: int, rng: np.random.Generator) -> Array:
    """Every order or, if there are too many, random ones with their reverses."""
    if factorial(size) <= count:
        return np.array(list(permutations(range(size))), np.intp)
    half = rng.permuted(np.tile(np.arange(size), (count // 2, 1)), axis=1)
    return np.vstack([half, half[:, ::-1]])
