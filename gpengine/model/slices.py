"""Where a plot holds the columns that it doesn't run along."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gpengine.kernels.labels import AVERAGE
from gpengine.model.reader import Reader, refusal
from gpengine.numerics import Array, Mask
from gpengine.plots.columns import Column
from gpengine.tables.cells import listing, quote

NEAR = 0.05  # of a column's axis


class Slice:
    """Some columns vary, and the others are held at a condition that was run.

    Groups are at their average. One with a single level is held at that, and one around a group
    that is shown follows it. The parts of a blend that nothing sets make up its total.
    """

    def __init__(self, reader: Reader, varied: Sequence[str], fixed: Any) -> None:
        self.reader, self.varied = reader, [reader.places[name] for name in varied]
        self._data = data = reader.forecaster.data
        cells, self._held = reader.fixed(fixed)
        for name in varied:
            if name in cells or name in reader.averaged or varied.count(name) > 1:
                message = f"{quote(name)} is given two parts in the plot. Choose one."
                raise refusal(None, message, name)
        unsaid = [k for name, k in reader.places.items() if name not in (*cells, *varied)]
        self._set = [k for k in reader.places.values() if k not in unsaid]
        typical = [k for k in unsaid if reader.features[k].role != "group"]
        is_treated = ~data.dosing.is_control(data.x) if data.dosing else slice(None)
        self._held[typical] = _typical(data.x[is_treated][:, typical])
        open_groups = [k for k in unsaid if k not in typical and self._held[k] == AVERAGE]
        following = reader.nesting.around(self.varied)
        self.averaged = [k for k in open_groups if k not in following]
        self._steady = [
            k
            for k, feature in enumerate(reader.features)
            if k not in self.varied + open_groups and (k in self._set or not feature.describes)
        ]
        self._sums = reader.forecaster.encoder.ranges.blends
        self._blends = [
            (parts, np.setdiff1d(parts, self._set), total)
            for parts, total in self._sums
            if np.isin(parts, self._set).any()
        ]
        self._of_rows = self.at(data.x[:, self.varied])
        self.shown = reader.nesting.agrees(self._of_rows)
        """Which training rows can stand in the plot, as an experiment does only in its own lab."""

    def at(self, values: Array) -> Array:
        """A whole row for each row of the varied columns. It has a NaN if no blend can be it."""
        x = np.tile(self._held, (len(values), 1))
        x[:, self.varied] = values
        for parts, filling, total in self._blends:
            shares = self._held[filling]
            shares = shares if shares.any() else self._data.x[:, filling].mean(axis=0)
            rest = total - x[:, np.setdiff1d(parts, filling)].sum(axis=1, keepdims=True)
            rest = np.where(rest < -NEAR / 4 * total, np.nan, np.maximum(rest, 0))
            x[:, filling] = rest * shares / (shares.sum() or 1)
        return x

    def completed(self, x: Array) -> Array:
        """With outer groups, and levels' own descriptors but for any that the plot sets."""
        x = self.reader.nesting.filled(x)
        return np.where(
            np.isin(np.arange(x.shape[1]), self._set), x, self.reader.schema.described(x)
        )

    def in_a_new_group(self, x: Array, averaged: list[int]) -> Array:
        x = x.copy()
        x[:, averaged] = [len(self.reader.features[k].levels or ()) for k in averaged]
        return x

    def is_near(self, labels_only: bool = False) -> Mask:
        """Which training rows have the other columns about where they are held."""
        near = np.ones(len(self._data.x), np.bool_)
        for k in self._steady:
            column = self.column(k)
            if column.feature.levels or not labels_only:
                own, held = (column.position(x[:, k]) for x in (self._data.x, self._of_rows))
                near &= np.abs(own - held) <= (0.0 if column.feature.levels else NEAR * np.ptp(own))
        return near

    def column(self, k: int) -> Column:
        feature, dosing = self.reader.features[k], self._data.dosing
        if dosing and k == dosing.dose == self.varied[0] and (dosing.vehicle or dosing.blank):
            feature = feature.model_copy(update={"min": 0.0})  # where the controls are drawn
        heaviest = self.reader.forecaster.ensemble.members[0]
        return Column.of(feature, self._data.x[:, k], heaviest.is_log_like(feature.column))

    def describe(self, order: Sequence[str]) -> dict[str, Any]:
        places = self.reader.places
        held = [name for name in order if places[name] in self._steady]
        columns = {name: self.column(k) for name, k in places.items()}
        return {
            "fixed": self.reader.row(self._held, held),
            "average_over": [name for name in order if places[name] in self.averaged],
            "blends": [
                {"columns": [self.reader.features[k].column for k in parts], "equals": total}
                for parts, total in self._sums
            ],
            "log_from": {name: own.smallest for name, own in columns.items() if own.smallest},
        }

    def notes(self, averaged: Sequence[int]) -> Iterator[str]:
        """The same in words, where only some groups are left at their average."""
        features = self.reader.features
        held = [k for k in self._steady if k not in self._filling and not features[k].constant]
        if held:
            row = self.reader.row(self._held, [features[k].column for k in held])
            each = (
                f"{k} = {v:.6g}" if isinstance(v, float) else f"{k} = {v}" for k, v in row.items()
            )
            yield f"Held: {', '.join(each)}."
        for parts, filling, total in self._blends:
            if len(filling):
                names = listing([features[k].column for k in filling])
                yield f"The blend is made up to {total:g} with {names}, in a typical run's ratio."
            else:
                names = listing([features[k].column for k in parts])
                yield f"In every run {names} sum to {total:g}, so other totals are untested."
        if averaged:
            yield f"It is for the average {' and '.join(features[k].column for k in averaged)}."

    @property
    def _filling(self) -> list[int]:
        return [k for _, filling, _ in self._blends for k in filling.tolist()]


def _typical(x: Array) -> Array:
    """The commonest row, and among equals the one nearest the middle."""
    if not x.size:
        return np.empty(0)
    rows, counts = np.unique(x, axis=0, return_counts=True)
    distances = (np.abs(rows - np.median(x, axis=0)) / (np.ptp(x, axis=0) + 1e-300)).sum(axis=1)
    return rows[np.lexsort([distances, -counts])[0]]
