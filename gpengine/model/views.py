"""A slice through a model's response, as curves or as a heat map."""

import re
from collections.abc import Iterator

import numpy as np

from gpengine.model.dose_panels import with_doses
from gpengine.model.reader import refusal
from gpengine.model.slices import Slice
from gpengine.model.specification import Specification
from gpengine.numerics import Array, Indices
from gpengine.plots import response
from gpengine.plots.checks import place_of
from gpengine.plots.columns import Column, target_title
from gpengine.plots.response import Measured, Panel, Runs
from gpengine.plots.style import Figure, thinned
from gpengine.records import Conditions
from gpengine.tables import Feature

MOST_PANELS = 60  # on a page
MOST_POINTS = 4_000  # measured, in all panels
CURVE_STEPS, FEWEST_STEPS, STEPS_IN_ALL = 80, 25, 800
SURFACE_STEPS = 40
CRAMPED = 0.5  # of a shared axis: where a quarter of the panels fill less, each gets its own
LEVELS = np.array([0.5, 0.025, 0.975])
NO_BLEND = "The parts that are held leave no room in the blend. Lower one of them."


def surface(cut: Slice, limits: Specification | None = None) -> Figure:
    """A heat map of the median response or, with `limits`, of the chance of meeting them."""
    forecaster, columns = cut.reader.forecaster, [cut.column(k) for k in cut.varied]
    tested = forecaster.data.x[:, cut.varied]
    each = zip(columns, tested[cut.shown].T, strict=True)
    grids = [column.grid(values, SURFACE_STEPS) for column, values in each]
    pairs = np.stack(np.meshgrid(*grids), axis=2)
    x = cut.at(pairs.reshape(-1, 2))
    if not (exists := ~np.isnan(x).any(axis=1)).any():
        raise refusal("fixed", NO_BLEND)
    if not cut.reader.nesting.agrees(x).all():
        message = "These two groups are nested, so most of their pairs don't exist. Use `by`."
        raise refusal("second", message)
    x, z = cut.completed(x[exists]), np.full(len(x), np.nan)
    if limits:
        z[exists] = limits.chance_at(cut.in_a_new_group(x, cut.averaged))
        title, span, notes = "Chance of passing", (0.0, 1.0), list(cut.notes([]))
        names = " and ".join(cut.reader.features[k].column for k in cut.averaged)
        notes += [f"It is for a new {names}."] * bool(names)
    else:
        z[exists] = forecaster.ensemble.figures(Conditions(x), False, LEVELS[:1]).quantiles[:, 0]
        title, span = target_title(forecaster.schema.target), None
        notes = list(cut.notes(cut.averaged))
    is_near = cut.is_near()
    runs = Runs(*(np.unique(tested[cut.shown & own], axis=0) for own in (is_near, ~is_near)))
    return response.surface(columns, grids, z.reshape(pairs.shape[:2]), runs, title, span, notes)


