"""Conditions as a kernel or a mean sees them."""

from dataclasses import dataclass

import numpy as np

from gpengine.numerics import Array, Indices


@dataclass(frozen=True, slots=True)
class Points:
    """Scaled numbers and label codes, a column for each feature.

    A learned warp moves a column's values with θ. `tangents` holds ∂values/∂θ, and `warp_slots`
    says which entry of θ that is for each column, or -1 if the column doesn't move.
    """

    values: Array
    tangents: Array
    warp_slots: Indices

    @classmethod
    def fixed(cls, values: Array) -> "Points":
        return cls(values, np.zeros_like(values), np.full(values.shape[1], -1))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def warped(self) -> Indices:
        return np.flatnonzero(self.warp_slots >= 0)

    def rows(self, which: slice | Indices) -> "Points":
        return Points(self.values[which], self.tangents[which], self.warp_slots)

    def columns(self, which: Indices) -> "Points":
        values, tangents = self.values.take(which, axis=1), self.tangents.take(which, axis=1)
        return Points(values, tangents, self.warp_slots[which])
