"""The kernel of a response that repeats."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from gpengine.kernels.base import Hyperparameter, Kernel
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
        return np.ones(len(a))

    def evaluate(
        self, a: Points, b: Points, values: Mapping[str, Array], slots: Mapping[str, Indices]
    ) -> Evaluation:
        # No column of a periodic kernel is warped, so the period takes the place of the warp.
        def wrapped(points: Points) -> Points:
            angle = 2 * np.pi * (points.values - b.values[0]) / values["period"]
            turning = np.hstack([angle * np.sin(angle), -angle * np.cos(angle)])
            return Points(_on_circle(angle), turning, np.tile(slots["period"], 2))

        shared = {"lengthscale": np.full(2 * a.values.shape[1], slots["lengthscale"])}
        return RBF().evaluate(wrapped(a), wrapped(b), values, shared)


def _on_circle(angle: Array) -> Array:
    return np.hstack([np.cos(angle), np.sin(angle)])
