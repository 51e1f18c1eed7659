"""The conditions that a search may choose among."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import prod

import numpy as np
import scipy  # scipy.stats is slow to import, and loads on first use

from gpengine.decisions.level_ranges import LevelRanges
from gpengine.decisions.scales import WarpedRange
from gpengine.numerics import Array, Mask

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

    @property
    def is_listed(self) -> bool:
        """Whether `spread` gives all of it."""
        return not self.scales and prod(map(len, self.choices.values())) <= MOST_LISTED

    def spread(self, count: int, rng: np.random.Generator) -> Array:
        """Rows that cover the region: a Sobol sample, or all of it if it is small."""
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
        for k, shares in zip(self.scales, of_scales, strict=True):
            x[:, k] = self._scale(k, x).setting(np.clip(shares * (1 + 2 * MARGIN) - MARGIN, 0, 1))
        return x

    def near(self, centres: Array, count: int, step: float, rng: np.random.Generator) -> Array:
        """Random rows near the centres. Each moves few columns, since most large moves harm."""
        x = centres[np.arange(count) % len(centres)]
        chance = min(1.0, 3 / (len(self.scales) + len(self.choices)))
        for k in self.scales:
            scale = self._scale(k, x)
            moved = scale.position(x[:, k]) + step * rng.standard_normal(count)
            moves = rng.random(count) < chance
            x[:, k] = np.where(moves, scale.setting(np.clip(moved, 0, 1)), x[:, k])
        for columns, codes in self.choices.items():
            moves = rng.random(count) < chance / 3
            x[np.flatnonzero(moves)[:, None], columns] = rng.choice(codes, moves.sum())
        return self._in_range(x)

    def nearest(self, x: Array) -> Array:
        """The rows, moved into the region."""
        moved = np.tile(self.held, (len(x), 1))
        moved[:, list(self.scales)] = x[:, list(self.scales)]
        for columns, codes in self.choices.items():
            offered = set(map(tuple, codes.tolist()))
            is_offered = [[tuple(own) in offered] for own in x[:, columns].tolist()]
            moved[:, columns] = np.where(is_offered, x[:, columns], codes[0])
        return self._in_range(moved)

    def without_traces(self, row: Array) -> Array:
        """Copies of the row with its 1, 2, … smallest near-zero amounts set to zero."""
        scales = {k: self._scale(k, row) for k in self.scales}
        shares = {k: row[k] / own.high for k, own in scales.items() if own.low == 0 < own.high}
        traces = [k for k in sorted(shares, key=shares.__getitem__) if 0 < shares[k] < TRACE]
        x = np.tile(row, (len(traces), 1))
        x[:, traces] *= 1 - np.tri(len(traces))
        return x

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
