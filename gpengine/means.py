"""Unknown trends, as basis functions h(x) whose coefficients are standard normal.

The coefficients are integrated out (Rasmussen and Williams, section 2.7). A known mean needs no
basis, because the target is centred on it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import factorial, log, sqrt

import numpy as np
from scipy.special import expit

from gpengine.numerics import Array, Indices
from gpengine.numerics.points import Points
from gpengine.parameters import Hyperprior, Parameter, Parameters

LEVEL_SD = 2.0  # in standard deviations of the target, which is already centred
TREND_VARIANCE = 8  # in all columns together: such a line spreads about as much as the target
TREND = Hyperprior.around(TREND_VARIANCE, 1.5, 1e-4, 1e7, degrees=1.5)  # wide, for steep slopes
HILL_SD = 3.0  # of the step from one plateau to the other, in the same units
MIDPOINT = Hyperprior(0.0, 0.3, -2.0, 2.0)  # in ranges, from the middle of the doses
STEEPNESS = Hyperprior.around(10.0, 0.7, 0.5, 200.0)  # a Hill slope near 1, over four decades
SMOOTH_LENGTH = 1.0  # in ranges of the column, which leaves finer detail to the kernel
SMOOTH_ORDERS = np.arange(5)  # further terms are negligible within the range
SMOOTH_NORMS = np.array([1 / sqrt(factorial(order)) for order in SMOOTH_ORDERS])

Features = Callable[[Array], tuple[Array, Array]]
"""Maps (rows, columns) to functions of each column and their slopes, (rows, columns, functions)."""


def _line(x: Array) -> tuple[Array, Array]:
    return x[..., None], np.ones((*x.shape, 1))


def _long_waves(x: Array) -> tuple[Array, Array]:
    """exp(−u²/2) uᵏ/√k!, whose products sum to an RBF kernel of long lengthscale."""
    u = np.clip(x / SMOOTH_LENGTH, -30, 30)[..., None]
    envelope = SMOOTH_NORMS * np.exp(-0.5 * u**2)
    powers = u**SMOOTH_ORDERS
    slopes = SMOOTH_ORDERS * u ** np.maximum(SMOOTH_ORDERS - 1, 0) - u * powers
    return envelope * powers, envelope * slopes / SMOOTH_LENGTH


TRENDS: dict[str, Features] = {"linear": _line, "smooth": _long_waves}


Moves = list[tuple[int, slice, Array]]
"""∂H/∂θ, as slots of θ, the columns of H that each moves, and by how much."""


@dataclass(frozen=True)
class Trend:
    """Functions of each numeric column, added together, with one learned variance."""

    features: Features
    columns: Indices
    slot: int

    def basis(self, theta: Array, points: Points) -> Array:
        functions, _ = self.features(points.values[..., self.columns])
        size = np.exp(0.5 * theta[..., self.slot, None, None])
        return size * functions.reshape(*functions.shape[:-2], -1)

    def derivatives(self, theta: Array, points: Points) -> Moves:
        chosen = points.columns(self.columns)
        functions, slopes = self.features(chosen.values)
        size, each = np.exp(0.5 * theta[..., self.slot, None, None]), functions.shape[-1]
        whole = 0.5 * size * functions.reshape(*functions.shape[:-2], -1)
        moves = [(self.slot, slice(0, whole.shape[-1]), whole)]
        for k in chosen.warped:
            change = size * slopes[..., k, :] * chosen.tangents[..., k, None]
            moves.append((chosen.warp_slots[k], slice(k * each, (k + 1) * each), change))
        return moves


@dataclass(frozen=True)
class Hill:
    """A logistic step along one column, which is a Hill curve where that is on a log scale."""

    columns: Indices
    midpoint: int
    slope: int

    def basis(self, theta: Array, points: Points) -> Array:
        return HILL_SD * (expit(self._steps(theta, points)[0]) - 0.5)

    def derivatives(self, theta: Array, points: Points) -> Moves:
        (steps, slope), chosen = self._steps(theta, points), points.columns(self.columns)
        rise, own = HILL_SD * expit(steps) * expit(-steps), slice(0, 1)
        warps = [(chosen.warp_slots[k], own, rise * slope * chosen.tangents) for k in chosen.warped]
        return [(self.midpoint, own, -rise * slope), (self.slope, own, rise * steps), *warps]

    def _steps(self, theta: Array, points: Points) -> tuple[Array, Array]:
        slope = np.exp(theta[..., self.slope, None, None])
        distances = points.values[..., self.columns] - theta[..., self.midpoint, None, None]
        return slope * distances, slope


@dataclass(frozen=True)
class Mean:
    """The basis H of the unknown mean: a trend's functions, if any, and then a constant."""

    has_level: bool = False
    trend: Trend | Hill | None = None

    @classmethod
    def named(
        cls, name: str | float, columns: Indices, parameters: Parameters, unit: float
    ) -> "Mean":
        if not isinstance(name, str) or name == "zero":
            return cls()
        if name == "constant" or not len(columns):
            return cls(has_level=True)
        if name == "hill":
            midpoint = parameters.add(Parameter("hill_midpoint", MIDPOINT, positive=False))
            slope = parameters.add(Parameter("hill_steepness", STEEPNESS))
            return cls(True, Hill(columns[:1], midpoint, slope))
        prior = replace(TREND, centre=log(TREND_VARIANCE / len(columns)))
        slot = parameters.add(Parameter("trend_variance", prior, role="trend", unit=unit))
        return cls(True, Trend(TRENDS[name], columns, slot))

    def basis(self, theta: Array, points: Points) -> Array:
        level = np.full((*points.values.shape[:-1], int(self.has_level)), LEVEL_SD)
        if self.trend is None:
            return level
        return np.concatenate([self.trend.basis(theta, points), level], axis=-1)

    def derivatives(self, theta: Array, points: Points) -> Moves:
        return [] if self.trend is None else self.trend.derivatives(theta, points)
