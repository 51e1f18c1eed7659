"""A batch by log noisy expected improvement (Ament et al. 2023), chosen one run at a time.

In each draw, the value to beat is the best of the response itself at the conditions that are run,
pending or already in the batch. So a lucky result sets no record, and a run that would only repeat
another of the batch gains nothing.

Where the target has no bound, a few wild draws could outweigh all the rest. So a row's draws count
only as far above their median as the lowest lies below it, which a normal forecast hardly passes.
"""

from collections.abc import Callable, Iterator
from math import inf
from typing import Literal, NamedTuple

import numpy as np

from gpengine.decisions.region import Region
from gpengine.numerics import Array, Indices
from gpengine.predictive.ensemble import Ensemble
from gpengine.predictive.member import PathsAt
from gpengine.records import Observations

DRAWS = 512  # sample paths, which give a gain to within a few percent
ROUGH = 4  # a first look at a long list takes one path in this many
SPREAD = 1_024  # evenly spread points, from which a free search starts
BLOCK = 2_048  # rows scored at once, which bounds the memory
RENEWED, MOST_RENEWED = 64, 1_024  # stale scores computed again: at a time, and for one pick
MOST_RIVALS = 128  # tested conditions to beat; the rest are almost never the best
HOPEFUL = 0.98  # the quantile by which those are chosen, so that uncertain ones count
STEPS = (0.2, 0.07, 0.02)  # as shares of a range, for each round of the local search
TRIED_IN_A_ROUND, CENTRES = 96, 4  # points in each round, about this many of the best so far
WIDEST_GAP = 0.02  # of a range: two runs that are closer in every column count as the same
SLIGHT_LOSS = 0.05  # of log gain, for a recipe with fewer ingredients
SOFTNESS = 1e-6  # of the target's spread

Goal = Literal["maximize", "minimize"] | float


class Pick(NamedTuple):
    x: Array
    gain: float
    """The expected improvement that it adds to the batch, in the target's units."""


