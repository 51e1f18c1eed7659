"""The space in which a stationary kernel measures distance, and how θ moves the points in it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gpengine.numerics import Array, Indices
from gpengine.numerics.points import Points


class Moves(NamedTuple):
    """Column r of `rates` is the derivative of each point's axis axesᵣ in θ[slotsᵣ]."""

    rates: Array
    axes: Indices
    slots: Indices


class Coordinates(NamedTuple):
    """A row for each point, with a closure for their derivatives."""

    values: Array
    moves: Callable[[], Moves]

    @classmethod
    def scaled(cls, points: Points, lengths: Array, slots: Indices) -> "Coordinates":
        """Each column over its lengthscale, whose log is in the column's slot."""
        lengths = lengths[..., None, :]
        values = points.values / lengths

        def moves() -> Moves:
            warped = points.warped
            rates = np.concatenate([-values, (points.tangents / lengths)[..., warped]], axis=-1)
            axes = np.concatenate([np.arange(len(slots)), warped])
            return Moves(rates, axes, np.concatenate([slots, points.warp_slots[warped]]))

        return cls(values, moves)

    @classmethod
    def joined(cls, parts: Sequence["Coordinates"]) -> "Coordinates":
        """The axes of all these, side by side."""

        def moves() -> Moves:
            rates, axes, slots = zip(*(part.moves() for part in parts), strict=True)
            starts = np.cumsum([0, *(part.values.shape[-1] for part in parts[:-1])])
            shifted = [own + start for own, start in zip(axes, starts, strict=True)]
            return Moves(np.concatenate(rates, -1), np.concatenate(shifted), np.concatenate(slots))

        return cls(np.concatenate([part.values for part in parts], axis=-1), moves)
