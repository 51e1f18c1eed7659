"""The upper tail of a log scale, for a target with no upper bound.

Under exp, doubt about a log becomes results far above any that was measured, and those set the
mean. So past a *knee* K the result grows only logarithmically: K (1 + log(1 + z − log K)).
Everything here is on the log scale.
"""

from dataclasses import dataclass

import numpy as np

from gpengine.numerics import Array

HEADROOM = 0.25  # of the targets' range, between the largest and the lowest knee
SURE = 0.1  # the sd of a log response that may raise its knee by a factor of e
STEEPEST = 2.0  # growth beyond the tested ranges, as a multiple of that across them
ABOVE_MEDIAN = 1.5  # the most that a raised knee lies above the median: 4.5 times it


@dataclass(frozen=True)
class Tail:
    lowest_knee: float
    span: float
    """From the smallest target to the largest."""

    @classmethod
    def over(cls, z: Array) -> "Tail":
        span = float(np.ptp(z))
        return cls(float(z.max() + np.log1p(-HEADROOM * np.expm1(-span))), span)

    def knees(self, mean: Array, sd: Array, beyond: Array) -> Array:
        """For each row, from its response without noise, and how many ranges it lies outside.

        A knee follows the median up where the data support growth: if the response is well known,
        or if the row lies beyond the tested ranges, where a trend may carry on.
        """
        support = (SURE / np.maximum(sd, 1e-6)) ** 2 + STEEPEST * self.span * beyond
        return self.lowest_knee + np.clip(mean + ABOVE_MEDIAN - self.lowest_knee, 0, support)


def tamed(z: Array, knee: Array) -> Array:
    return np.minimum(z, knee) + np.log1p(np.log1p(np.maximum(z - knee, 0)))


def untamed(t: Array, knee: Array) -> Array:
    """The inverse of `tamed`, as far as any normal reaches."""
    return np.minimum(t, knee) + np.expm1(np.expm1(np.clip(t - knee, 0, 5)))
