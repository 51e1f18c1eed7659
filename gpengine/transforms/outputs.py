"""Maps g from the target to the scale on which it is modelled.

A squeeze ε keeps g finite on the target's bounds. Inverses clamp, which puts mass on the bounds.
"""

from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import ClassVar

import numpy as np
from scipy.special import expit, logit

from gpengine.numerics import Array

LARGEST_LOG = 340.0  # the square of exp(340) is still finite


@dataclass(frozen=True)
class OutputTransform:
    """The identity, and the base of the others. The target lies in `low` to `high`."""

    name: ClassVar[str] = "identity"

    low: float = -inf
    high: float = inf
    squeeze: float = 0.0

    def forward(self, y: Array) -> Array:
        return y

    def slope(self, y: Array) -> Array:
        return np.ones_like(y)

    def inverse(self, z: Array) -> Array:
        """Exactly a bound, at and past each end."""
        start, stop = self.ends
        inside = np.minimum(np.maximum(self._unclamped(z), self.low), self.high)
        return np.where(z <= start, self.low, np.where(z >= stop, self.high, inside))

    def reach(self, mean: Array, sd: Array) -> tuple[Array, Array]:
        """Where on the modelled scale a normal's first two moments come from."""
        return mean - 8 * sd, mean + 8 * sd

    @property
    def is_unbounded_identity(self) -> bool:
        return self.name == "identity" and (self.low, self.high) == (-inf, inf)

    @property
    def is_explosive(self) -> bool:
        return self.name == "log" and self.high == inf

    @cached_property
    def ends(self) -> tuple[float, float]:
        """The bounds, on the modelled scale."""
        with np.errstate(divide="ignore"):
            start, stop = self.forward(np.array([self.low, self.high]))
        return float(start), float(stop)

    def _unclamped(self, z: Array) -> Array:
        return z


class Log(OutputTransform):
    """log(y + ε)"""

    name = "log"

    def forward(self, y: Array) -> Array:
        return np.log(y + self.squeeze)

    def slope(self, y: Array) -> Array:
        return 1 / (y + self.squeeze)

    def reach(self, mean: Array, sd: Array) -> tuple[Array, Array]:
        return mean - 8 * sd, mean + 8 * sd + 2 * sd**2

    def _unclamped(self, z: Array) -> Array:
        return np.exp(np.minimum(z, LARGEST_LOG)) - self.squeeze


class OfShare(OutputTransform):
    """A function of p = ε + (1 − 2ε) y / high."""

    def _share(self, y: Array) -> Array:
        return self.squeeze + (1 - 2 * self.squeeze) * (y / self.high)

    def _from_share(self, p: Array) -> Array:
        return (p - self.squeeze) / self._stretch

    @property
    def _stretch(self) -> float:
        return (1 - 2 * self.squeeze) / self.high


class Logit(OfShare):
    """log(p / (1 − p))"""

    name = "logit"

    def forward(self, y: Array) -> Array:
        return logit(self._share(y))

    def slope(self, y: Array) -> Array:
        p = self._share(y)
        return self._stretch / (p * (1 - p))

    def reach(self, mean: Array, sd: Array) -> tuple[Array, Array]:
        # Past ±16 the inverse is flat, and quadrature needs its nodes where it bends.
        start, stop = super().reach(mean, sd)
        flat = np.maximum(np.abs(mean) + 8, 16)
        return np.maximum(start, -flat), np.minimum(stop, flat)

    def _unclamped(self, z: Array) -> Array:
        return self._from_share(expit(z))


class Arcsine(OfShare):
    """arcsin √p, on which binomial noise is the same at every p."""

    name = "arcsine"

    def forward(self, y: Array) -> Array:
        return np.arcsin(np.sqrt(self._share(y)))

    def slope(self, y: Array) -> Array:
        p = self._share(y)
        return self._stretch / (2 * np.sqrt(p * (1 - p)))

    def _unclamped(self, z: Array) -> Array:
        return self._from_share(np.sin(z) ** 2)


OUTPUT_TRANSFORMS = {kind.name: kind for kind in (OutputTransform, Log, Logit, Arcsine)}
