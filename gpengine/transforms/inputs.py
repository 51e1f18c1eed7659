"""Puts each numeric column's training range on −½ to ½, after a log or a learned warp."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log

import numpy as np

from gpengine.numerics import Array, Indices
from gpengine.numerics.points import Points
from gpengine.parameters import Hyperprior, Parameter, Parameters

STRAIGHT = 100.0  # a warp with this offset is a straight line, to a thousandth of the range
LARGEST_CENTRE = 1.0  # of an offset's prior: further out the warp is too flat to climb from
OFFSET_SPREAD = 1.5  # of that prior, in logs, since the doses only hint at the right offset
LEAST_OFFSET = 100  # times below the first step; a smaller one only moves the lowest value off
MOST_COMPARED, OFFSETS_TRIED = 50, 60  # values and offsets, enough for a prior's centre
FARTHEST = 1e12  # in ranges; keeps the squares of absurd requests finite


def warp(u: Array, offset: Array) -> tuple[Array, Array]:
    """log(u + c) scaled to run from 0 to 1 with u, and its derivative in log c.

    Below 0 it continues along its tangent.
    """
    ratio = u / offset
    above, below = np.maximum(ratio, 0), np.minimum(ratio, 0)
    span = np.log1p(1 / offset)
    warped = (np.log1p(above) + below) / span
    return warped, (warped / (1 + offset) - above / (1 + above) - below) / span


def evening_offset(column: Array) -> float:
    """The offset that spaces a column's values most evenly, as doses in a dilution series are."""
    levels = np.unique(column)
    if len(levels) < 3:
        return STRAIGHT
    u = (levels - levels[0]) / (levels[-1] - levels[0])
    smallest = _smallest_offset(u)
    u = u[np.linspace(0, len(u) - 1, min(len(u), MOST_COMPARED)).round().astype(np.intp)]
    offsets = np.geomspace(smallest, STRAIGHT, OFFSETS_TRIED)
    misses = warp(u[:, None], offsets)[0] - np.linspace(0, 1, len(u))[:, None]
    return float(offsets[np.argmin((misses**2).sum(axis=0))])


def _smallest_offset(u: Array) -> float:
    return max(float(u[u > 0].min()) / LEAST_OFFSET, 1e-15)


@dataclass(frozen=True)
class InputMap:
    """Maps rows to the points that kernels see. Label columns pass through as they are."""

    logged: Indices
    zeros: Array
    """Where a log of each column starts from: absolute zero, for a temperature."""
    low: Array
    width: Array
    shift: Array
    warp_slots: Indices

    @classmethod
    def build(
        cls,
        x: Array,
        transforms: Sequence[tuple[str, str | None]],
        zeros: Array,
        parameters: Parameters,
    ) -> "InputMap":
        """`transforms` has each column's name, and identity, log, warp, or None for labels."""
        kinds = [kind for _, kind in transforms]
        numeric = np.array([kind is not None for kind in kinds])
        logged = np.flatnonzero([kind == "log" for kind in kinds])
        x = _with_logs(x, logged, zeros)
        low, width = x.min(axis=0) * numeric, np.ptp(x, axis=0) * numeric
        width[width == 0] = 1
        slots = np.full(len(kinds), -1)
        for k, (name, kind) in enumerate(transforms):
            if kind == "warp":
                least = _smallest_offset((x[:, k] - low[k]) / width[k])
                centre = min(evening_offset(x[:, k]), LARGEST_CENTRE)
                prior = Hyperprior(log(centre), OFFSET_SPREAD, log(least), log(STRAIGHT))
                slots[k] = parameters.add(
                    Parameter(f"warp_offset[{name}]", prior, role="warp", column=k)
                )
        return cls(logged, zeros, low, width, 0.5 * numeric, slots)

    def __call__(self, theta: Array, x: Array) -> Points:
        values, tangents = np.zeros((2, *theta.shape[:-1], *x.shape))
        values += _bounded((_with_logs(x, self.logged, self.zeros) - self.low) / self.width)
        warped = (self.warp_slots >= 0).nonzero()[0]
        if len(warped):
            offsets = np.exp(theta[..., None, self.warp_slots[warped]])
            bent, tangents[..., warped] = warp(values[..., warped], offsets)
            values[..., warped] = _bounded(bent)
        return Points(values - self.shift, tangents, self.warp_slots)


def _bounded(values: Array) -> Array:
    return np.minimum(np.maximum(values, -FARTHEST), FARTHEST)


def _with_logs(x: Array, columns: Indices, zeros: Array) -> Array:
    if len(columns):
        x = x.copy()
        x[:, columns] = np.log(x[:, columns] - zeros[columns])
    return x
