"""A batch by log noisy expected improvement (Ament et al. 2023), chosen one run at a time.

In each draw, the value to beat is the best of the response itself at the conditions that are run,
pending or already in the batch. So a lucky reading sets no record, and a run that would only repeat
another of the batch gains nothing.

Where the target has no bound, a few wild draws could outweigh all the rest. So a row's draws count
only as far above their median as the lowest lies below it, which a normal forecast hardly passes.
"""

from collections.abc import Callable, Iterator
from math import inf
from typing import Literal, NamedTuple

import numpy as np

from gpengine.decisions.paths import ROUGH, Paths, Seen, rows_of
from gpengine.decisions.region import Region
from gpengine.likelihoods.base import Observed
from gpengine.numerics import Array, Indices

DRAWS = 512
SPREAD = 1_024
BLOCK = 2_048
RENEWED = 64
MOST_RENEWED = 1_024
MOST_RIVALS = 128
STEPS = (0.2, 0.07, 0.02)  # as shares of a range, for each round of the local search
TRIED_IN_A_ROUND = 96
CENTRES = 4
WIDEST_GAP = 0.02
SLIGHT_LOSS = 0.05  # of log gain, for a recipe with fewer ingredients
SOFTNESS = 1e-6  # of the target's spread

Goal = Literal["maximize", "minimize"] | float


class Choice(NamedTuple):
    x: Array
    gain: float
    """The expected improvement that it adds to the batch, in the target's units."""


class Improver:
    """`run` holds the conditions whose response is to be beaten."""

    def __init__(
        self, paths: Paths, goal: Goal, observed: Observed, run: Array, pending: Array
    ) -> None:
        spread = max(float(observed.values.std()) or float(np.abs(observed.values).max()), 1e-100)
        self._paths, self._goal, self._softness = paths, goal, SOFTNESS * spread
        self._is_unbounded = (goal, observed.high) == ("maximize", inf) or (goal, observed.low) == (
            "minimize",
            -inf,
        )
        self._taken, self._best = pending, None
        if len(run) > MOST_RIVALS:
            hopes = [np.quantile(self._peek(seen), 0.98, axis=0) for seen in self._blocks(run)]
            run = run[_highest(np.concatenate(hopes), MOST_RIVALS)]
        if len(rivals := np.vstack([run, pending])):
            self._best = self._utility(paths.pin(paths.see(rivals))).max(axis=1, keepdims=True)

    def among(self, pool: Array, count: int) -> Iterator[Choice]:
        """`pool` has distinct rows, and none that is pending."""
        whole = self._paths.see(pool) if len(pool) <= BLOCK else None

        def see(rows: Indices) -> Seen:
            return [rows_of(at, rows) for at in whole] if whole else self._paths.see(pool[rows])

        ceilings, left = None, np.arange(len(pool))
        for _ in range(count):
            if ceilings is None:
                blocks = [whole] if whole else self._blocks(pool)
                ceilings = np.concatenate([self._scores(seen, ROUGH) for seen in blocks])
            best, had_rival = self._leader(left, ceilings, see), self._best is not None
            yield self._take(pool[best], see(np.array([best])), ceilings[best])
            left, ceilings = left[left != best], ceilings if had_rival else None

    def _leader(self, left: Indices, ceilings: Array, see: Callable[[Indices], Seen]) -> int:
        """A row's gain only falls as the batch grows, so its last score is a ceiling.

        Scores are renewed in place, from the top, until none that is old could win (Minoux 1978).
        """
        order = left[np.argsort(-ceilings[left], kind="stable")]
        for done in range(RENEWED, MOST_RENEWED + 1, RENEWED):
            rows = order[done - RENEWED : done]
            ceilings[rows] = self._scores(see(rows))
            best = int(order[ceilings[order[:done]].argmax()])
            if done >= len(order) or ceilings[best] >= ceilings[order[done]]:
                break
        return best

    def within(
        self, region: Region, tested: Array, count: int, rng: np.random.Generator
    ) -> Iterator[Choice]:
        """From the best of an even spread and of the tested conditions, by local moves."""
        starts = self._shortlist(np.unique(region.nearest(tested), axis=0), 2 * CENTRES)
        around = region.near(starts, SPREAD // 4, STEPS[0], rng)
        pool = np.unique(np.vstack([region.spread(SPREAD, rng), starts, around]), axis=0)
        seen, gap = self._paths.see(pool), min(WIDEST_GAP, 0.25 / (count + len(self._taken)))

        def scored(x: Array, seen: Seen) -> Array:
            return np.where(region.apart(x, self._taken, gap), self._scores(seen), -np.inf)

        for _ in range(count):
            x, scores = pool, scored(pool, seen)
            for step in STEPS:
                leaders = _highest(scores, CENTRES)
                tried = region.near(x[leaders], TRIED_IN_A_ROUND, step, rng)
                x = np.vstack([x[leaders], tried])
                scores = np.append(scores[leaders], scored(tried, self._paths.see(tried)))
            row, score = x[scores.argmax()], scores.max()
            if score == -np.inf:
                return
            if self._best is not None and len(simpler := region.without_traces(row)):
                scores = scored(simpler, self._paths.see(simpler))
                if len(as_good := np.flatnonzero(scores > score - SLIGHT_LOSS)):
                    row, score = simpler[as_good[-1]], scores[as_good[-1]]
            yield self._take(row, self._paths.see(row[None]), score)

    def _take(self, row: Array, seen: Seen, score: float) -> Choice:
        gain = np.nan if self._best is None else float(np.exp(score))
        if gain < self._softness:  # only the tail that ranks near misses
            gain = 0.0
        values = self._utility(self._paths.pin(seen))
        self._best = values if self._best is None else np.maximum(self._best, values)
        self._taken = np.vstack([self._taken, row])
        return Choice(row, gain)

    def _scores(self, seen: Seen, every: int = 1) -> Array:
        """With nothing to beat, the expected value. Otherwise the log of the expected improvement.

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

    def _blocks(self, x: Array) -> Iterator[Seen]:
        return (self._paths.see(x[at : at + BLOCK]) for at in range(0, len(x), BLOCK))

    def _peek(self, seen: Seen, every: int = 1) -> Array:
        values = self._utility(self._paths.peek(seen, every))
        if not self._is_unbounded:
            return values
        return np.minimum(values, 2 * np.median(values, axis=0) - values.min(axis=0))

    def _utility(self, response: Array) -> Array:
        if isinstance(self._goal, str):
            return response if self._goal == "maximize" else -response
        return -np.abs(response - self._goal)


def _highest(scores: Array, count: int) -> Indices:
    return np.argsort(-scores, kind="stable")[:count]
