"""Forecasts of rows that the curves didn't see."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from gpengine.curves.member import Curves
from gpengine.curves.priors import Priors
from gpengine.curves.sampler import sample
from gpengine.likelihoods.marginals import Marginals
from gpengine.numerics import Array, Indices

MOST_FOLDS = 10
ROWS_AT_ONCE = 256

Blocks = Iterator[tuple[Indices, Marginals]]
"""Some of the rows at a time, with their forecasts."""


def reweighted(curves: Curves, rows: Indices) -> Blocks:
    """Each row's forecast without its replicates, by importance sampling.

    It is quick, and flatters the curves where one dose alone sets a feature.
    """
    count = curves.most_draws
    for own in _blocks(rows):
        surprise = -_log_densities(curves, curves.cells.of_row[own])
        weights = np.exp(surprise - logsumexp(surprise, axis=1, keepdims=True))
        reached = np.minimum(weights, count**-0.5).cumsum(axis=1)  # as in Ionides (2008)
        wanted = (np.arange(count) + 0.5) / count
        yield (
            own,
            _forecast(curves, own, np.array([np.searchsorted(r, r[-1] * wanted) for r in reached])),
        )


def log_held_out_density(curves: Curves) -> float:
    """The sum over the doses of each one's log density without it: a stand-in for the evidence."""
    each = (_log_densities(curves, own) for own in _blocks(np.arange(len(curves.cells))))
    total = sum((np.log(own.shape[1]) - logsumexp(-own, axis=1)).sum() for own in each)
    return float(total) + curves.cells.constant


def refitted(priors: Priors, folds: Indices, rows: Indices) -> Blocks:
    """Each row's forecast from chains that never saw its fold.

    Past MOST_FOLDS, folds are merged in turn, so that a curve's doses are left out one by one.
    """
    folds = np.unique(folds, return_inverse=True)[1] % MOST_FOLDS
    cells, count = priors.cells, int(folds.max()) + 1
    of_cell = np.empty(len(cells), np.intp)
    of_cell[cells.of_row] = folds
    held = Curves(priors, sample(priors, 0, folds=of_cell))
    for own in _blocks(rows):
        yield (
            own,
            _forecast(held, own, folds[own, None] + np.arange(0, held.most_draws, count)),
        )


def _forecast(curves: Curves, rows: Indices, which: Indices) -> Marginals:
    at = curves.layout.data.conditions.rows(rows)
    return curves.measurements.marginals(curves.scatter(curves.evaluated(at.x)).of_draws(which), at)


def _log_densities(curves: Curves, which: Indices) -> Array:
    """Some cells' log likelihoods, with a column for each draw."""
    cells = curves.cells.rows(which)
    parts, at, response = curves.evaluated(cells.x)
    return replace(cells, at=at).log_density(parts, response) + cells.normaliser(parts)


def _blocks(rows: Indices) -> list[Indices]:
    return np.array_split(rows, len(rows) // ROWS_AT_ONCE + 1)