class Improver:
    """Picks a batch greedily. `run` holds the conditions whose response is to be beaten."""

    def __init__(
        self,
        ensemble: Ensemble,
        goal: Goal,
        observed: Observations,
        run: Array,
        pending: Array,
        rng: np.random.Generator,
    ) -> None:
        spread = max(float(observed.values.std()) or float(np.abs(observed.values).max()), 1e-100)
        self._paths, self._rng = ensemble.paths(DRAWS, ROUGH, rng), rng
        self._goal, self._softness = goal, SOFTNESS * spread
        self._is_unbounded = (goal, observed.high) == ("maximize", inf)
        self._is_unbounded |= (goal, observed.low) == ("minimize", -inf)
        self._taken, self._best = pending, None
        if len(run) > MOST_RIVALS:
            hopes = [np.quantile(self._peek(seen), HOPEFUL, axis=0) for seen in self._blocks(run)]
            run = run[_highest(np.concatenate(hopes), MOST_RIVALS)]
        if len(rivals := np.vstack([run, pending])):
            self._best = self._utility(self._paths(rivals).pin()).max(axis=1, keepdims=True)

    def among(self, pool: Array, count: int) -> Iterator[Pick]:
        """Pick `count` rows of `pool`, whose rows are distinct and not pending."""
        whole = self._paths(pool) if len(pool) <= BLOCK else None

        def see(rows: Indices) -> PathsAt:
            return whole.rows(rows) if whole else self._paths(pool[rows])

        ceilings, left = None, np.arange(len(pool))
        for _ in range(count):
            if ceilings is None:
                blocks = [whole] if whole else self._blocks(pool)
                ceilings = np.concatenate([self._scores(seen, ROUGH) for seen in blocks])
            best, had_rival = self._leader(left, ceilings, see), self._best is not None
            yield self._take(pool[best], see(np.array([best])), ceilings[best])
            left, ceilings = left[left != best], ceilings if had_rival else None

    def _leader(self, left: Indices, ceilings: Array, see: Callable[[Indices], PathsAt]) -> int:
        """The row with the highest gain, by lazy greedy search (Minoux 1978).

        A gain only falls as the batch grows, so a row's last score is a ceiling. Scores are renewed
        in place, from the top, until none that is old could win.
        """
        order = left[np.argsort(-ceilings[left], kind="stable")]
        for done in range(RENEWED, MOST_RENEWED + 1, RENEWED):
            rows = order[done - RENEWED : done]
            ceilings[rows] = self._scores(see(rows))
            best = int(order[ceilings[order[:done]].argmax()])
            if done >= len(order) or ceilings[best] >= ceilings[order[done]]:
                break
        return best

    def within(self, region: Region, tested: Array, count: int) -> Iterator[Pick]:
        """Pick rows in a region, by local moves from an even spread and from the tested rows."""
        rng = self._rng
        starts = self._shortlist(np.unique(region.nearest(tested), axis=0), 2 * CENTRES)
        around = region.near(starts, SPREAD // 4, STEPS[0], rng)
        pool = np.unique(np.vstack([region.spread(SPREAD, rng), starts, around]), axis=0)
        seen, gap = self._paths(pool), min(WIDEST_GAP, 0.25 / (count + len(self._taken)))

        def scored(x: Array, seen: PathsAt) -> Array:
            return np.where(region.apart(x, self._taken, gap), self._scores(seen), -np.inf)

        for _ in range(count):
            x, scores = pool, scored(pool, seen)
            for step in STEPS:
                leaders = _highest(scores, CENTRES)
                tried = region.near(x[leaders], TRIED_IN_A_ROUND, step, rng)
                x = np.vstack([x[leaders], tried])
                scores = np.append(scores[leaders], scored(tried, self._paths(tried)))
            row, score = x[scores.argmax()], scores.max()
            if score == -np.inf:
                return
            if self._best is not None and len(simpler := region.without_traces(row)):
                scores = scored(simpler, self._paths(simpler))
                if len(as_good := np.flatnonzero(scores > score - SLIGHT_LOSS)):
                    row, score = simpler[as_good[-1]], scores[as_good[-1]]
            yield self._take(row, self._paths(row[None]), score)

    def _take(self, row: Array, seen: PathsAt, score: float) -> Pick:
        gain = np.nan if self._best is None else float(np.exp(score))
        if gain < self._softness:  # only the tail that ranks near misses
            gain = 0.0
        values = self._utility(seen.pin())
        self._best = values if self._best is None else np.maximum(self._best, values)
        self._taken = np.vstack([self._taken, row])
        return Pick(row, gain)

    def _scores(self, seen: PathsAt, every: int = 1) -> Array:
        """Each row's log expected improvement or, with nothing to beat, its expected value.

        A fat tail below zero ranks rows by their near misses, where no draw improves.
        """
        values = self._peek(seen, every)
        if self._best is None:
            return values.mean(axis=0)
        lead = np.clip((values - self._best[::every]) / self._softness, -1e100, 1e100)
        smoothed = np.maximum(lead, 0) + 0.1 / (1 + lead * lead)
        return np.log(smoothed.mean(axis=0)) + np.log(self._softness)

    def _shortlist(self, pool: Array, most: int) -> Array:
        if len(pool) <= most:
            return pool
        return pool[_highest(np.concatenate(list(map(self._scores, self._blocks(pool)))), most)]

    def _blocks(self, x: Array) -> Iterator[PathsAt]:
        return (self._paths(x[at : at + BLOCK]) for at in range(0, len(x), BLOCK))

    def _peek(self, seen: PathsAt, every: int = 1) -> Array:
        values = self._utility(seen.peek(every))
        if not self._is_unbounded:
            return values
        return np.minimum(values, 2 * np.median(values, axis=0) - values.min(axis=0))

    def _utility(self, response: Array) -> Array:
        if isinstance(self._goal, str):
            return response if self._goal == "maximize" else -response
        return -np.abs(response - self._goal)


def _highest(scores: Array, count: int) -> Indices:
    return np.argsort(-scores, kind="stable")[:count]
