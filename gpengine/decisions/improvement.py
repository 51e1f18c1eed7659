"""A batch by log noisy expected improvement (Ament et al. 2023), chosen one run at a time.

In each draw, the value to beat is the best of the response itself at the conditions that are run,
pending or already in the batch. So a lucky result sets no record, and a run that would only repeat
another of the batch gains nothing.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from gpengine.decisions.region import SPREAD, Region
from gpengine.decisions.utility import ROUGH
from gpengine.numerics import Array, Indices, Mask
from gpengine.predictive.member import Paths, PathsAt

BLOCK = 2_048  # rows scored at once, which bounds the memory
RENEWED, MOST_RENEWED = 64, 1_024  # stale scores computed again: at a time, and for one pick
RENEWED_IN_ALL = 8_192  # in a batch; a large one's later picks matter less
MOST_RIVALS = 128  # tested conditions to beat; the rest are almost never the best
HOPEFUL = 0.98  # the quantile by which those are chosen, so that uncertain ones count
STEPS = (0.2, 0.07, 0.02)  # as shares of a range, for each round of the local search
TRIED_IN_A_ROUND, CENTRES = 96, 4  # points in each round, about this many of the best so far
MOST_REFINED = 8  # picks with a local search; later ones choose among all that those tried
SLIGHT_LOSS = 0.05  # of log gain, for a recipe with fewer ingredients
SOFTNESS = 1e-6  # of the utility's spread


class Pick(NamedTuple):
    x: Array
    gain: float
    """The expected improvement that it adds to the batch, in the target's units."""


