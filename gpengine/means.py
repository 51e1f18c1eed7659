"""Unknown trends, as basis functions h(x) whose coefficients are standard normal.

The coefficients are integrated out (Rasmussen and Williams, section 2.7). A known mean needs no
basis, because the target is centred on it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import factorial, log, sqrt

import numpy as np

from gpengine.numerics import Array, Indices
from gpengine.numerics.points import Points
from gpengine.parameters import Hyperprior, Parameter, Parameters

LEVEL_SD = 2.0  # in standard deviations of the target, which is already centred
TREND_VARIANCE = 8  # in all columns together: such a line spreads about as much as the target
TREND = Hyperprior.around(TREND_VARIANCE, 1.5, 1e-4, 1e7, degrees=1.5)  # wide, for steep slopes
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


@dataclass(frozen=True)
class Trend:
    """Functions of each numeric column, added together, with one learned variance."""

    features: Features
    columns: Indices
    slot: int


@dataclass(frozen=True)
class Mean:
    """The basis H of the unknown mean: a trend's functions, if any, and then a constant."""

    has_level: bool = False
    trend: Trend | None = None

    @classmethod
    def named(
        cls, name: str | float, columns: Indices, parameters: Parameters, unit: float
    ) -> "Mean":
        if not isinstance(name, str) or name == "zero":
            return cls()
        if name == "constant" or not len(columns):
            return cls(has_level=True)
        prior = replace(TREND, centre=log(TREND_VARIANCE / len(columns)))
        slot = parameters.add(Parameter("trend_variance", prior, role="trend", unit=unit))
        return cls(True, Trend(TRENDS[name], columns, slot))

    def basis(self, theta: Array, points: Points) -> Array:
        shape = points.values.shape[:-1]
        level = np.full((*shape, int(self.has_level)), LEVEL_SD)
        if self.trend is None:
            return level
        functions, _ = self.trend.features(points.values[..., self.trend.columns])
        size = np.exp(0.5 * theta[..., self.trend.slot, None, None])
        return np.concatenate([size * functions.reshape(*shape, -1), level], axis=-1)

    def derivatives(self, theta: Array, points: Points) -> list[tuple[int, slice, Array]]:
        """∂H/∂θ, as a slot of θ, the columns of H that it moves, and by how much."""
        if self.trend is None:
            return []
        chosen = points.columns(self.trend.columns)
        functions, slopes = self.trend.features(chosen.values)
        size, each = np.exp(0.5 * theta[..., self.trend.slot, None, None]), functions.shape[-1]
        whole = 0.5 * size * functions.reshape(*functions.shape[:-2], -1)
        moves = [(self.trend.slot, slice(0, whole.shape[-1]), whole)]
        for k in chosen.warped:
            change = size * slopes[..., k, :] * chosen.tangents[..., k, None]
            moves.append((chosen.warp_slots[k], slice(k * each, (k + 1) * each), change))
        return moves
