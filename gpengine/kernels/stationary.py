"""Kernels of the scaled distance r² = Σⱼ (aⱼ − bⱼ)² / ℓⱼ². Each is a profile and its slope."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from gpengine.kernels.base import Hyperparameter, Kernel
from gpengine.kernels.coordinates import Coordinates
from gpengine.kernels.covariance import Evaluation
from gpengine.kernels.derivatives import Derivative, Distances, Whole
from gpengine.numerics import Array, Indices
from gpengine.numerics.points import Points, squared_distances

Profile = tuple[Array, Callable[[], Array]]
"""k(r²), and a closure for −2 dk/dr²."""

FARTHEST = 300.0  # beyond this exponent, products underflow to subnormals, which are very slow


class Stationary(Kernel):
    hyperparameters: ClassVar = {"lengthscale": Hyperparameter("length")}
    has_cusp: ClassVar[bool] = False
    """Whether it is steep at r = 0, where the least rounding in r² would show."""

    def profile(self, r2: Array, values: Mapping[str, Array]) -> Profile:
        raise NotImplementedError

    def shape_derivatives(
        self, r2: Array, k: Array, values: Mapping[str, Array]
    ) -> dict[str, Callable[[], Array]]:
        """A closure for ∂k/∂log s, for each setting s other than the lengthscale."""
        return {}

    def matrix(self, a: Array, b: Array, *_: Any, **values: Any) -> Array:
        scale = values["lengthscale"]
        return self.profile(squared_distances(a / scale, b / scale, exact=True), values)[0]

    def diagonal(self, a: Array, values: Mapping[str, Array]) -> Array:
        return np.ones(a.shape[:-1])

    def evaluate(
        self, a: Points, b: Points, values: Mapping[str, Array], slots: Mapping[str, Indices]
    ) -> Evaluation:
        lengths = values["lengthscale"], slots["lengthscale"]
        left = Coordinates.scaled(a, *lengths)
        return self.between(
            left, left if b is a else Coordinates.scaled(b, *lengths), values, slots
        )

    def between(
        self,
        a: Coordinates,
        b: Coordinates,
        values: Mapping[str, Array],
        slots: Mapping[str, Indices],
    ) -> Evaluation:
        """The matrix and its derivatives, at points that are already scaled."""
        r2 = squared_distances(a.values, b.values, exact=self.has_cusp)
        k, slope = self.profile(r2, values)
        shapes = self.shape_derivatives(r2, k, values)

        def derivatives() -> list[Derivative]:
            left = a.moves()
            right = left if b is a else b.moves()
            # Only differences count, and centring keeps their expansion accurate.
            origin, at_rest = b.values[..., :1, :], right.rates[..., :1, :]
            points = a.values - origin, b.values - origin
            rates = left.rates - at_rest, right.rates - at_rest
            moved = Distances(slope(), *points, *rates, left.axes, left.slots)
            return [moved, *(Whole(change(), int(slots[name])) for name, change in shapes.items())]

        return k, derivatives


def _decay(exponent: Array) -> Array:
    """exp(−exponent)"""
    result = np.negative(exponent)
    if result.min(initial=0) < -FARTHEST:
        np.maximum(result, -FARTHEST, out=result)
    return np.exp(result, out=result)


class RBF(Stationary):
    """exp(−r²/2): infinitely smooth."""

    name = "rbf"

    def profile(self, r2: Array, values: Mapping[str, Array]) -> Profile:
        k = _decay(0.5 * r2)
        return k, lambda: k


class Matern12(Stationary):
    """exp(−r): continuous, but rough."""

    name = "matern12"
    has_cusp = True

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
        alpha = np.asarray(values["alpha"])[..., None, None]
        ratio = r2 / (2 * alpha)
        k = _decay(alpha * np.log1p(ratio))
        return k, lambda: k / (1 + ratio)

    def shape_derivatives(
        self, r2: Array, k: Array, values: Mapping[str, Array]
    ) -> dict[str, Callable[[], Array]]:
        alpha = np.asarray(values["alpha"])[..., None, None]
        ratio = r2 / (2 * alpha)
        return {"alpha": lambda: alpha * k * (ratio / (1 + ratio) - np.log1p(ratio))}
