"""When each row was measured, on the scale that a drift runs on."""

from typing import NamedTuple

import numpy as np

from gpengine.inference.replicates import Replicates
from gpengine.numerics import Array

FEWEST_TIMES = 3  # with two, a drift is only a difference between batches
# Each time splits the replicate sets, so older times are merged until few enough are left.
TIME_COUNTS, MOST_TIMED, MOST_GROWTH = (128, 64, 32, 16, 8, 4), 1_200, 1.25


class Clock(NamedTuple):
    """Time runs from 0 at the first result to 1 at the latest."""

    first: float
    span: float

    def scaled(self, times: Array | None, count: int) -> Array:
        """A row that gives no time is for the latest."""
        if times is None:
            return np.ones(count)
        return np.nan_to_num((times - self.first) / self.span, nan=1.0)


def timed(times: Array | None, x: Array) -> tuple[Clock, Array] | tuple[None, None]:
    """The clock and each row's time on it, if the table can show a drift."""
    if times is None or len(distinct := np.unique(times)) < FEWEST_TIMES:
        return None, None
    clock = Clock(float(distinct[0]), float(np.ptp(distinct)))
    scaled, sets = clock.scaled(times, len(times)), Replicates.find(x).of_row
    age = np.searchsorted(-distinct[::-1], -times)
    for count in TIME_COUNTS:
        spans = (
            age if len(distinct) <= count else (count * np.sqrt(age / len(distinct))).astype(int)
        )
        if len(np.unique(sets * count + spans)) <= max(MOST_TIMED, MOST_GROWTH * (sets.max() + 1)):
            means = np.bincount(spans, scaled) / np.maximum(np.bincount(spans), 1)
            return clock, means[spans]
    return None, None
