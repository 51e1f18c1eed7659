"""Conditions as a kernel or a mean sees them."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from gpengine.numerics import Array, Indices
from gpengine.numerics.linalg import for_each

NEAR_THE_ORIGIN = 1e3  # a squared norm


@dataclass(frozen=True, slots=True)
class Points:
    """Scaled numbers and label codes, a column for each feature.

    A learned warp moves a column's values with θ. `tangents` holds ∂values/∂θ, and `warp_slots`
    says which entry of θ that is for each column, or -1 if the column doesn't move. A batch
    of θ gives both arrays a leading axis.
    """

    values: Array
    tangents: Array
    warp_slots: Indices

    @classmethod
    def fixed(cls, values: Array) -> "Points":
        return cls(values, np.zeros_like(values), np.full(values.shape[-1], -1))

    def __len__(self) -> int:
        return self.values.shape[-2]

    @property
    def warped(self) -> Indices:
        return (self.warp_slots >= 0).nonzero()[0]

    def rows(self, which: slice | Indices) -> "Points":
        return Points(self.values[..., which, :], self.tangents[..., which, :], self.warp_slots)

    def columns(self, which: Indices) -> "Points":
        values, tangents = self.values.take(which, axis=-1), self.tangents.take(which, axis=-1)
        return Points(values, tangents, self.warp_slots[which])


def squared_distances(a: Array, b: Array, exact: bool = False) -> Array:
    """Between the rows of a and those of b.

    Near the origin, |a|² + |b|² − 2a·b is quicker, and errs by 10⁻¹² at most.
    """
    of_a, of_b = np.vecdot(a, a)[..., None], np.vecdot(b, b)[..., None]
    if exact or max(of_a.max(initial=0), of_b.max(initial=0)) > NEAR_THE_ORIGIN:
        return for_each(partial(cdist, metric="sqeuclidean"), a, b)
    left = np.concatenate([-2 * a, of_a, np.ones_like(of_a)], axis=-1)
    found = left @ np.concatenate([b, np.ones_like(of_b), of_b], axis=-1).mT
    return np.abs(found, out=found)
