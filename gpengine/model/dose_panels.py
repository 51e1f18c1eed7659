"""What a panel along a dose gains: its controls, a line for each of its plates, and its IC50."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gpengine.model.questions.lines import Line, Lines
from gpengine.model.questions.potency import Assessor
from gpengine.model.reader import Reader
from gpengine.numerics import Array, Indices
from gpengine.plots.checks import place_of
from gpengine.plots.columns import Column
from gpengine.plots.response import Controls, Mark, Panel
from gpengine.plots.style import thinned
from gpengine.records import Conditions

MOST_SERIES, SERIES_STEPS = 12, 40  # in one panel
MOST_CONTROLS = 100  # of each kind, in one panel
LEVELS = np.array([0.5, 0.025, 0.975])


def with_doses(
    panel: Panel, reader: Reader, at: Array, own: Indices, averaged: Sequence[int]
) -> Panel:
    """`at` is a row of the panel's curve, and `own` its training rows that lie near that."""
    lines, x = Lines(reader, panel.column.feature.column), reader.forecaster.data.x
    if not len(own):
        return panel
    line = Line({}, Conditions(at[None]), np.unique(x[own, lines.place]), ())
    found = Assessor(lines, 0.5, False, LEVELS, 0).assess(line, None)
    # Half way along a curve that has only begun to fall would look like a potency.
    is_unfinished = any(warning.code == "plateau_not_reached" for warning in found.warnings)
    name, dose = ("IC50", found.ic) if found.ic or is_unfinished else ("EC50", found.ec)
    return replace(
        panel,
        controls=_controls(lines, own),
        series=_series(lines, panel.column, at, own, averaged),
        mark=Mark(name, dose.median, dose.lower, dose.upper) if dose else None,
    )


def _controls(lines: Lines, own: Indices) -> list[Controls]:
    """The vehicle's and the blank's rows that share their plates with these."""
    forecaster, dosing, found = lines.reader.forecaster, lines.dosing, []
    x = forecaster.data.x
    assert dosing is not None
    for name, cells in (("Vehicle", dosing.at_vehicle), ("Blank", dosing.at_blank)):
        if cells:
            wanted = set(map(tuple, dosing.as_control(x[own], cells).tolist()))
            rows = np.flatnonzero(dosing.is_control(x))
            there = np.where(np.arange(x.shape[1]) == dosing.dose, cells[dosing.dose], x[rows])
            rows = thinned(rows[[tuple(row) in wanted for row in there.tolist()]], MOST_CONTROLS)
            values = forecaster.data.observed.values[rows]
            found.append(Controls(name, values, [place_of(forecaster.dataset, k) for k in rows]))
    return found


def _series(
    lines: Lines, column: Column, at: Array, own: Indices, averaged: Sequence[int]
) -> list[tuple[Array, Array]]:
    """The median curve of each lab or plate that the panel averages over, across its own doses."""
    forecaster, found = lines.reader.forecaster, []
    x = forecaster.data.x[own]
    plates, of_row = np.unique(x[:, averaged], axis=0, return_inverse=True)
    for k, plate in enumerate(plates) if 1 < len(plates) <= MOST_SERIES else ():
        grid = column.grid(x[of_row.ravel() == k, lines.place], SERIES_STEPS)
        rows = np.tile(at, (len(grid), 1))
        rows[:, lines.place], rows[:, averaged] = grid, plate
        found.append((grid, forecaster.ensemble.typical(rows)))
    return found
