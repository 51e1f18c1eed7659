"""Forces a model's response to go one way along a column, by sorting it on fixed knots.

Sorting a curve never takes it further from a monotone truth (Chernozhukov and others, 2009). The
knots belong to the model, so no answer depends on the other rows that were asked about.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from gpengine.inference.replicates import Replicates
from gpengine.likelihoods.marginals import Marginals
from gpengine.numerics import Array, Indices
from gpengine.predictive.member import Member
from gpengine.records import Conditions, Observations
from gpengine.transforms.inputs import evening_offset

STEPS = 36
BEYOND = np.array(
    [0.05, 0.15, 0.4, 1, 3, 10, 50, 1e3, 1e6]
)  # in ranges, so that a trend carries on
MOST_VALUES = 4_000_000  # drawn at once


@dataclass(frozen=True)
class Monotone:
    column: int
    direction: int
    knots: Array
    tested: slice
    seen: Observations

    @classmethod
    def over(cls, x: Array, column: int, direction: int, seen: Observations) -> "Monotone":
        low, high, offset = x[:, column].min(), x[:, column].max(), evening_offset(x[:, column])
        shares = offset * np.expm1(np.linspace(0, 1, STEPS + 1) * np.log1p(1 / offset))
        below = low - (high - low) * BEYOND[::-1]
        if low > 0 and below[0] < 0:  # it may be under a log
            below = low / (1 + BEYOND[::-1]) ** 3
        knots = np.concatenate([below, low + (high - low) * shares, high + (high - low) * BEYOND])
        return cls(column, direction, knots, slice(len(below), len(below) + STEPS + 1), seen)

    def marginals(self, free: Callable[[Conditions], Marginals], at: Conditions) -> Marginals:
        return _Sorted(self, free(self.along(at)), at)

    def draw(
        self,
        member: Member,
        at: Conditions,
        count: int,
        rng: np.random.Generator,
        include_noise: bool,
        prior: bool,
    ) -> Array:
        keys = np.delete(at.x, self.column, axis=1), *(() if at.times is None else [at.times])
        lines = Replicates.find(
            np.nan_to_num(np.column_stack([*keys, np.zeros(len(at))]), nan=np.inf)
        )
        asked = self.along(at.rows(np.unique(lines.of_row, return_index=True)[1]))
        size, each = len(asked), []
        asked = Conditions.stacked([asked, at]) if include_noise else asked
        for some in np.array_split(np.arange(count), count * len(asked) // MOST_VALUES + 1):
            seed = rng.integers(2**63)
            free = member.draw(asked, len(some), np.random.default_rng(seed), False, prior)
            curves = self.sorted(free[:, :size].T.reshape(len(lines), len(self.knots), -1))
            values = self.at(curves, at.x[:, self.column], lines.of_row).T
            if include_noise:  # the same seed gives the same responses, so the rest is their noise
                noisy = member.draw(asked, len(some), np.random.default_rng(seed), True, prior)
                values = _on_grid(values + (noisy - free)[:, size:], at.trials)
            each.append(np.clip(values, self.seen.low, self.seen.high))
        return np.vstack(each)

    def along(self, at: Conditions) -> Conditions:
        """Each row at every knot."""
        rows = at.rows(np.arange(len(at)).repeat(len(self.knots)))
        rows.x[:, self.column] = np.tile(self.knots, len(at))
        return rows

    def sorted(self, values: Array, sign: int = 1) -> Array:
        """Values along the knots on axis 1, in order. Those beyond the data move no others."""
        rising, (start, stop) = (
            sign * self.direction * values,
            (self.tested.start, self.tested.stop),
        )
        rising[:, self.tested] = np.sort(rising[:, self.tested], axis=1)
        rising[:, stop - 1 :] = np.maximum.accumulate(rising[:, stop - 1 :], axis=1)
        rising[:, start::-1] = np.minimum.accumulate(rising[:, start::-1], axis=1)
        return sign * self.direction * rising

    def at(self, values: Array, places: Array, lines: Indices) -> Array:
        """Values along the knots, interpolated at a place on each of some lines."""
        steps = np.interp(places, self.knots, np.arange(len(self.knots)))
        first = np.minimum(steps.astype(np.intp), len(self.knots) - 2)
        left, right = values[lines, first], values[lines, first + 1]
        return left + (steps - first)[:, None] * (right - left)


class _Sorted(Marginals):
    """Each row's distribution, from the free model's figures at all the knots."""

    def __init__(self, monotone: Monotone, free: Marginals, at: Conditions) -> None:
        self._monotone, self._free, self._at = monotone, free, at
        self.grid = None if free.grid is None else free.grid[:: len(monotone.knots)]

    def moments(self) -> tuple[Array, Array]:
        mean, variance = (self._by_row(each[:, None]) for each in self._free.moments())
        ordered = self._monotone.sorted(mean)
        nearest = np.abs(ordered - mean.transpose(0, 2, 1)).argmin(axis=2)[..., None]
        variance = np.take_along_axis(variance, nearest, axis=1)
        return self._here(ordered)[:, 0], self._here(variance)[:, 0]

    def quantiles(self, levels: Array) -> Array:
        found = self._here(self._monotone.sorted(self._by_row(self._free.quantiles(levels))))
        return _on_grid(found, self.grid)

    def cdf(self, y: Array) -> Array:
        return self._chance(self._free.cdf, y)

    def below(self, y: Array) -> Array:
        return self._chance(self._free.below, y)

    def _chance(self, probability: Callable[[Array], Array], y: Array) -> Array:
        each = self._by_row(probability(y.repeat(len(self._monotone.knots), axis=0)))
        z = self._here(self._monotone.sorted(ndtri(each).clip(-38, 9), sign=-1))
        return ndtr(z)

    def _by_row(self, values: Array) -> Array:
        return values.reshape(len(self._at), len(self._monotone.knots), -1)

    def _here(self, values: Array) -> Array:
        places = self._at.x[:, self._monotone.column]
        return self._monotone.at(values, places, np.arange(len(places)))


def _on_grid(values: Array, trials: Array | None) -> Array:
    return (
        values
        if trials is None
        else np.where(np.isnan(trials), values, np.rint(values * trials) / trials)
    )
