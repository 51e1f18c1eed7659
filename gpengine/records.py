"""The two records that pass through the engine: what was measured, and where to forecast."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Self

import numpy as np

from gpengine.numerics import Array, Indices, Mask

BOUNDS = {
    "real": (-inf, inf),
    "amount": (0.0, inf),
    "count": (0.0, inf),
    "percent": (0.0, 100.0),
    "fraction": (0.0, 1.0),
    "successes": (0.0, 1.0),
    "binary": (0.0, 1.0),
}
MOSTLY = 0.8


@dataclass(frozen=True)
class _ByRow:
    """A record whose arrays all have an entry for each row. A new array needs no more code."""

    def rows(self, which: Indices) -> Self:
        return replace(self, **{name: array[which] for name, array in self._arrays().items()})

    @classmethod
    def stacked(cls, each: Sequence[Self]) -> Self:
        """The rows of all these records, which must hold the same arrays."""
        names = each[0]._arrays()
        return replace(each[0], **{n: np.concatenate([vars(e)[n] for e in each]) for n in names})

    def repeated(self, count: int) -> Self:
        """All the rows, `count` times over."""
        arrays = self._arrays().items()
        return replace(self, **{name: np.concatenate([array] * count) for name, array in arrays})

    def _arrays(self) -> dict[str, Array]:
        return {name: field for name, field in vars(self).items() if isinstance(field, np.ndarray)}


@dataclass(frozen=True)
class Conditions(_ByRow):
    """Rows to forecast: their encoded features, and the trials that each measurement will have."""

    x: Array
    trials: Array | None = None
    """As in `Observations`. A row with NaN is forecast as a rate, and not on a grid of counts."""
    blanks: Mask | None = None
    """The shape of `x`: the cells whose value is unknown, and only a typical one in `x`."""
    errors: Array | None = None
    """As in `Observations`. A row without one is taken to have the usual error."""
    times: Array | None = None
    """In the time column's own units. A row with NaN is for the latest time."""

    def __len__(self) -> int:
        return len(self.x)

    def filled_from(self, row: Array) -> "Conditions":
        """The same rows, with each blank taking its column's value in `row`."""
        return self if self.blanks is None else replace(self, x=np.where(self.blanks, row, self.x))


@dataclass(frozen=True)
class Observations(_ByRow):
    """Each row's result on the scale of the forecasts, so a fraction where there are trials."""

    kind: str
    values: Array
    trials: Array | None = None
    """The steps to one unit of a discrete target, so 1 for a count or a binary one."""
    zero: float = 0.0
    """Where a log of the target starts from: absolute zero, for a temperature."""
    sides: Array | None = None
    """−1 where the result is only known to lie below its value, 1 above, and otherwise 0."""
    errors: Array | None = None
    """Each result's stated error, up to a common factor. NaN where a row states none."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def low(self) -> float:
        return BOUNDS[self.kind][0]

    @property
    def high(self) -> float:
        return BOUNDS[self.kind][1]

    @property
    def on_bound(self) -> Mask:
        return (self.values == self.low) | (self.values == self.high)

    @property
    def usual_range(self) -> tuple[float, float]:
        """The lowest and the highest result, less the few at each end that may be wild."""
        ordered, spare = np.sort(self.values), (len(self) + 85) // 100
        return float(ordered[spare]), float(ordered[-1 - spare])

    @property
    def is_all_or_nothing(self) -> bool:
        """Whether these are successes, and nearly every row has all of its trials or none."""
        return self.kind == "successes" and bool(self.on_bound.mean() >= MOSTLY)

    @property
    def is_measured(self) -> Mask:
        """Which rows hold a result, and not a limit."""
        return np.ones(len(self), np.bool_) if self.sides is None else self.sides == 0

    def as_reported(self, rows: Indices, forecasts: Array) -> Array:
        """Values for some rows, a row each, as the assay would report them: held to its limits.

        A measured row takes the nearest limits that others have. Holding only the censored rows'
        forecasts would reward a model for guessing which those are.
        """
        if self.sides is None:
            return forecasts
        lows = np.append(-inf, np.unique(self.values[self.sides < 0]))
        highs = np.append(np.unique(self.values[self.sides > 0]), inf)
        own = self.values[rows]
        low, high = (
            lows[np.searchsorted(lows, own, "right") - 1],
            highs[np.searchsorted(highs, own)],
        )
        return np.clip(forecasts, low[:, None], high[:, None])

    def typical_at(self, x: Array) -> Conditions:
        """New runs at these features, each with the median of these rows' trials."""
        if self.trials is None:
            return Conditions(x)
        return Conditions(x, np.full(len(x), np.ceil(np.median(self.trials))))
