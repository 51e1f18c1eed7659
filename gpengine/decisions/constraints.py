"""What a run's conditions must meet, and how to move a row until it does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import floor, inf, log10

import numpy as np

from gpengine.numerics import Array, Indices, Mask

SLACK = 1e-9  # of a figure's size, for rounding
PASSES = 12  # over the sums, since mending one may upset another


@dataclass(frozen=True)
class Steps:
    """A column's allowed values: `origin` plus multiples of `size`, or else those listed."""

    name: str
    column: int
    size: float = 0.0
    origin: float = 0.0
    listed: Array | None = None

    def snapped(self, values: Array, way: Array | float = 0.0) -> Array:
        """The nearest allowed values or, where `way` is 1 or −1, the next on that side."""
        if self.listed is None:
            places = (values - self.origin) / self.size
        else:
            places = np.interp(values, self.listed, np.arange(len(self.listed)))
        places = np.where(way, way * np.ceil(way * places - SLACK), np.rint(places))
        if self.listed is not None:
            return self.listed[places.astype(np.intp)]
        return tidy(self.origin + self.size * places)

    def inside(self, values: Array, low: Array, high: Array, way: Array | float = 0.0) -> Array:
        return np.clip(self.snapped(values, way), self.snapped(low, 1.0), self.snapped(high, -1.0))

    def met(self, x: Array) -> Mask:
        values = x[:, self.column]
        return np.abs(self.snapped(values) - values) <= SLACK * (np.abs(values) + self.size)


@dataclass(frozen=True)
class Sum:
    """A weighted sum of some columns, which must lie from `low` to `high`."""

    name: str
    columns: Indices
    weights: Array
    low: float = -inf
    high: float = inf

    def gaps(self, x: Array) -> Array:
        """What each row's sum lacks."""
        terms = x[:, self.columns] * self.weights
        gaps = np.clip(terms.sum(axis=1), self.low, self.high) - terms.sum(axis=1)
        return np.where(np.abs(gaps) <= SLACK * np.abs(terms).sum(axis=1), 0, gaps)

    def met(self, x: Array) -> Mask:
        return self.gaps(x) == 0

    def approach(self, x: Array, low: Array, high: Array, in_proportion: bool) -> None:
        """Share out each gap by the columns' room or, to keep zeros, by their amounts too."""
        gaps, own = self.gaps(x)[:, None], x[:, self.columns]
        rooms = np.where(gaps * self.weights > 0, high[:, self.columns], low[:, self.columns]) - own
        moves = np.minimum(rooms, own - low[:, self.columns]) if in_proportion else rooms
        reach = (moves * self.weights).sum(axis=1, keepdims=True)
        share = np.divide(gaps, reach, out=np.zeros_like(gaps), where=reach != 0)
        x[:, self.columns] = np.clip(
            own + share * moves, low[:, self.columns], high[:, self.columns]
        )


@dataclass(frozen=True)
class AtMost:
    """How many of some columns may be other than 0."""

    name: str
    columns: Indices
    count: int

    def met(self, x: Array) -> Mask:
        return np.count_nonzero(x[:, self.columns], axis=1) <= self.count

    def drop_smallest(self, x: Array, low: Array, high: Array) -> None:
        """Set the smallest amounts to 0, and their bounds too, so that they stay there."""
        least, most = low[:, self.columns], high[:, self.columns]
        may_go = (least <= 0) & (most >= 0)
        sizes = np.abs(x[:, self.columns]) / np.maximum(np.maximum(most, -least), 1e-300)
        ranks = np.argsort(np.argsort(-np.where(may_go, sizes, inf), axis=1), axis=1)
        for each in (x, low, high):
            each[:, self.columns] *= ~(may_go & (ranks >= self.count))


