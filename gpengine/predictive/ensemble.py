"""Forecasts and draws from weighted candidates, in blocks of rows so that memory stays flat."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from gpengine.likelihoods.marginals import Marginals
from gpengine.numerics import Array, Indices
from gpengine.numerics.threads import blas_threads
from gpengine.predictive.mixture import mixed, thinned

BLOCK = 1_024
FEW_ROWS = 8  # too few for BLAS to start its threads


class Member(Protocol):
    def marginals(self, x: Array, trials: Array | None, include_noise: bool) -> Marginals: ...

    def draw(
        self,
        x: Array,
        trials: Array | None,
        count: int,
        rng: np.random.Generator,
        include_noise: bool,
        prior: bool,
    ) -> Array: ...


class Figures(NamedTuple):
    mean: Array
    variance: Array
    quantiles: Array
    at_least: Array
    """P(Y ≥ t), a column for each threshold."""
    at_most: Array


@dataclass(frozen=True)
class Ensemble:
    members: Sequence[Member]
    weights: Array
    size: int
    """The number of training conditions."""

    def figures(
        self,
        x: Array,
        trials: Array | None,
        include_noise: bool,
        levels: Array,
        at_least: Sequence[float] = (),
        at_most: Sequence[float] = (),
    ) -> Figures:
        """A row without trials has NaN there."""
        tables = (np.empty((len(x), len(wanted))) for wanted in (levels, at_least, at_most))
        figures = Figures(np.empty(len(x)), np.empty(len(x)), *tables)
        with blas_threads(self.size + len(x)) if len(x) > FEW_ROWS else nullcontext():
            for rows, counted in _blocks(len(x), trials if include_noise else None):
                parts = [
                    member.marginals(x[rows], counted, include_noise) for member in self.members
                ]
                distribution = mixed(parts, self.weights)
                figures.mean[rows], figures.variance[rows] = distribution.moments()
                if len(levels):
                    figures.quantiles[rows] = distribution.quantiles(levels)
                if at_least:
                    figures.at_least[rows] = 1 - distribution.below(
                        np.tile(at_least, (len(rows), 1))
                    )
                if at_most:
                    figures.at_most[rows] = distribution.cdf(np.tile(at_most, (len(rows), 1)))
        return figures

    def chances(self, x: Array, trials: Array | None, y: Array) -> tuple[Array, Array]:
        """P(Y < y) and P(Y ≤ y) of a new measurement. Each row has its own values of y."""
        below, at_most = np.empty(y.shape), np.empty(y.shape)
        with blas_threads(self.size + len(x)):
            for rows, counted in _blocks(len(x), trials):
                parts = [member.marginals(x[rows], counted, True) for member in self.members]
                distribution = mixed(parts, self.weights)
                below[rows], at_most[rows] = distribution.below(y[rows]), distribution.cdf(y[rows])
        return below, at_most

    def thinned(self) -> "Ensemble":
        return Ensemble(*thinned(self.members, self.weights), self.size)

    def draws(
        self,
        x: Array,
        trials: Array | None,
        count: int,
        seed: int,
        include_noise: bool,
        prior: bool,
    ) -> Array:
        """Each draw takes one candidate for all its rows."""
        rng = np.random.default_rng(seed)
        chosen = rng.choice(len(self.members), count, p=self.weights)
        draws = np.empty((count, len(x)))
        with blas_threads(self.size + len(x)):
            for index in np.unique(chosen):
                own = chosen == index
                draws[own] = self.members[index].draw(
                    x, trials, own.sum(), rng, include_noise, prior
                )
        return draws


def _blocks(count: int, trials: Array | None) -> Iterator[tuple[Indices, Array | None]]:
    """Rows with trials have discrete forecasts, so they get blocks of their own."""
    for start in range(0, count, BLOCK):
        rows = np.arange(start, min(start + BLOCK, count))
        if trials is not None:
            has_trials = ~np.isnan(trials[rows])
            if has_trials.any():
                yield rows[has_trials], trials[rows[has_trials]]
            rows = rows[~has_trials]
        if len(rows):
            yield rows, None
