"""The conditions that a search may choose among."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np
from scipy.stats import qmc

from gpengine.decisions.scales import Scale
from gpengine.numerics import Array, Mask

MOST_LISTED = 4_096  # combinations of labels; more are sampled
MARGIN = 0.04  # of a range; the sample overshoots by this much, so that some points lie on an edge
TRACE = 0.02  # of a range that starts at 0


@dataclass(frozen=True)
class Region:
    """Some columns have a range, some have a choice of label codes, and the rest are held."""

    held: Array
    """A whole row, of which only the held columns count."""
    scales: Mapping[int, Scale]
    choices: Mapping[int, Array]

    @property
    def is_listed(self) -> bool:
        """Whether `spread` gives all of it."""
        return not self.scales and prod(map(len, self.choices.values())) <= MOST_LISTED

    def spread(self, count: int, rng: np.random.Generator) -> Array:
        if self.is_listed:
            combinations = np.array(list(product(*self.choices.values())))
            x = np.tile(self.held, (len(combinations), 1))
            x[:, list(self.choices)] = combinations
            return x
        x = np.tile(self.held, (count, 1))
        sequence = qmc.Sobol(len(self.scales) + len(self.choices), seed=rng)
        even = iter(sequence.random(count).T)
        for k, scale in self.scales.items():
            x[:, k] = scale.setting(np.clip(next(even) * (1 + 2 * MARGIN) - MARGIN, 0, 1))
        for k, codes in self.choices.items():
            x[:, k] = codes[(next(even) * len(codes)).astype(np.intp)]
        return x

    def near(self, centres: Array, count: int, step: float, rng: np.random.Generator) -> Array:
        """Each moves a few of one centre's columns, since in many dimensions most moves harm."""
        x = centres[np.arange(count) % len(centres)]
        chance = min(1.0, 3 / (len(self.scales) + len(self.choices)))
        for k, scale in self.scales.items():
            moved = scale.position(x[:, k]) + step * rng.standard_normal(count)
            moves = rng.random(count) < chance
            x[moves, k] = scale.setting(np.clip(moved[moves], 0, 1))
        for k, codes in self.choices.items():
            moves = rng.random(count) < chance / 3
            x[moves, k] = rng.choice(codes, moves.sum())
        return x

    def nearest(self, x: Array) -> Array:
        """The rows, moved into the region."""
        moved = np.tile(self.held, (len(x), 1))
        for k, scale in self.scales.items():
            moved[:, k] = np.clip(x[:, k], scale.low, scale.high)
        for k, codes in self.choices.items():
            moved[:, k] = np.where(np.isin(x[:, k], codes), x[:, k], codes[0])
        return moved

    def without_traces(self, row: Array) -> Array:
        """The row with its faintest ingredient left out, then its two faintest, and so on."""
        shares = {k: row[k] / scale.high for k, scale in self.scales.items() if scale.low == 0}
        traces = [k for k in sorted(shares, key=shares.__getitem__) if 0 < shares[k] < TRACE]
        x = np.tile(row, (len(traces), 1))
        x[:, traces] *= 1 - np.tri(len(traces))
        return x

    def apart(self, x: Array, others: Array, gap: float) -> Mask:
        """Whether each row differs from all the others: in a label, or by `gap` of some range."""
        close = np.ones((len(x), len(others)), np.bool_)
        for k in range(x.shape[1]):
            if scale := self.scales.get(k):
                close &= np.abs(scale.position(x[:, k, None]) - scale.position(others[:, k])) < gap
            else:
                close &= x[:, k, None] == others[:, k]
        return close.sum(axis=1) == 0