class Curves:
    """The response along a slice's first column, in a panel for each level of any second."""

    def __init__(self, cut: Slice, page: int = 1) -> None:
        self._cut, self._forecaster = cut, cut.reader.forecaster
        x, dosing = self._forecaster.data.x, self._forecaster.data.dosing
        self._along, *self._by = cut.varied
        self._dosing = dosing if dosing and dosing.dose == self._along else None
        shown = cut.shown & ~self._dosing.is_control(x) if self._dosing else cut.shown
        codes = x[:, self._by[0]] if self._by else np.zeros(len(x))
        names = (self._by and cut.reader.features[self._by[0]].levels) or ("",)
        levels = sorted(np.unique(codes[shown]), key=lambda code: _as_counted(names[int(code)]))
        self.pages = -(-len(levels) // MOST_PANELS)
        if page > self.pages:
            raise refusal("page", f"There is no page {page}. The last is {self.pages}.")
        self._first, self._count = (page - 1) * MOST_PANELS, len(levels)
        self._rows = [
            np.flatnonzero((codes == code) & shown) for code in levels[self._first :][:MOST_PANELS]
        ]
        self._is_near, self._is_kin = cut.is_near(), cut.is_near(labels_only=True)

    def figures(self, draws: int, per_row: int, per_figure: int = MOST_PANELS) -> list[Figure]:
        columns = self._columns()
        panels = [
            self._panel(own, column, draws) for own, column in zip(self._rows, columns, strict=True)
        ]
        target, span = target_title(self._forecaster.schema.target), response.span_of(panels)
        notes = list(self._notes(panels))
        return [
            response.curves(panels[at : at + per_figure], target, span, per_row, notes * (not at))
            for at in range(0, len(panels), per_figure)
        ]

    def _notes(self, panels: list[Panel]) -> Iterator[str]:
        averaged = {k for own in self._rows for k in self._averaged(own)}
        yield from self._cut.notes(sorted(averaged))
        if self.pages > 1:
            name, last = self._cut.reader.features[self._by[0]].column, self._first + len(panels)
            yield f"These are levels {self._first + 1} to {last} of the {self._count:,} of {name}."
        if panels[0].column is not panels[-1].column:
            yield "Each panel's horizontal axis has its own range."
        drawn, count = sum(len(p.measured.y) for p in panels), sum(map(len, self._rows))
        if drawn < count:
            yield f"{drawn:,} of the {count:,} results are drawn, chosen at random."

    def _tested(self, own: Indices) -> Array:
        """The values that a panel's curve may cover: those run at its own lab or drug."""
        is_descriptor = self._cut.reader.features[self._along].describes  # one value at a level
        kin = own if is_descriptor else own[self._is_kin[own]]
        values = self._forecaster.data.x[kin if len(kin) else own, self._along]
        return np.append(values, [0.0] * bool(self._dosing and self._dosing.vehicle))

    def _columns(self) -> list[Column]:
        shared, x = self._cut.column(self._along), self._forecaster.data.x[:, self._along]
        has_controls = bool(self._dosing and (self._dosing.vehicle or self._dosing.blank))
        each = [np.append(x[own], [0.0] * has_controls) for own in self._rows]

        def width(values: Array) -> float:
            above = values[values > 0] if shared.smallest else values
            return float(np.ptp(shared.position(above))) if len(above) else 0.0

        if shared.feature.levels or np.quantile([*map(width, each)], 0.25) >= CRAMPED * width(x):
            return [shared] * len(each)
        return [shared.over(values) for values in each]

    def _averaged(self, own: Indices) -> list[int]:
        """The average plate's curve would miss the results of a drug that was on only one."""
        return [k for k in self._cut.averaged if np.ptp(self._forecaster.data.x[own, k])]

    def _panel(self, own: Indices, column: Column, draws: int) -> Panel:
        cut, ensemble, x = self._cut, self._forecaster.ensemble, self._forecaster.data.x
        steps = int(np.clip(STEPS_IN_ALL / len(self._rows), FEWEST_STEPS, CURVE_STEPS))
        grid = column.grid(self._tested(own), steps)
        at = cut.at(np.column_stack([grid, np.tile(x[own[0], self._by], (len(grid), 1))]))
        if not (exists := ~np.isnan(at).any(axis=1)).any():
            raise refusal("fixed", NO_BLEND)
        averaged = self._averaged(own)
        only = [k for k in cut.averaged if k not in averaged]
        at[:, only] = x[own[0], only]
        grid, at = grid[exists], cut.completed(at[exists])
        titles = (
            _panel_title(cut.reader.features[k], int(at[0, k])) for k in (*self._by, *only[-1:])
        )
        drawn = np.empty((0, len(grid)))
        if draws:
            drawn = ensemble.thinned().draws(Conditions(at), draws, 0, include_noise=False)
        panel = Panel(
            title=", ".join(titles),
            column=column,
            x=grid,
            response=ensemble.figures(Conditions(at), False, LEVELS).quantiles.T,
            measurement=self._measurement(at, own, averaged),
            draws=drawn,
            measured=self._measured(thinned(own, MOST_POINTS // len(self._rows))),
        )
        if self._dosing:
            return with_doses(panel, cut.reader, at[0], own[self._is_near[own]], averaged)
        return panel

    def _measured(self, rows: Indices) -> Measured:
        data = self._forecaster.data
        seen, places = (
            data.observed.rows(rows),
            [place_of(self._forecaster.dataset, k) for k in rows],
        )
        sides = np.zeros(len(rows)) if seen.sides is None else seen.sides
        return Measured(data.x[rows, self._along], seen.values, places, self._is_near[rows], sides)

    def _measurement(self, at: Array, own: Indices, averaged: list[int]) -> Array | None:
        """A new result's band, with the usual trials and a new level of each averaged group."""
        observed = self._forecaster.data.observed
        if observed.kind == "binary":
            return None
        runs = observed.rows(own).typical_at(self._cut.in_a_new_group(at, averaged))
        return self._forecaster.ensemble.figures(runs, True, LEVELS).quantiles.T


def _as_counted(level: str) -> str:
    """A key that puts plate 2 before plate 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), level)


def _panel_title(feature: Feature, code: int) -> str:
    """The level's name, after its column's if it is as short as "A" or "12"."""
    level = (feature.levels or ())[code]
    return f"{feature.column[:20]} {level}" if len(level) <= 3 else level
