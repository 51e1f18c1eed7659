"""Forecasts and draws from weighted members, in blocks of rows so that memory stays flat."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gpengine.likelihoods.marginals import Marginals
from gpengine.numerics import Array, Indices
from gpengine.numerics.threads import blas_threads
from gpengine.predictive.derived import Derived
from gpengine.predictive.member import Member, Paths, joined
from gpengine.predictive.mixture import mixed
from gpengine.predictive.monotone import Monotone
from gpengine.records import Conditions

BLOCK = 1_024
FEW_ROWS = 8  # too few for BLAS to start its threads
MOST_SEARCHED = 8  # members, in work that visits each of them many times


class Figures(NamedTuple):
    """The summaries of each row's forecast."""

    mean: Array
    variance: Array
    quantiles: Array
    at_least: Array
    """P(Y ≥ t), a column for each threshold."""
    at_most: Array


@dataclass(frozen=True)
class Ensemble:
    """A weighted mixture of members, heaviest first."""

    members: Sequence[Member]
    weights: Array
    size: int
    """The number of training conditions."""
    stand_ins: Sequence[Array] = ()
    """Equally likely rows of values for blank cells, which forecasts average over too."""
    monotone: Monotone | None = None
    """What makes members go one way, if they must and don't by themselves. `paths` ignore it."""
    derived: Derived | None = None

    def figures(
        self,
        at: Conditions,
        include_noise: bool,
        levels: Array,
        at_least: Sequence[float] = (),
        at_most: Sequence[float] = (),
    ) -> Figures:
        """The moments, the quantiles at `levels`, and the chances beyond some thresholds."""
        tables = (np.empty((len(at), len(wanted))) for wanted in (levels, at_least, at_most))
        figures = Figures(np.empty(len(at)), np.empty(len(at)), *tables)
        with blas_threads(self.size + len(at)) if len(at) > FEW_ROWS else nullcontext():
            for rows, marginals in self._marginals(at, include_noise):
                figures.mean[rows], figures.variance[rows] = marginals.moments()
                if len(levels):
                    figures.quantiles[rows] = marginals.quantiles(levels)
                if at_least:
                    figures.at_least[rows] = 1 - marginals.below(np.tile(at_least, (len(rows), 1)))
                if at_most:
                    figures.at_most[rows] = marginals.cdf(np.tile(at_most, (len(rows), 1)))
        return figures

    def distinct(self, count: int) -> int:
        """As many draws, or as many as can differ."""
        return int(min(count, sum(member.most_draws for member in self.members)))

    def typical(self, x: Array) -> Array:
        """Roughly the median response at each row, as the weighted mean of the members' medians."""
        return self.rough_quantiles(x, np.array([0.5]))[:, 0]

    def rough_quantiles(self, x: Array, levels: Array) -> Array:
        """Of the response, at even levels, as the weighted mean of the members' own."""
        found = np.zeros((len(x), len(levels)))
        with blas_threads(self.size + len(x)):
            for rows, block in _blocks(self.as_members_take(Conditions(x))):
                for member, weight in zip(self.members, self.weights, strict=True):
                    found[rows] += weight * member.marginals(block, False).rough_quantiles(levels)
        return found

    def as_members_take(self, at: Conditions) -> Conditions:
        return replace(at, x=self.derived.typical(at.x), blanks=None) if self.derived else at

    def chances(self, at: Conditions, y: Array) -> tuple[Array, Array]:
        """P(Y < y) and P(Y ≤ y) of a new measurement. Each row has its own values of y."""
        below, at_most = np.empty(y.shape), np.empty(y.shape)
        with blas_threads(self.size + len(at)):
            for rows, marginals in self._marginals(at, include_noise=True):
                below[rows], at_most[rows] = marginals.below(y[rows]), marginals.cdf(y[rows])
        return below, at_most

    def draws(
        self, at: Conditions, count: int, seed: int, include_noise: bool, prior: bool = False
    ) -> Array:
        """Joint draws over the rows. Each takes one member, and one stand-in, for all of them."""
        rng = np.random.default_rng(seed)
        parts, weights = self._split()._parts(at)
        chosen, draws = rng.choice(len(weights), count, p=weights), np.empty((count, len(at)))
        with blas_threads(self.size + len(at)):
            for index in np.unique(chosen):
                own, (member, rows) = chosen == index, parts[index]
                draw = partial(self.monotone.draw, member) if self.monotone else member.draw
                draws[own] = draw(rows, own.sum(), rng, include_noise, prior)
        return draws

    def paths(self, count: int, every: int, rng: np.random.Generator) -> Paths:
        """Sample paths, of which each member has its share even in a peek at one in `every`."""
        split = self._split()
        counts = zip(split.members, (every * split._shares(count // every)).tolist(), strict=True)
        paths = joined([member.paths(own, rng) for member, own in counts if own], np.vstack)
        return lambda x: paths(self.as_members_take(Conditions(x)).x)

    def thinned(self, most: int = MOST_SEARCHED) -> "Ensemble":
        """An even sample of a large mixture, such as one over draws of the hyperparameters."""
        split = self._split()
        if len(split.members) <= most:
            return split
        counts = split._shares(most)
        kept = np.flatnonzero(counts).tolist()
        members = [split.members[k] for k in kept]
        return replace(self, members=members, weights=counts[kept] / most)

    def _split(self) -> "Ensemble":
        counts = [len(member.split) for member in self.members]
        members = [each for member in self.members for each in member.split]
        return replace(self, members=members, weights=np.repeat(self.weights / counts, counts))

    def _shares(self, count: int) -> Indices:
        """Whole numbers in proportion to the weights, which sum to `count`."""
        ends = np.rint(count * np.cumsum(self.weights) / self.weights.sum())
        return np.diff(ends, prepend=0).astype(np.intp)

    def _marginals(
        self, at: Conditions, include_noise: bool
    ) -> Iterator[tuple[Indices, Marginals]]:
        def free(block: Conditions) -> Marginals:
            parts, weights = self._parts(block)
            return mixed([member.marginals(own, include_noise) for member, own in parts], weights)

        size = BLOCK // len(self.monotone.knots) if self.monotone else BLOCK
        for rows, block in _blocks(at if include_noise else replace(at, trials=None), size):
            yield rows, self.monotone.marginals(free, block) if self.monotone else free(block)

    def _parts(self, at: Conditions) -> tuple[list[tuple[Member, Conditions]], Array]:
        """Each member at the rows, with each stand-in in any blanks, and their weights."""
        has_blanks = at.blanks is not None and at.blanks.any()
        fillings = [at.filled_from(row) for row in self.stand_ins] if has_blanks else [at]
        if self.derived:
            fillings = [own for rows in fillings for own in self.derived.possible(rows)]
        parts = [(member, rows) for rows in fillings for member in self.members]
        return parts, np.tile(self.weights, len(fillings)) / len(fillings)


def _blocks(at: Conditions, size: int = BLOCK) -> Iterator[tuple[Indices, Conditions]]:
    """Split the rows into blocks. Rows with trials go apart, and so do rows with blanks."""
    has_trials = np.zeros(len(at), np.bool_) if at.trials is None else ~np.isnan(at.trials)
    kinds = has_trials + (0 if at.blanks is None else 2 * at.blanks.any(axis=1))
    for start in range(0, len(at), size):
        for kind in set(kinds[start : start + size].tolist()):
            rows = start + (kinds[start : start + size] == kind).nonzero()[0]
            yield rows, at.rows(rows) if kind % 2 else replace(at.rows(rows), trials=None)