@dataclass(frozen=True)
class Exclusion:
    """A combination never to run: some labels' codes, and some columns' ranges."""

    name: str
    codes: Mapping[int, Array]
    ranges: Mapping[int, tuple[float, float]]

    def met(self, x: Array) -> Mask:
        each = [np.isin(x[:, k], own) for k, own in self.codes.items()]
        for k, (low, high) in self.ranges.items():
            slack = SLACK * np.abs(x[:, k])
            each.append((x[:, k] + slack >= low) & (x[:, k] - slack <= high))
        return ~np.all(each, axis=0)


Rule = Steps | Sum | AtMost | Exclusion


@dataclass(frozen=True)
class Constraints:
    rules: Sequence[Rule] = ()

    @property
    def steps(self) -> dict[int, Steps]:
        return {rule.column: rule for rule in self.rules if isinstance(rule, Steps)}

    @property
    def sums(self) -> list[Sum]:
        return [rule for rule in self.rules if isinstance(rule, Sum)]

    @property
    def at_most(self) -> list[AtMost]:
        return [rule for rule in self.rules if isinstance(rule, AtMost)]

    def without(self, rule: Rule) -> "Constraints":
        return replace(self, rules=[each for each in self.rules if each is not rule])

    def met(self, x: Array) -> Mask:
        return np.all([np.ones(len(x), np.bool_), *(rule.met(x) for rule in self.rules)], axis=0)

    def repaired(self, x: Array, low: Array, high: Array) -> Array:
        """The rows that a small move within their bounds can make meet the rules."""
        x, least, most = x.copy(), low.copy(), high.copy()
        for limit in self.at_most:
            limit.drop_smallest(x, least, most)
        for done in range(PASSES if len(self.sums) > 1 else 3):
            for each in self.sums:
                each.approach(x, least, most, in_proportion=done < 2)
        grids = self._roundings(low, high) | self.steps
        for k, steps in grids.items():
            moved = steps.inside(x[:, k], least[:, k], most[:, k])
            x[:, k] = np.where(least[:, k] < most[:, k], moved, x[:, k])
        for own, keeps_zeros in ((grids, True), (grids, False), (self.steps, False)):
            for each in self.sums:
                _close(each, x, least, most, own, keeps_zeros)
        return x[self.met(x) & ((x >= low) & (x <= high)).all(axis=1)] + 0.0

    def _roundings(self, low: Array, high: Array) -> dict[int, Steps]:
        """Steps of about a thousandth of the range, so that the parts of sums read well."""
        widths = (high - low).max(axis=0, initial=0)
        return {
            k: Steps("", k, 10.0 ** (floor(log10(0.99 * widths[k])) - 2))
            for each in self.sums
            for k in each.columns.tolist()
            if widths[k]
        }


def _close(
    total: Sum, x: Array, low: Array, high: Array, grids: Mapping[int, Steps], keeps_zeros: bool
) -> None:
    """Give what rounding left of a sum's gap to one column after another."""
    for k, weight in zip(total.columns.tolist(), total.weights, strict=True):
        moves = total.gaps(x) / weight
        rows = np.flatnonzero(
            (moves != 0) & (low[:, k] < high[:, k]) & ((x[:, k] != 0) >= keeps_zeros)
        )
        wanted, ends = x[rows, k] + moves[rows], (low[rows, k], high[rows, k])
        way = np.sign(moves[rows]) * (total.low < total.high)  # past a limit, and not just near it
        x[rows, k] = grids[k].inside(wanted, *ends, way) if k in grids else tidy(wanted).clip(*ends)


def tidy(values: Array) -> Array:
    """Without the stray last digits of binary arithmetic, as in 0.30000000000000004."""
    powers = 11 - np.floor(np.log10(np.maximum(np.abs(values), 1e-11)))
    up, down = 10.0 ** np.maximum(powers, 0), 10.0 ** np.maximum(-powers, 0)
    return (
        np.rint(values * up / down)
        * down
        / up
        * (np.abs(values) > 1e-14 * np.abs(values).max(initial=0))
    )
