"""A numeric column's range, on a scale along which the tested values lie evenly."""

from dataclasses import dataclass

import numpy as np

from gpengine.numerics import Array, Indices
from gpengine.transforms.inputs import STRAIGHT, evening_offset, warp

# One or two values are uneven by chance, unless one lies as far down the range as a dilution does.
FEWEST_TO_SHOW, FAR_DOWN = 3, 0.05


@dataclass(frozen=True)
class WarpedRange:
    """Maps a range to positions from 0 to 1: by a log for a dilution series, or else by a line.

    With arrays for its fields, it is a scale for each row.
    """

    low: float | Array
    high: float | Array
    offset: float | Array

    @classmethod
    def over(cls, low: float, high: float, tested: Array) -> "WarpedRange":
        inside = np.unique(tested[(tested > low) & (tested < high)])
        if len(inside) < FEWEST_TO_SHOW and not (inside - low < FAR_DOWN * (high - low)).any():
            return cls(low, high, STRAIGHT)
        return cls(low, high, evening_offset(np.append(inside, [low, high])))

    def rows(self, which: Indices) -> "WarpedRange":
        """The scales of some rows, where the fields are arrays."""
        return WarpedRange(*(np.take(part, which) for part in (self.low, self.high, self.offset)))

    def within(self, other: "WarpedRange") -> "WarpedRange":
        """The range that both share or, if there is none, this one's end nearest the other."""
        low, high = (np.clip(end, self.low, self.high) for end in (other.low, other.high))
        is_narrower = other.high - other.low <= self.high - self.low
        return WarpedRange(low, high, np.where(is_narrower, other.offset, self.offset))

    def position(self, values: Array) -> Array:
        width = np.where(self.high > self.low, self.high - self.low, 1)
        return warp((values - self.low) / width, np.array(self.offset))[0]

    def value(self, positions: Array) -> Array:
        share = self.offset * np.expm1(positions * np.log1p(1 / self.offset))
        inside = np.clip(self.low + (self.high - self.low) * share, self.low, self.high)
        return np.where(positions >= 1, self.high, inside)

    def setting(self, positions: Array) -> Array:
        """As `value`, without digits that are too fine to matter or to pipette."""
        values = self.value(positions)
        size = values - self.low + self.offset * (self.high - self.low)
        size = np.clip(size, 1e-290, np.maximum(self.high - self.low, 1e-290))
        digits = 2 - np.floor(np.log10(0.99 * size))
        rounded = _rounded(values, digits, np.rint)
        # An end keeps its digits if they are few, as when someone chose it.
        ends = [
            np.where(_rounded(end, digits + 1, np.rint) == end, end, _rounded(end, digits, inward))
            for end, inward in ((self.low, np.ceil), (self.high, np.floor))
        ]
        rounded = np.where(positions <= 0, ends[0], np.where(positions >= 1, ends[1], rounded))
        return np.clip(np.clip(rounded, *ends), self.low, self.high) + 0.0


def _rounded(values: float | Array, digits: Array, how: np.ufunc) -> Array:
    up, down = 10.0 ** np.maximum(digits, 0), 10.0 ** np.maximum(-digits, 0)
    return how(values * up / down) * down / up
