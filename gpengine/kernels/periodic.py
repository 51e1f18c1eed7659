"""The kernel of a response that repeats."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from gpengine.kernels.base import Hyperparameter, Kernel
from gpengine.kernels.coordinates import Coordinates, Moves
from gpengine.kernels.covariance import Evaluation
from gpengine.kernels.stationary import RBF
from gpengine.numerics import Array, Indices
from gpengine.numerics.points import Points


class Periodic(Kernel):
    """exp(−2 Σⱼ sin²(π (aⱼ − bⱼ) / periodⱼ) / ℓ²), where ℓ has no units.

    That is an RBF on each column wrapped round a unit circle, which is how it is computed.
    """

    name = "periodic"
    hyperparameters: ClassVar = {
        "period": Hyperparameter("period"),
        "lengthscale": Hyperparameter(),
    }

    def matrix(self, a: Array, b: Array, *_: Any, **values: Any) -> Array:
        left, right = (_on_circle(2 * np.pi * x / values["period"]) for x in (a, b))
        return RBF().matrix(left, right, lengthscale=values["lengthscale"])

    def diagonal(self, a: Array, values: Mapping[str, Array]) -> Array:
        return np.ones(a.shape[:-1])

    def evaluate(
        self, a: Points, b: Points, values: Mapping[str, Array], slots: Mapping[str, Indices]
    ) -> Evaluation:
        periods, length = values["period"][..., None, :], values["lengthscale"][..., None, None]
        axes = np.tile(np.arange(2 * len(slots["period"])), 2)
        moved = np.append(
            np.tile(slots["period"], 2), np.full(len(axes) // 2, slots["lengthscale"])
        )

        def wrapped(points: Points) -> Coordinates:  # no column of a periodic kernel is warped
            angle = 2 * np.pi * (points.values - b.values[..., :1, :]) / periods
            circle = _on_circle(angle) / length

            def moves() -> Moves:
                turning = [angle * np.sin(angle) / length, -angle * np.cos(angle) / length]
                return Moves(np.concatenate([*turning, -circle], axis=-1), axes, moved)

            return Coordinates(circle, moves)

        return RBF().between(wrapped(a), wrapped(b), values, slots)


def _on_circle(angle: Array) -> Array:
    return np.concatenate([np.cos(angle), np.sin(angle)], axis=-1)
