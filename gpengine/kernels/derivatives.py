"""Parts of ∂K/∂θ in factored form.

One matrix serves every lengthscale, warp or level, so gradients are matrix products, and no
n × n × p array ever exists.
"""

from typing import NamedTuple, Protocol

import numpy as np

from gpengine.numerics import Array, Indices


class Derivative(Protocol):
    """A part of ∂K/∂θ. Results have a last axis for the `size` entries of θ."""

    @property
    def transposed(self) -> "Derivative": ...

    def scaled(self, factor: Array) -> "Derivative":
        """The same, times a factor for each entry of K."""

    def traces(self, weights: Array, size: int) -> Array:
        """Σ weights ∘ ∂K/∂θᵢ"""

    def times(self, weights: Array, size: int) -> Array:
        """(∂K/∂θᵢ) weights"""


class Outer(NamedTuple):
    """Column r adds matrix ∘ leftᵣ rightᵣᵀ to ∂K/∂θ[slotsᵣ]."""

    matrix: Array
    left: Array
    right: Array
    slots: Indices

    @property
    def transposed(self) -> "Outer":
        return Outer(self.matrix.mT, self.right, self.left, self.slots)

    def scaled(self, factor: Array) -> "Outer":
        return Outer(self.matrix * factor, *self[1:])

    def traces(self, weights: Array, size: int) -> Array:
        sums = (self.left * ((weights * self.matrix) @ self.right)).sum(axis=-2)
        return _by_slot(sums, self.slots, size)

    def times(self, weights: Array, size: int) -> Array:
        pieces = self.left * (self.matrix @ (self.right * weights[..., None]))
        return _by_slot(pieces, self.slots, size)


class Whole(NamedTuple):
    """Adds the matrix itself to ∂K/∂θ[slot]."""

    matrix: Array
    slot: int

    @property
    def transposed(self) -> "Whole":
        return Whole(self.matrix.mT, self.slot)

    def scaled(self, factor: Array) -> "Whole":
        return Whole(self.matrix * factor, self.slot)

    def traces(self, weights: Array, size: int) -> Array:
        return self._in_slot(np.einsum("...ij,...ij->...", weights, self.matrix), size)

    def times(self, weights: Array, size: int) -> Array:
        return self._in_slot((self.matrix @ weights[..., None])[..., 0], size)

    def _in_slot(self, values: Array, size: int) -> Array:
        found = np.zeros((*values.shape, size))
        found[..., self.slot] = values
        return found


class Distances(NamedTuple):
    """Column r adds −matrix ∘ (a − b)(ȧᵣ − ḃᵣ) to ∂K/∂θ[slotsᵣ], along the axis axesᵣ.

    That is how a stationary kernel changes when its points move at those rates.
    """

    matrix: Array
    a: Array
    b: Array
    a_rates: Array
    b_rates: Array
    axes: Indices
    slots: Indices

    @property
    def transposed(self) -> "Distances":
        matrix, a, b, a_rates, b_rates, axes, slots = self
        return Distances(matrix.mT, b, a, b_rates, a_rates, axes, slots)

    def scaled(self, factor: Array) -> "Distances":
        if factor.shape[-2:] == (1, 1):  # which saves a pass over the matrix
            return self._replace(a_rates=factor * self.a_rates, b_rates=factor * self.b_rates)
        return self._replace(matrix=self.matrix * factor)

    def traces(self, weights: Array, size: int) -> Array:
        weighted, axes = weights * self.matrix, self.axes
        on_a = _pulls(weighted, self.a, self.b).take(axes, axis=-1) * self.a_rates
        on_b = _pulls(weighted.mT, self.b, self.a).take(axes, axis=-1) * self.b_rates
        return _by_slot(on_a.sum(axis=-2) + on_b.sum(axis=-2), self.slots, size)

    def times(self, weights: Array, size: int) -> Array:
        a, b = (side.take(self.axes, axis=-1) for side in (self.a, self.b))
        columns = [_with_ones(self.b), self.b_rates, b * self.b_rates]
        sums = self.matrix @ (np.concatenate(columns, axis=-1) * weights[..., None])
        count, moved = self.b.shape[-1], len(self.axes)
        of_a = (sums.take(self.axes, axis=-1) - a * sums[..., count, None]) * self.a_rates
        of_b = a * sums[..., count + 1 : count + 1 + moved] - sums[..., count + 1 + moved :]
        return _by_slot(of_a + of_b, self.slots, size)


def _pulls(matrix: Array, a: Array, b: Array) -> Array:
    """Σⱼ matrixᵢⱼ (bⱼ − aᵢ)"""
    sums = matrix @ _with_ones(b)
    return sums[..., :-1] - a * sums[..., -1:]


def _with_ones(columns: Array) -> Array:
    return np.concatenate([columns, np.ones((*columns.shape[:-1], 1))], axis=-1)


def _by_slot(columns: Array, slots: Indices, size: int) -> Array:
    return columns @ (slots[:, None] == np.arange(size)).astype(float)
