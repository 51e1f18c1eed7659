"""A slice through a model's response: the columns along which it runs, and where the rest are."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gpengine.kernels.labels import AVERAGE
from gpengine.model.dose_panels import with_doses
from gpengine.model.reader import Reader, refusal
from gpengine.model.specification import Specification
from gpengine.numerics import Array, Indices, Mask
from gpengine.plots import response
from gpengine.plots.columns import Column, target_title
from gpengine.plots.response import Measured, Panel
from gpengine.plots.style import Figure, thinned
from gpengine.records import Conditions
from gpengine.tables import Feature
from gpengine.tables.cells import quote

MOST_PANELS = 60
MOST_POINTS = 4_000  # measured, in all panels
CURVE_STEPS, FEWEST_STEPS, STEPS_IN_ALL = 80, 25, 800
SURFACE_STEPS = 40
NEAR = 0.05  # of a column's axis
LEVELS = np.array([0.5, 0.025, 0.975])


class View:
    """Plots the response along some columns, with the others held at a condition that was run.

    Groups are at their average. One with a single level is held at that, and one around a group
    that is shown follows it.
    """

    def __init__(self, reader: Reader, varied: Sequence[str], fixed: Any) -> None:
        self._reader, self._varied = reader, [reader.places[name] for name in varied]
        forecaster = reader.forecaster
        self._data, self._rows = forecaster.data, forecaster.dataset.rows
        self._ensemble = forecaster.ensemble
        self._target = target_title(reader.schema.target)
        cells, self._held = reader.fixed(fixed)
        for name in varied:
            if name in cells or name in reader.averaged or varied.count(name) > 1:
                raise refusal(
                    None, f"{quote(name)} is given two parts in the plot. Choose one.", name
                )
        unsaid = [k for name, k in reader.places.items() if name not in (*cells, *varied)]
        self._set = [k for k in reader.places.values() if k not in unsaid]
        typical = [k for k in unsaid if reader.features[k].role != "group"]
        dosing = self._data.dosing
        self._dosing = dosing if dosing and dosing.dose == self._varied[0] else None
        is_treated = ~dosing.is_control(self._data.x) if dosing else slice(None)
        self._held[typical] = _typical(self._data.x[is_treated][:, typical])
        open_groups = [k for k in unsaid if k not in typical and self._held[k] == AVERAGE]
        following = reader.nesting.around(self._varied)
        self._averaged = [k for k in open_groups if k not in following]
        self._others = [k for k in range(len(self._held)) if k not in self._varied + open_groups]
        x = np.tile(self._held, (len(self._data.x), 1))
        x[:, self._varied] = self._data.x[:, self._varied]
        self._shown = reader.nesting.agrees(x)

    def describe(self, order: Sequence[str]) -> dict[str, Any]:
        places = self._reader.places
        held = [name for name in order if places[name] in self._steady]
        return {
            "fixed": self._reader.row(self._held, held),
            "average_over": [name for name in order if places[name] in self._averaged],
        }

    def curves(self, draws: int, per_row: int, per_figure: int = MOST_PANELS) -> list[Figure]:
        panels, column = list(self._panels(draws)), self._column(self._varied[0])
        shown = np.concatenate([self._data.observed.values, *(p.response[0] for p in panels)])
        margin = 0.08 * float(np.ptp(shown)) or 1.0
        span = [float(shown.min()) - margin, float(shown.max()) + margin]
        return [
            response.curves(panels[at : at + per_figure], column, self._target, span, per_row)
            for at in range(0, len(panels), per_figure)
        ]

    def surface(self, limits: Specification | None = None) -> Figure:
        """A heat map of the median response or, with `limits`, of the chance of meeting them."""
        nesting, columns = self._reader.nesting, [self._column(k) for k in self._varied]
        tested = self._data.x[self._shown][:, self._varied]
        grids = [c.grid(values, SURFACE_STEPS) for c, values in zip(columns, tested.T, strict=True)]
        pairs = np.stack(np.meshgrid(*grids), axis=2)
        x = np.tile(self._held, (pairs.size // 2, 1))
        x[:, self._varied] = pairs.reshape(-1, 2)
        if not nesting.agrees(x).all():
            message = "These two groups are nested, so most of their pairs don't exist. Use `by`."
            raise refusal("second", message)
        x, title = self._described(nesting.filled(x)), self._target
        if limits:
            z, title = (
                limits.chance_at(self._in_a_new_group(x, self._averaged)),
                "Chance of passing",
            )
        else:
            z = self._ensemble.figures(Conditions(x), False, LEVELS[:1]).quantiles
        marks, span = np.unique(tested, axis=0), (0.0, 1.0) if limits else None
        return response.surface(columns, grids, z.reshape(pairs.shape[:2]), marks, title, span)

    def _described(self, x: Array) -> Array:
        """The rows with their levels' own descriptors, but for any that the plot sets."""
        return np.where(
            np.isin(np.arange(x.shape[1]), self._set), x, self._reader.schema.described(x)
        )

    def _in_a_new_group(self, x: Array, averaged: list[int]) -> Array:
        x = x.copy()
        x[:, averaged] = [len(self._reader.features[k].levels or ()) for k in averaged]
        return x

    def _panels(self, draws: int) -> Iterator[Panel]:
        x, (along, *by) = self._data.x, self._varied
        codes, shown = x[:, by[0]] if by else np.zeros(len(x)), self._shown
        if self._dosing:
            shown = shown & ~self._dosing.is_control(x)
        levels, counts = np.unique(codes[shown], return_counts=True)
        levels = np.sort(levels[np.argsort(-counts, kind="stable")[:MOST_PANELS]])
        steps = int(np.clip(STEPS_IN_ALL / len(levels), FEWEST_STEPS, CURVE_STEPS))
        column, is_near = self._column(along), self._is_near()
        for code in levels:
            own = np.flatnonzero((codes == code) & shown)
            has_vehicle = bool(self._dosing and self._dosing.vehicle)
            grid = column.grid(np.append(x[own, along], [0.0] * has_vehicle), steps)
            at = np.tile(self._held, (len(grid), 1))
            # The average plate's curve would miss the results of a drug that was on only one.
            only = [k for k in self._averaged if self._dosing and not np.ptp(x[own, k])]
            at[:, along], at[:, by], at[:, only] = grid, code, x[own[0], only]
            at, averaged = (
                self._described(self._reader.nesting.filled(at)),
                [k for k in self._averaged if k not in only],
            )
            titles = (
                _panel_title(self._reader.features[k], int(at[0, k])) for k in (*by, *only[-1:])
            )
            drawn = np.empty((0, len(grid)))
            if draws:
                drawn = self._ensemble.thinned().draws(
                    Conditions(at), draws, 0, include_noise=False
                )
            some = thinned(own, MOST_POINTS // len(levels))
            seen = self._data.observed.rows(some)
            sides = np.zeros(len(some)) if seen.sides is None else seen.sides
            panel = Panel(
                title=", ".join(titles),
                x=grid,
                response=self._ensemble.figures(Conditions(at), False, LEVELS).quantiles.T,
                measurement=self._measurement(at, own, averaged),
                draws=drawn,
                measured=Measured(
                    x[some, along], seen.values, self._rows[some], is_near[some], sides
                ),
            )
            if self._dosing:
                panel = with_doses(panel, self._reader, column, at[0], own[is_near[own]], averaged)
            yield panel

    def _measurement(self, at: Array, own: Indices, averaged: list[int]) -> Array | None:
        """A new result's band, with the usual trials and a new level of each averaged group."""
        if self._data.observed.kind == "binary":
            return None
        runs = self._data.observed.rows(own).typical_at(self._in_a_new_group(at, averaged))
        return self._ensemble.figures(runs, True, LEVELS).quantiles.T

    @property
    def _steady(self) -> list[int]:
        """The columns that are held, less the descriptors that follow their factor."""
        return [k for k in self._others if k in self._set or not self._reader.features[k].describes]

    def _is_near(self) -> Mask:
        near = np.ones(len(self._data.x), np.bool_)
        for k in self._steady:
            column, values = self._column(k), np.append(self._data.x[:, k], self._held[k])
            places = values if column.zero_at is None else np.log(column.place(values))
            reach = 0.0 if column.feature.levels else NEAR * np.ptp(places[:-1])
            near &= np.abs(places[:-1] - places[-1]) <= reach
        return near

    def _column(self, k: int) -> Column:
        feature, heaviest = self._reader.features[k], self._ensemble.members[0]
        if self._dosing and k == self._dosing.dose and (self._dosing.vehicle or self._dosing.blank):
            feature = feature.model_copy(update={"min": 0.0})  # where the controls are drawn
        return Column.of(feature, self._data.x[:, k], heaviest.is_log_like(feature.column))


def _panel_title(feature: Feature, code: int) -> str:
    """The level's name, after its column's if it is as short as "A" or "12"."""
    level = (feature.levels or ())[code]
    return f"{feature.column[:20]} {level}" if len(level) <= 3 else level


def _typical(x: Array) -> Array:
    """The commonest row, and among equals the one nearest the middle."""
    if not x.size:
        return np.empty(0)
    rows, counts = np.unique(x, axis=0, return_counts=True)
    distances = (np.abs(rows - np.median(x, axis=0)) / (np.ptp(x, axis=0) + 1e-300)).sum(axis=1)
    return rows[np.lexsort([distances, -counts])[0]]
