"""The conditions that a search may choose among."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod

import numpy as np
import scipy  # scipy.stats is slow to import, and loads on first use

from gpengine.decisions import exact_repair
from gpengine.decisions.constraints import Constraints, Rule
from gpengine.decisions.level_ranges import LevelRanges
from gpengine.decisions.scales import WarpedRange
from gpengine.numerics import Array, Mask

SPREAD = 1_024  # evenly spread points, from which a free search starts
WIDEST_GAP = 0.02  # of a range: two runs that are closer in every column count as the same
FEW_REPAIRED, SOLVED, HOPELESS = 0.03, 96, 3  # a share of a sample; rows solved exactly; failures
MOST_LISTED = 4_096  # combinations of labels; more are sampled
MARGIN = 0.04  # of a range; the sample overshoots by this much, so that some points lie on an edge
TRACE = 0.02  # of a range that starts at 0


@dataclass(frozen=True)
class Region:
    """A search region, in which each column has a range, a choice of labels, or a held value."""

    held: Array
    """A whole row, of which only the held columns count."""
    scales: Mapping[int, WarpedRange]
    choices: Mapping[tuple[int, ...], Array]
    """A row of codes for each choice. Nested groups are chosen together, and other labels alone."""
    own_ranges: Mapping[int, Sequence[LevelRanges]] = field(default_factory=dict)
    """For some of the `scales`, the narrower ones that the levels of factors keep to."""
    constraints: Constraints = Constraints()  # noqa: RUF009
    described: Callable[[Array], Array] = np.asarray
    """Fills in the columns that follow from a factor."""

    @property
    def is_listed(self) -> bool:
        """Whether `spread` gives all of it."""
        return not self.scales and prod(map(len, self.choices.values())) <= MOST_LISTED

    def spread(self, count: int, rng: np.random.Generator) -> Array:
        """Distinct rows that cover the region: a Sobol sample, or all of it if it is small."""
        x = self._sample(count, rng)
        found = [self._feasible(x)]
        if len(found[0]) < FEW_REPAIRED * len(x) and self.constraints.sums and self.scales:
            rows = zip(x[:SOLVED], *self._ends(x[:SOLVED]), strict=True)
            for done, own in enumerate(rows):
                if (row := exact_repair.nearest(self.constraints, *own)) is not None:
                    found.append(self._feasible(row[None]))
                elif done >= HOPELESS and len(found) == 1:
                    break
        return np.unique(np.vstack(found), axis=0)

    def conflict(self, rng: np.random.Generator) -> Sequence[Rule]:
        """For a region with no row, some rules that can't be met together, and are all needed."""
        rules = self.constraints
        for rule in self.constraints.rules:
            if not len(replace(self, constraints=rules.without(rule)).spread(SPREAD // 4, rng)):
                rules = rules.without(rule)
        return rules.rules

    def holding(self, row: Array, columns: Sequence[int]) -> "Region":
        """The part of it that has this row's values in some columns."""
        held, choices = self.held.copy(), {}
        held[columns] = row[columns]
        for own, codes in self.choices.items():
            choices[own] = codes[((codes == row[list(own)]) | ~np.isin(own, columns)).all(axis=1)]
        scales = {k: scale for k, scale in self.scales.items() if k not in columns}
        return replace(self, held=held, scales=scales, choices=choices)

    def _sample(self, count: int, rng: np.random.Generator) -> Array:
        if self.is_listed:
            picks = np.array(list(product(*map(range, map(len, self.choices.values())))), np.intp)
            x = np.tile(self.held, (len(picks), 1))
            for (columns, codes), own in zip(self.choices.items(), picks.T, strict=True):
                x[:, columns] = codes[own]
            return x
        x = np.tile(self.held, (count, 1))
        even = scipy.stats.qmc.Sobol(len(self.scales) + len(self.choices), seed=rng).random(count).T
        of_scales, of_choices = np.split(even, [len(self.scales)])
        for (columns, codes), shares in zip(self.choices.items(), of_choices, strict=True):
            x[:, columns] = codes[(shares * len(codes)).astype(np.intp)]
        # Even shares of a sum would all be middling blends, so some rows get lopsided ones.
        summed = {k for each in self.constraints.sums for k in each.columns}
        powers = 2 ** rng.integers(3, size=count if summed else 0)
        for k, shares in zip(self.scales, of_scales, strict=True):
            edge = max(MARGIN, self._least_step(k) / 2)  # so that an end is as likely as any step
            positions = np.clip(shares * (1 + 2 * edge) - edge, 0, 1)
            x[:, k] = self._scale(k, x).setting(positions**powers if k in summed else positions)
        return x

    def near(self, centres: Array, count: int, step: float, rng: np.random.Generator) -> Array:
        """Random rows near the centres. Each moves few columns, since most large moves harm."""
        x = centres[np.arange(count) % len(centres)]
        chance = min(1.0, 3 / (len(self.scales) + len(self.choices)))
        for k in self.scales:
            scale = self._scale(k, x)
            size = max(step, self._least_step(k))
            moves = size * rng.standard_normal(count) * (rng.random(count) < chance)
            x[:, k] = scale.setting(np.clip(scale.position(x[:, k]) + moves, 0, 1))
        for columns, codes in self.choices.items():
            rows = np.flatnonzero(rng.random(count) < chance / 3)
            x[rows[:, None], columns] = rng.choice(codes, len(rows))
        return self._feasible(self._in_range(x))

    def nearest(self, x: Array) -> Array:
        """The rows, moved into the region and given its digits."""
        moved = self._moved(x)
        for k in self.scales:
            scale = self._scale(k, moved)
            moved[:, k] = scale.setting(scale.position(moved[:, k]))
        return self._feasible(moved)

    def holds(self, x: Array) -> Mask:
        return (self.described(self._moved(x)) == x).all(axis=1) & self.constraints.met(x)

    def _moved(self, x: Array) -> Array:
        moved = np.tile(self.held, (len(x), 1))
        moved[:, list(self.scales)] = x[:, list(self.scales)]
        for columns, codes in self.choices.items():
            offered = set(map(tuple, codes.tolist()))
            is_offered = np.array([tuple(own) in offered for own in x[:, columns].tolist()], bool)
            moved[:, columns] = np.where(is_offered[:, None], x[:, columns], codes[0])
        return self._in_range(moved)

    def without_traces(self, row: Array) -> Array:
        """Copies of the row with its 1, 2, … smallest near-zero amounts set to zero."""
        scales = {k: self._scale(k, row) for k in self.scales}
        shares = {k: row[k] / own.high for k, own in scales.items() if own.low == 0 < own.high}
        traces = [k for k in sorted(shares, key=shares.__getitem__) if 0 < shares[k] < TRACE]
        x = np.tile(row, (len(traces), 1))
        x[:, traces] *= 1 - np.tri(len(traces))
        return self._feasible(x)

    def positions(self, x: Array) -> Array:
        """From 0 to 1, with a column for each range."""
        return (
            np.array([self._scale(k, x).position(x[:, k]) for k in self.scales])
            .reshape(-1, len(x))
            .T
        )

    def gap(self, runs: int) -> float:
        """How far apart so many runs can be asked to lie."""
        return min(WIDEST_GAP, 0.25 / max(runs, 1) ** (1 / max(len(self.scales), 1)))

    def without_near_copies(self, x: Array, runs: Array, count: int) -> Array:
        """The rows that are no near copy of a run, with the runs themselves, to repeat."""
        apart = x[self.apart(x, runs, self.gap(len(runs) + count))]
        return np.unique(np.vstack([apart, runs[self.holds(runs)]]), axis=0)

    def apart(self, x: Array, others: Array, gap: float) -> Mask:
        """Whether each row differs from all the others: in a label, or by `gap` of some range."""
        close = np.ones((len(x), len(others)), np.bool_)
        for k in range(x.shape[1]):
            if k in self.scales:
                scale = self._scale(k, x[:, None])
                close &= np.abs(scale.position(x[:, k, None]) - scale.position(others[:, k])) < gap
            else:
                close &= x[:, k, None] == others[:, k]
        return close.sum(axis=1) == 0

    def _least_step(self, k: int) -> float:
        """As a share of the range, so that a move can reach the next allowed value."""
        if (own := self.constraints.steps.get(k)) is None:
            return 0.0
        width = float(self.scales[k].high - self.scales[k].low)
        return min(own.size / width if own.listed is None else 1 / len(own.listed), 1.0)

    def _feasible(self, x: Array) -> Array:
        x = self.described(x)
        return self.constraints.repaired(x, *self._ends(x)) if self.constraints.rules else x

    def _ends(self, x: Array) -> tuple[Array, Array]:
        low, high = x.copy(), x.copy()
        for k in self.scales:
            scale = self._scale(k, x)
            low[:, k], high[:, k] = scale.low, scale.high
        return low, high

    def _scale(self, k: int, x: Array) -> WarpedRange:
        """The range of column `k` at each row's labels. A row is the last axis of `x`."""
        scale = self.scales[k]
        for ranges in self.own_ranges.get(k, ()):
            scale = scale.within(ranges.at(x[..., ranges.factor]))
        return scale

    def _in_range(self, x: Array) -> Array:
        for k in self.scales:
            scale = self._scale(k, x)
            x[:, k] = np.clip(x[:, k], scale.low, scale.high)
        return x
