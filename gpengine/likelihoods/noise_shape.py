"""How log noise changes with the response, the inputs or the lab: a weighted sum of features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gpengine.numerics import Array, Indices
from gpengine.parameters import Hyperprior, Parameter, Parameters

# In log variance. Along a curve the noise may change several times over, and among labs far less.
STEP = Hyperprior(0.0, 1.6, -12.0, 12.0, degrees=3)  # from one end of a curve to the other
LEVEL = Hyperprior(0.0, 0.5, -6.0, 6.0)
BUMPS = {0: 3, 40: 5, 90: 7}  # from so many rows up, since each bump needs about ten
SHARPNESS = 1.5  # of a bump, which then falls to a fifth at the next: smooth, but still local
MOST_CURVED_INPUTS = 3  # with more inputs, each gets only a high and a low end
MOST_KNOTS = 50  # quantiles, enough to space a column's values evenly


@dataclass(frozen=True)
class Curve:
    """Overlapping bumps along one column, or along the response. Level beyond the data."""

    column: int | None
    knots: Array
    """Values that are spaced evenly on the bumps' axis."""
    count: int

    def features(self, x: Array, level: Array | None) -> Array:
        values = level if self.column is None else x[:, self.column]
        assert values is not None
        position = np.interp(values, self.knots, np.linspace(0, self.count - 1, len(self.knots)))
        bumps = np.exp(-SHARPNESS * (position[..., None] - np.arange(self.count)) ** 2)
        return bumps / bumps.sum(axis=-1, keepdims=True)


@dataclass(frozen=True)
class Levels:
    """One feature for each known label. A new one has the typical noise."""

    column: int
    count: int

    def features(self, x: Array, level: Array | None) -> Array:
        return (x[:, self.column, None] == np.arange(self.count)).astype(float)


@dataclass(frozen=True)
class NoiseShape:
    """The features of log noise, and the slots of their weights in θ."""

    parts: Sequence[Curve | Levels]
    slots: Indices

    @classmethod
    def build(
        cls,
        parameters: Parameters,
        conditions: Array,
        rows: int,
        pilot: Array | None,
        inputs: Mapping[str, int],
        labels: Mapping[str, tuple[int, Sequence[str]]],
    ) -> "NoiseShape":
        """Add the weights to θ. `pilot` is a first fit's means, if noise follows the response."""
        count = max(bumps for fewest, bumps in BUMPS.items() if rows >= fewest)
        curves = {}
        if pilot is not None:
            curves["response"] = Curve(None, np.array([pilot.min(), pilot.max()]), count)
        for name, column in inputs.items():
            values = np.unique(conditions[:, column])
            knots = np.quantile(values, np.linspace(0, 1, min(len(values), MOST_KNOTS)))
            bumps = min(len(values), count if len(inputs) <= MOST_CURVED_INPUTS else 2)
            curves[f"input {name}"] = Curve(column, knots, bumps)
        slots: list[int] = []
        for name, curve in curves.items():
            # Each bump is drawn towards the last, so the curve is level unless the data object.
            step = replace(STEP, scale=STEP.scale / np.sqrt(max(curve.count - 1, 1)))
            slots.append(parameters.add(Parameter(f"noise_factor[{name}, 1]", step, fixed=0.0)))
            for k in range(2, curve.count + 1):
                bump = Parameter(f"noise_factor[{name}, {k}]", step, parent=slots[-1])
                slots.append(parameters.add(bump))
        for name, (_, names) in labels.items():
            slots += [parameters.add(Parameter(f"noise_factor[{name}={n}]", LEVEL)) for n in names]
        levels = [Levels(column, len(names)) for column, names in labels.values()]
        return cls([*curves.values(), *levels], np.array(slots, dtype=np.intp))

    def features(self, x: Array, level: Array | None) -> Array:
        each = [part.features(x, level) for part in self.parts] or [np.empty((len(x), 0))]
        rows = each[0].shape[:-1]  # the response comes first, and it alone differs over a batch
        return np.concatenate([np.broadcast_to(f, (*rows, f.shape[-1])) for f in each], axis=-1)
