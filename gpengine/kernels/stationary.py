"""Kernels of the scaled distance r² = Σⱼ (aⱼ − bⱼ)² / ℓⱼ². Each is a profile and its slope."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
from scipy.spatial.distance import cdist

from gpengine.kernels.base import Hyperparameter, Kernel
from gpengine.kernels.covariance import Derivative, Evaluation
from gpengine.numerics import Array, Indices
from gpengine.numerics.points import Points

Profile = tuple[Array, Callable[[], Array]]
"""k(r²), and a closure for −2 dk/dr²."""

FARTHEST = 300.0  # beyond this exponent, products underflow to subnormals, which are very slow


class Stationary(Kernel):
    hyperparameters: ClassVar = {"lengthscale": Hyperparameter("length")}

    def profile(self, r2: Array, values: Mapping[str, Array]) -> Profile:
        raise NotImplementedError

    def shape_derivatives(
        self, r2: Array, k: Array, values: Mapping[str, Array]
    ) -> dict[str, Array]:
        """∂k/∂log s for each setting s other than the lengthscale."""
        return {}

    def matrix(self, a: Array, b: Array, *_: Any, **values: Any) -> Array:
        scale = values["lengthscale"]
        return self.profile(cdist(a / scale, b / scale, "sqeuclidean"), values)[0]

    def diagonal(self, a: Array, values: Mapping[str, Array]) -> Array:
        return np.ones(len(a))

    def evaluate(
        self, a: Points, b: Points, values: Mapping[str, Array], slots: Mapping[str, Indices]
    ) -> Evaluation:
        scale = values["lengthscale"]
        left, right = a.values / scale, b.values / scale
        r2 = cdist(left, right, "sqeuclidean")
        k, slope = self.profile(r2, values)

        def derivatives() -> list[Derivative]:
            # Moving each point x by ẋ changes k by −slope (a − b)(ȧ − ḃ). A longer lengthscale
            # has ẋ = −x, and a warp has its tangent. Centring keeps the expansion accurate.
            warped, origin = a.warped, right[0]

            def factors(scaled: Array, points: Points) -> tuple[Array, Array, Array, Array]:
                centred = scaled - origin
                x = np.concatenate([centred, centred[:, warped]], axis=1)
                moves = np.concatenate([centred, -(points.tangents / scale)[:, warped]], axis=1)
                return x * moves, x, moves, np.ones_like(x)

            a_both, a_x, a_moves, a_one = factors(left, a)
            b_both, b_x, b_moves, b_one = factors(right, b)
            moved = np.concatenate([slots["lengthscale"], a.warp_slots[warped]])
            distances = Derivative(
                slope(),
                np.concatenate([a_both, a_one, -a_x, -a_moves], axis=1),
                np.concatenate([b_one, b_both, b_moves, b_x], axis=1),
                np.concatenate([moved] * 4),
            )
            shapes = self.shape_derivatives(r2, k, values).items()
            return [distances, *(Derivative.whole(d, int(slots[name])) for name, d in shapes)]

        return k, derivatives


def _decay(exponent: Array) -> Array:
    """exp(−exponent)"""
    result = np.minimum(exponent, FARTHEST)
    return np.exp(np.negative(result, out=result), out=result)


class RBF(Stationary):
    """exp(−r²/2): infinitely smooth."""

    name = "rbf"

    def profile(self, r2: Array, values: Mapping[str, Array]) -> Profile:
        k = _decay(0.5 * r2)
        return k, lambda: k


class Matern12(Stationary):
    """exp(−r): continuous, but rough."""

    name = "matern12"

    def profile(self, r2: Array, values: Mapping[str, Array]) -> Profile:
        r = np.sqrt(r2)
        k = _decay(r)
        # The slope has a pole at r = 0, where the derivative that it stands in vanishes.
        return k, lambda: np.divide(k, r, out=np.zeros_like(k), where=r > 1e-7)


class Matern32(Stationary):
    """(1 + s) exp(−s), with s = √3 r: once differentiable."""

    name = "matern32"

    def profile(self, r2: Array, values: Mapping[str, Array]) -> Profile:
        s = np.sqrt(3 * r2)
        decay = _decay(s)
        return (1 + s) * decay, lambda: 3 * decay


class Matern52(Stationary):
    """(1 + s + s²/3) exp(−s), with s = √5 r: twice differentiable."""

    name = "matern52"

    def profile(self, r2: Array, values: Mapping[str, Array]) -> Profile:
        s = 5 * r2
        decay = _decay(np.sqrt(s, out=s))
        s += 1
        first_order = np.multiply(s, decay, out=s)
        decay *= r2
        decay *= 5 / 3
        return np.add(decay, first_order, out=decay), lambda: (5 / 3) * first_order


class RationalQuadratic(Stationary):
    """(1 + r²/2α)^−α: a mixture of RBFs of many lengthscales."""

    name = "rq"
    hyperparameters: ClassVar = Stationary.hyperparameters | {"alpha": Hyperparameter()}

    def profile(self, r2: Array, values: Mapping[str, Array]) -> Profile:
        ratio = r2 / (2 * values["alpha"])
        k = _decay(values["alpha"] * np.log1p(ratio))
        return k, lambda: k / (1 + ratio)

    def shape_derivatives(
        self, r2: Array, k: Array, values: Mapping[str, Array]
    ) -> dict[str, Array]:
        ratio = r2 / (2 * values["alpha"])
        return {"alpha": values["alpha"] * k * (ratio / (1 + ratio) - np.log1p(ratio))}
