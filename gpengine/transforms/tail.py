"""The upper tail of a log scale, for a target with no upper bound.

Under exp, an uncertain log gives results far above any that was measured, and those set the
mean. So a forecast's median is held near the largest target unless the data support more, and past
a *knee* K a wide forecast grows only logarithmically: K (1 + log(1 + z − log K)).

Everything here is on the log scale.
"""

from dataclasses import dataclass

import numpy as np

from gpengine.numerics import Array

HEADROOM = 0.25  # of the targets' range, between the largest and `top`
MOST_EXCESS = 0.5  # of a median over what the data support
SURE = 0.35  # the sd of a response whose median may be lowered e times, and no more
STEEPEST = 2.0  # growth beyond the tested ranges, as a multiple of that across them
MOST_RISE = 6.0  # from a median to its knee, so that a run of zero counts has a mean near 0
WIDE = 0.7  # the sd of a forecast at which its knee is e times higher


@dataclass(frozen=True)
class Tail:
    top: float
    """A little above the largest target."""
    span: float
    """From the smallest target to the largest."""

    @classmethod
    def over(cls, z: Array) -> "Tail":
        span = float(np.ptp(z))
        return cls(float(z.max() + np.log1p(-HEADROOM * np.expm1(-span))), span)

    def unsupported(self, mean: Array, sd: Array, beyond: Array) -> Array:
        """How far to lower a response, whose row lies this many ranges outside the tested ones.

        The data support growth where a trend may carry on, and where the response is well known:
        a narrow forecast is hardly lowered at all, so it stays around what the model expects.
        """
        excess = np.maximum(mean - self.top - STEEPEST * self.span * beyond, 0)
        return np.minimum(excess**2 / (excess + MOST_EXCESS), (sd / SURE) ** 8)

    def knee(self, mean: Array, sd: Array) -> Array:
        """A narrow forecast never reaches its knee, and so stays exactly lognormal."""
        return np.clip(self.top, mean, mean + MOST_RISE) + np.maximum(sd / WIDE, 1e-3) ** -4.0


def tamed(z: Array, knee: Array) -> Array:
    return np.minimum(z, knee) + np.log1p(np.log1p(np.maximum(z - knee, 0)))


def untamed(t: Array, knee: Array) -> Array:
    """The inverse of `tamed`, as far as any normal reaches."""
    return np.minimum(t, knee) + np.expm1(np.expm1(np.clip(t - knee, 0, 5)))