class Improver:
    """Picks a batch greedily. `run` holds the conditions whose response is to be beaten."""

    def __init__(
        self, utility: Paths, spread: float, run: Array, pending: Array, rng: np.random.Generator
    ) -> None:
        self._paths, self._softness, self._rng = utility, SOFTNESS * spread, rng
        self._taken, self._best = pending, None
        if len(run) > MOST_RIVALS:
            run = run[_highest(self._hopes(run), MOST_RIVALS)]
        self._rivals = run
        if len(rivals := np.vstack([run, pending])):
            self._best = self._paths(rivals).pin().max(axis=1, keepdims=True)

    def search(
        self, pool: Array, region: Region | None, tested: Array, finished: Array, count: int
    ) -> Iterator[Pick]:
        """Pick rows of `pool` or, if it is only a sample of a region, rows anywhere in that.

        The search also starts from the `tested` rows, and gives no near copy of a `finished` one.
        """
        if region is None or region.is_listed:
            return self.among(pool, count)
        return self._within(pool, region, tested, finished, count)

    def among(
        self, pool: Array, count: int, is_open: Callable[[Array], Mask] | None = None
    ) -> Iterator[Pick]:
        """Pick `count` rows of `pool`, whose rows are distinct and not pending.

        `is_open` says which rows are still allowed after the latest pick.
        """
        whole = self._paths(pool) if len(pool) <= BLOCK else None

        def see(rows: Indices) -> PathsAt:
            return whole.rows(rows) if whole else self._paths(pool[rows])

        ceilings, left = None, np.arange(len(pool))
        most = int(np.clip(RENEWED_IN_ALL // max(count, 1), RENEWED, MOST_RENEWED))
        for _ in range(count):
            if not len(left):
                return
            if ceilings is None:
                blocks = [whole] if whole else self._blocks(pool)
                ceilings = np.concatenate([self._scores(seen, ROUGH) for seen in blocks])
            best, had_rival = self._leader(left, ceilings, see, most), self._best is not None
            yield self._take(pool[best], see(np.array([best])), ceilings[best])
            left, ceilings = left[left != best], ceilings if had_rival else None
            left = left[is_open(pool[left])] if is_open else left

    def _leader(
        self, left: Indices, ceilings: Array, see: Callable[[Indices], PathsAt], most: int
    ) -> int:
        """The row with the highest gain, by lazy greedy search (Minoux 1978).

        A gain only falls as the batch grows, so a row's last score is a ceiling. Scores are renewed
        in place, from the top, until none that is old could win.
        """
        order = left[np.argsort(-ceilings[left], kind="stable")]
        for done in range(RENEWED, most + 1, RENEWED):
            rows = order[done - RENEWED : done]
            ceilings[rows] = self._scores(see(rows))
            best = int(order[ceilings[order[:done]].argmax()])
            if done >= len(order) or ceilings[best] >= ceilings[order[done]]:
                break
        return best

    def _within(
        self, pool: Array, region: Region, tested: Array, finished: Array, count: int
    ) -> Iterator[Pick]:
        """Pick rows by local moves from an even spread and from the tested rows."""
        rng, gap = self._rng, region.gap(count + len(self._taken))
        starts = self._shortlist(np.unique(region.nearest(tested), axis=0), 2 * CENTRES)
        if len(starts):
            pool = np.vstack([pool, starts, region.near(starts, SPREAD // 4, STEPS[0], rng)])
        repeats = self._rivals[region.holds(self._rivals)]

        def fresh(x: Array) -> Array:
            x = np.unique(x[region.apart(x, finished, region.gap(len(finished) + count))], axis=0)
            return x[region.apart(x, self._taken, gap)]

        def scored(x: Array) -> Array:
            return self._scores(self._paths(x)) if len(x) else np.empty(0)

        pool = np.vstack([fresh(pool), repeats])
        seen, visited = self._paths(pool), [pool]
        for _ in range(min(count, MOST_REFINED)):
            if not len(left := np.flatnonzero(region.apart(pool, self._taken, gap))):
                return
            left = left[_highest(self._scores(seen, ROUGH)[left], RENEWED)]
            x, scores = pool[left], self._scores(seen.rows(left))
            for step in STEPS:
                leaders = _highest(scores, CENTRES)
                visited.append(tried := fresh(region.near(x[leaders], TRIED_IN_A_ROUND, step, rng)))
                x, scores = (
                    np.vstack([x[leaders], tried]),
                    np.append(scores[leaders], scored(tried)),
                )
            row, score = x[scores.argmax()], scores.max()
            if self._best is not None and len(simpler := fresh(region.without_traces(row))):
                simpler = simpler[np.argsort(-np.count_nonzero(simpler, axis=1), kind="stable")]
                scores = scored(simpler)
                if len(as_good := np.flatnonzero(scores > score - SLIGHT_LOSS)):
                    row, score = simpler[as_good[-1]], scores[as_good[-1]]
            yield self._take(row, self._paths(row[None]), score)
        if count > MOST_REFINED:
            pool = np.unique(np.vstack(visited), axis=0)
            pool = self._shortlist(pool[region.apart(pool, self._taken, gap)], BLOCK)
            yield from self.among(
                pool, count - MOST_REFINED, lambda x: region.apart(x, self._taken[-1:], gap)
            )

    def _hopes(self, run: Array) -> Array:
        """How near each row comes to the best of them all, in its better draws."""
        values = np.hstack([seen.peek(ROUGH) for seen in self._blocks(run)])
        return np.quantile(values - values.max(axis=1, keepdims=True), HOPEFUL, axis=0)

    def _take(self, row: Array, seen: PathsAt, score: float) -> Pick:
        gain = np.nan if self._best is None else float(np.exp(score))
        if gain < self._softness:  # only the tail that ranks near misses
            gain = 0.0
        values = seen.pin()
        self._best = values if self._best is None else np.maximum(self._best, values)
        self._taken = np.vstack([self._taken, row])
        return Pick(row, gain)

    def _scores(self, seen: PathsAt, every: int = 1) -> Array:
        """Each row's log expected improvement or, with nothing to beat, its expected value.

        A fat tail below zero ranks rows by their near misses, where no draw improves.
        """
        values = seen.peek(every)
        if self._best is None:
            return values.mean(axis=0)
        lead = np.clip((values - self._best[::every]) / self._softness, -1e100, 1e100)
        smoothed = np.maximum(lead, 0) + 0.1 / (1 + lead * lead)
        return np.log(smoothed.mean(axis=0)) + np.log(self._softness)

    def _shortlist(self, pool: Array, most: int) -> Array:
        if len(pool) <= most:
            return pool
        scores = [self._scores(seen, ROUGH) for seen in self._blocks(pool)]
        return pool[_highest(np.concatenate(scores), most)]

    def _blocks(self, x: Array) -> Iterator[PathsAt]:
        return (self._paths(x[at : at + BLOCK]) for at in range(0, len(x), BLOCK))


def _highest(scores: Array, count: int) -> Indices:
    return np.argsort(-scores, kind="stable")[:count]
