"""A batch by log noisy expected improvement (Ament et al. 2023), chosen one run at a time.

In each draw, the value to beat is the best of the response itself at the conditions that are run,
pending or already in the batch. So a lucky reading sets no record, and a run that would only repeat
another of the batch gains nothing.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from gpengine.decisions.paths import Paths, Seen
from gpengine.decisions.region import Region
from gpengine.numerics import Array, Indices

DRAWS = 512
SPREAD = 1_024
BLOCK = 1_024
RENEWED = 128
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
    """`spread` is the target's, and `run` the conditions whose response is to be beaten."""

    def __init__(self, paths: Paths, goal: Goal, spread: float, run: Array, pending: Array) -> None:
        self._paths, self._goal, self._softness = paths, goal, SOFTNESS * spread
        self._taken, self._best = pending, None
        if len(run) > MOST_RIVALS:
            hopes = [np.quantile(self._peek(seen), 0.98, axis=0) for seen in self._blocks(run)]
            run = run[_highest(np.concatenate(hopes), MOST_RIVALS)]
        if len(rivals := np.vstack([run, pending])):
            self._best = self._utility(paths.pin(rivals)).max(axis=1, keepdims=True)

    def among(self, pool: Array, count: int) -> Iterator[Choice]:
        """`pool` has distinct rows, and none that is pending."""
        ceilings = np.full(len(pool), np.inf)
        for _ in range(count):
            best = self._leader(pool, ceilings)
            had_rival = self._best is not None
            yield self._take(pool[best], ceilings[best])
            pool, ceilings = np.delete(pool, best, axis=0), np.delete(ceilings, best)
            if not had_rival:
                ceilings[:] = np.inf

    def _leader(self, pool: Array, ceilings: Array) -> int:
        """A row's gain only falls as the batch grows, so its last score is a ceiling.

        Scores are renewed in place, from the top, until none that is old could win (Minoux 1978).
        """
        order = np.argsort(-ceilings, kind="stable")
        is_first = np.isinf(ceilings[order[0]])
        size, most = (BLOCK, len(pool)) if is_first else (RENEWED, MOST_RENEWED)
        for done in range(size, most + size, size):
            rows = order[done - size : done]
            ceilings[rows] = self._scores(self._paths.see(pool[rows]))
            best = int(order[ceilings[order[:done]].argmax()])
            if done >= len(pool) or ceilings[best] >= ceilings[order[done]]:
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
            yield self._take(row, score)

    def _take(self, row: Array, score: float) -> Choice:
        gain = np.nan if self._best is None else float(np.exp(score))
        if gain < self._softness:  # only the tail that ranks near misses
            gain = 0.0
        values = self._utility(self._paths.pin(row[None]))
        self._best = values if self._best is None else np.maximum(self._best, values)
        self._taken = np.vstack([self._taken, row])
        return Choice(row, gain)

    def _scores(self, seen: Seen) -> Array:
        """With nothing to beat, the expected value. Otherwise the log of the expected improvement.

        A fat tail below zero ranks rows by their near misses, where no draw improves.
        """
        values = self._peek(seen)
        if self._best is None:
            return values.mean(axis=0)
        lead = np.clip((values - self._best) / self._softness, -1e100, 1e100)
        smoothed = np.maximum(lead, 0) + 0.1 / (1 + lead * lead)
        return np.log(smoothed.mean(axis=0)) + np.log(self._softness)

    def _shortlist(self, pool: Array, most: int) -> Array:
        if len(pool) <= most:
            return pool
        return pool[_highest(np.concatenate(list(map(self._scores, self._blocks(pool)))), most)]

    def _blocks(self, x: Array) -> Iterator[Seen]:
        return (self._paths.see(x[at : at + BLOCK]) for at in range(0, len(x), BLOCK))

    def _peek(self, seen: Seen) -> Array:
        return self._utility(self._paths.peek(seen))

    def _utility(self, response: Array) -> Array:
        if isinstance(self._goal, str):
            return response if self._goal == "maximize" else -response
        return -np.abs(response - self._goal)


def _highest(scores: Array, count: int) -> Indices:
    return np.argsort(-scores, kind="stable")[:count]
