"""A feature as an axis: even, logarithmic with a place for the zero dose, or labels."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from gpengine.numerics import Array
from gpengine.plots.style import axis, labels, plain
from gpengine.tables import Feature, Target

WIDE_RATIO = 20  # of the largest value to the smallest above zero
CROWDED = 0.25  # of the range: where half the values lie below this, an even axis hides them
DATE_TICKS = 3
SHORT_AXIS, MIDDLING_AXIS = 1.7, 2.7  # decades, under which there are ticks between the powers


def titled(column: Feature | Target) -> str:
    unit = f" ({column.unit})" if column.unit else ""
    return plain(column.column, 40) + plain(unit)


def target_title(target: Target) -> str:
    if target.trials:
        return f"{plain(target.column)} / {plain(target.trials)}"
    return ("Chance of " if target.kind == "binary" else "") + titled(target)


@dataclass(frozen=True)
class Column:
    feature: Feature
    zero_at: float | None = None
    """On a log axis, the value at which a zero is drawn."""
    smallest: float = 0.0
    """On a log axis, the smallest value above zero."""

    @classmethod
    def of(cls, feature: Feature, tested: Array, is_logged: bool) -> Self:
        distinct = np.unique(tested)
        above = distinct[distinct > 0]
        if feature.levels or feature.dates or distinct[0] < 0 or not len(above):
            return cls(feature)
        ratio, is_crowded = above[-1] / above[0], np.median(above) < CROWDED * above[-1]
        if ratio < WIDE_RATIO or not (is_crowded or (is_logged and distinct[0] > 0)):
            return cls(feature)
        return cls(feature)._logged(above)

    def _logged(self, above: Array) -> Self:
        zero_at = above[0] / max((above[-1] / above[0]) ** 0.15, 2)
        return replace(self, zero_at=float(zero_at), smallest=float(above[0]))

    def over(self, values: Array) -> Self:
        """The same kind of axis, across just these values."""
        ends, above = {"min": values.min(), "max": values.max()}, np.unique(values[values > 0])
        if self.zero_at is not None and not len(above):
            return self
        own = replace(self, feature=self.feature.model_copy(update=ends))
        return own if self.zero_at is None else own._logged(above)

    def position(self, values: Array) -> Array:
        """Where the values lie along the axis, in its own even steps."""
        return values if self.zero_at is None else np.log(self.place(values))

    def place(self, values: Array) -> Array:
        return values if self.zero_at is None else np.maximum(values, self.zero_at)

    def grid(self, tested: Array, count: int) -> Array:
        """Values at which to draw a curve, over the tested range and no further."""
        low, high = tested.min(), tested.max()
        if self.feature.levels or low == high:
            return np.unique(tested)
        if self.zero_at is None:
            return np.linspace(low, high, count)
        # Half are even, and half follow the doses, since the curve may bend among those.
        logs = np.log(np.unique(tested[tested > 0]))
        among = np.interp(np.linspace(0, len(logs) - 1, count // 2), np.arange(len(logs)), logs)
        inside = np.append(np.exp(among), np.geomspace(low or self.smallest, high, count // 2))
        return np.unique(np.clip([low, high, *inside], low, high))

    def notes(self, values: Array) -> list[str]:
        levels, name = self.feature.levels, plain(self.feature.column)
        return [
            f"{name} {plain(levels[int(v)]) if levels else self.feature.worded(v, 4)}"
            for v in values
        ]

    def axis(self, has_title: bool = True, longest: int = 14, most: int = 12) -> dict[str, Any]:
        """`longest` limits a label's length, and `most` the count of labelled decades."""
        feature = self.feature
        title = titled(feature) + ("" if self.zero_at is None else ", log scale")
        title = title if has_title else ""
        if levels := feature.levels:
            names, places = labels(levels, longest), list(range(len(levels)))
            return axis(title, tickvals=places, ticktext=names, range=[-0.6, len(levels) - 0.4])
        low, high = feature.min or 0.0, feature.max or 0.0
        if feature.dates:
            shares = np.linspace(0.15, 0.85, DATE_TICKS)  # clear of the next panel
            days = low + (high - low) * shares
            ticks = np.unique(days.round() if high - low >= DATE_TICKS else days)
            texts = [feature.worded(tick) for tick in ticks.tolist()]
            return axis(title, range=_padded(low, high), tickvals=ticks.tolist(), ticktext=texts)
        if self.zero_at is None:
            return axis(title, range=_padded(low, high))
        ends = np.log10([low or self.zero_at, high])
        first = np.log10(low or self.smallest / 1.5)  # clear of the 0
        decades = ends[1] - first
        steps = [1, 2, 5] if decades < SHORT_AXIS else [1, 3] if decades < MIDDLING_AXIS else [1]
        ticks = np.outer(10 ** np.arange(np.floor(first), ends[1] + 1), steps).ravel()
        ticks = ticks[(ticks >= 10**first / 1.05) & (ticks <= 1.05 * high)]
        ticks = ticks if len(ticks) > 1 else np.unique([low or self.smallest, high])
        every = -(-len(ticks) // most)
        marks = ({} if low else {self.zero_at: "0"}) | {
            tick: _tick(tick) * ((len(ticks) - 1 - k) % every == 0)
            for k, tick in enumerate(ticks.tolist())
        }
        shown = {"tickvals": list(marks), "ticktext": list(marks.values()), "tickangle": 0}
        return axis(title, type="log", range=_padded(*ends), **shown)


def _tick(value: float) -> str:
    if 1e-3 <= value < 1e5:
        return f"{value:.5g}"
    digits, power = f"{value:.2e}".split("e")
    return f"{float(digits):g}×".removeprefix("1×") + f"10<sup>{int(power)}</sup>"


def _padded(low: float, high: float) -> list[float]:
    margin = 0.04 * (high - low) or 1.0
    return [float(low - margin), float(high + margin)]
