"""A batch that fills a region, and every column's own range too."""

import numpy as np

from gpengine.decisions.region import Region
from gpengine.numerics import Array

PASSES = 4
REACH = 0.5  # of the mean gap between runs in one column, within which they crowd each other there
OWN_WEIGHT = 2.0  # of crowding in single columns, against that in the whole space


def filling(region: Region, pool: Array, count: int) -> Array:
    """The rows of `pool` that least crowd one another, by exchanging one at a time."""
    positions = region.positions(pool)
    labels = [
        np.unique(pool[:, own], axis=0, return_inverse=True)[1].ravel() for own in region.choices
    ]
    columns = max(positions.shape[1] + len(labels), 1)
    spacing = count ** (-2 / columns) * max(columns / 4, 1)  # the usual squared gap to a neighbour

    def crowding(row: int) -> Array:
        gaps = np.column_stack(
            [(positions - positions[row]) ** 2, *(own != own[row] for own in labels)]
        )
        alone = np.exp(-gaps * (count / REACH) ** 2 / 2).mean(axis=1)
        return OWN_WEIGHT * alone + np.exp(-3 * gaps.sum(axis=1) / spacing)

    chosen, each = np.full(count, -1), np.zeros((count, len(pool)))
    total = np.zeros(len(pool))
    for turn in [*range(count)] * PASSES:
        total -= each[turn]
        chosen[turn], open_ = -1, total.copy()
        open_[chosen[chosen >= 0]] = np.inf
        chosen[turn] = open_.argmin()
        each[turn] = crowding(chosen[turn])
        total += each[turn]
    return pool[chosen]
