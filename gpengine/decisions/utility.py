"""How good a draw of the targets is: one number, whatever the objectives and limits.

For several objectives that is the hypervolume that it dominates. A hypervolume is the average,
over directions λ, of the largest minᵢ(yᵢ / λᵢ)ᵐ among the points (Golovin and Zhang, 2020). So with
some directions for each draw, improving a front is improving a best value, and needs no boxes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from math import inf
from typing import Literal, NamedTuple

import numpy as np
import scipy  # scipy.stats is slow to import, and loads on first use
from scipy.special import ndtri

from gpengine.numerics import Array, Indices
from gpengine.predictive.ensemble import Ensemble
from gpengine.predictive.member import Paths, PathsAt
from gpengine.records import Conditions, Observations

DRAWS = 512  # sample paths, which give a gain to within a few percent
ROUGH = 4  # a first look at a long list takes one path in this many
DIRECTIONS = 8  # for each path
MARGIN = 0.1  # of an objective's range: how far below the worst result a run is worth nothing
MOST_PROMISING = 256

Goal = Literal["maximize", "minimize"] | float


class Aim(NamedTuple):
    """What is wanted of one target: a goal, limits, or both."""

    ensemble: Ensemble
    observed: Observations
    goal: Goal | None
    low: float = -inf
    high: float = inf

    @property
    def spread(self) -> float:
        values = self.observed.values
        return max(float(values.std()) or float(np.abs(values).max()), 1e-100)

    @property
    def is_limited(self) -> bool:
        return (self.low, self.high) != (-inf, inf)

    def merit(self, responses: Array) -> Array:
        if isinstance(self.goal, str):
            return responses if self.goal == "maximize" else -responses
        return -np.abs(responses - (self.goal or 0.0))

    def tamed(self, merits: Array) -> Array:
        """Where the target has no bound, a few wild draws could outweigh all the rest.

        So a row's draws count only as far above their median as the lowest lies below it.
        """
        seen = self.observed
        bounds: dict[Goal | None, float] = {"maximize": seen.high, "minimize": -seen.low}
        if bounds.get(self.goal) != inf:
            return merits
        return np.minimum(merits, 2 * np.median(merits, axis=0) - merits.min(axis=0))

    def heights(self, merits: Array) -> Array:
        """How far each is above what is worth nothing, in the target's units."""
        seen = self.merit(self.observed.values)
        return np.maximum(merits - seen.min() + MARGIN * (np.ptp(seen) or self.spread), 0)

    def excess(self, responses: Array) -> Array:
        return np.maximum(np.maximum(self.low - responses, responses - self.high), 0) / self.spread


@dataclass(frozen=True)
class Utility:
    aims: Sequence[Aim]
    rng: np.random.Generator

    @cached_property
    def objectives(self) -> list[Aim]:
        return [aim for aim in self.aims if aim.goal is not None]

    @property
    def spread(self) -> float:
        """The usual size of its differences."""
        return self.objectives[0].spread if len(self.objectives) == 1 else 1.0

    def drawn(self) -> Paths:
        """Its sample paths. A draw that breaks a limit is worth less than any that doesn't."""
        each = [aim.ensemble.paths(DRAWS, ROUGH, self.rng) for aim in self.aims]
        directions = self._directions(DRAWS)

        def value(responses: Sequence[Array], every: int | None) -> Array:
            pairs = list(zip(self.aims, responses, strict=True))
            merits = [
                aim.tamed(aim.merit(own)) if every else aim.merit(own)
                for aim, own in pairs
                if aim.goal is not None
            ]
            limited = [aim.excess(own) for aim, own in pairs if aim.is_limited]
            if len(merits) == 1 and not limited:
                return merits[0]
            values = self._worth(merits, directions[:, :: every or 1])
            if limited:
                excess = reduce(np.add, limited)
                values = np.where(excess > 0, -MARGIN * self.spread * excess, values)
            return values.reshape(-1, values.shape[-1])

        return lambda x: _Valued([paths(x) for paths in each], value)

    def expected(self, chance: Callable[[Array], Array] | None) -> Paths:
        """The worth of the median responses, times the `chance` of meeting the limits."""
        directions = self._directions(DRAWS // DIRECTIONS).reshape(-1, 1, len(self.objectives))

        def at(x: Array) -> PathsAt:
            merits = [_likely_merit(aim, x)[None] for aim in self.objectives]
            if len(merits) == 1 and chance is None:
                return _Known(merits[0])
            worth = self._worth(merits, directions)[:, 0] + 1e-9 * self.spread
            return _Known(worth * (chance(x) if chance else 1))

        return at

    def promising(self, runs: Array) -> Array:
        """The runs that may be the best. Their medians cost far less than their draws."""
        if len(runs) <= MOST_PROMISING or len(self.aims) > 1 or self.aims[0].is_limited:
            return runs
        merits = self.aims[0].merit(self.aims[0].ensemble.typical(runs))
        return runs[np.sort(np.argsort(-merits)[:MOST_PROMISING])]

    def _directions(self, draws: int) -> Array:
        """By turn, draw and objective: unit vectors that are spread evenly over one orthant."""
        if (count := len(self.objectives)) == 1:
            return np.ones((1, 1, 1))
        even = scipy.stats.qmc.Sobol(count, seed=self.rng).random(DIRECTIONS * draws)
        normals = ndtri((1 + even.clip(1e-6, 1 - 1e-6)) / 2).reshape(draws, DIRECTIONS, count)
        return (normals / np.linalg.norm(normals, axis=2, keepdims=True)).transpose(1, 0, 2)

    def _worth(self, merits: Sequence[Array], directions: Array) -> Array:
        """By turn of the directions, draw and row."""
        heights = [aim.heights(own) for aim, own in zip(self.objectives, merits, strict=True)]
        if len(heights) == 1:
            return heights[0][None]
        tops = (aim.heights(aim.merit(aim.observed.values)).max() for aim in self.objectives)
        each = enumerate(zip(heights, tops, strict=True))
        reach = reduce(np.minimum, (own / (top * directions[..., [k]]) for k, (own, top) in each))
        return reduce(np.multiply, [reach] * len(heights))


def _likely_merit(aim: Aim, x: Array) -> Array:
    merits = aim.merit(aim.ensemble.typical(x))
    if isinstance(aim.goal, str):
        return merits
    return -np.sqrt(merits**2 + aim.ensemble.figures(Conditions(x), False, np.empty(0)).variance)


@dataclass(frozen=True)
class _Valued:
    each: Sequence[PathsAt]
    value: Callable[[Sequence[Array], int | None], Array]

    def rows(self, which: Indices) -> "_Valued":
        return _Valued([at.rows(which) for at in self.each], self.value)

    def peek(self, every: int) -> Array:
        return self.value([at.peek(every) for at in self.each], every)

    def pin(self) -> Array:
        return self.value([at.pin() for at in self.each], None)


@dataclass(frozen=True)
class _Known:
    values: Array

    def rows(self, which: Indices) -> "_Known":
        return _Known(self.values[:, which])

    def peek(self, every: int) -> Array:
        return self.values[::every]

    def pin(self) -> Array:
        return self.values
