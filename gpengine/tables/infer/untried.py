"""Runs that are listed in a table, but have no result yet."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gpengine.limits import Limits
from gpengine.tables.dataset import Dataset, Untried
from gpengine.tables.infer.column_units import in_own_unit, own_unit
from gpengine.tables.infer.measurements import are_untried
from gpengine.tables.problems import Problems
from gpengine.tables.schema import Feature, Schema
from gpengine.tables.table import Form, Table
from gpengine.tables.values.column import Column
from gpengine.tables.values.forms import form_of
from gpengine.tables.values.labels import LevelIndex, read_id
from gpengine.tables.values.measurements import read_measurements
from gpengine.tables.values.numerals import read_numbers

Run = tuple[Any, ...]
"""A value for each feature, and then the id or None."""


def read_untried(
    table: Table, results: Sequence[str], schema: Schema, units: Mapping[str, str], limits: Limits
) -> Untried:
    """The untried rows that give every condition, in the model's units and spellings."""
    if not len(rows := np.flatnonzero(are_untried(table, results)).tolist()):
        return ()
    # Whole columns are read, since the other rows show how a number or a date is written.
    whole = [_values(table, each, units.get(each.column), limits) for each in schema.features]
    columns = [[values[k] for k in rows] for values in whole]
    ids = [table.columns[schema.id_column][k] if schema.id_column else None for k in rows]
    runs = zip(*columns, (read_id(cell) or None for cell in ids), strict=True)
    return tuple(run for run in runs if None not in run[:-1])


def still_untried(held: Untried, listed: Untried, grown: Dataset, added: Sequence[int]) -> Untried:
    """The runs that are left, once the rows of `grown` at the indices `added` have results.

    A run is known by its id or, without one, by its conditions. One listed again is the same run.
    """
    features, done = grown.schema.features, set(grown.ids or ())
    results = Counter(
        (*(_value(f, x) for f, x in zip(features, row, strict=True)), None)
        for row in (grown.x[list(added)].tolist() if held else ())
    )
    renamed = {run[-1] for run in listed if run[-1] is not None}
    left = Counter(run for run in held if run[-1] not in renamed) - results
    return tuple(run for run in (left | Counter(listed)).elements() if run[-1] not in done)


def _value(feature: Feature, x: float) -> float | str:
    return x if feature.levels is None else feature.levels[int(x)]


def _values(table: Table, feature: Feature, unit: str | None, limits: Limits) -> list[Any]:
    name = feature.column
    if name not in table.columns:
        return [_value(feature, feature.min or 0)] * len(table)
    if feature.levels is None:
        cells, order = table.columns[name], table.forms.get(name, Form()).date_order
        form = form_of(feature, unit)._replace(date_order=order)
        numbers = read_measurements(cells, table.decimal_comma, name, form)
        if numbers.unit and own_unit(feature, numbers.unit) is None:
            numbers = read_numbers(cells, table.decimal_comma)  # such cells can't be converted
        x = in_own_unit(feature, unit or numbers.unit, numbers.values, Problems(table))
        return [None if np.isnan(value) else value for value in x.tolist()]
    column = Column(table, name)
    index, labels = LevelIndex(feature.levels, column.case_sensitive), column.labels
    levels = [
        label if (code := index.find(label)) is None else feature.levels[code]
        for label in labels.levels[: 2 * limits.max_levels]
    ]
    return [levels[code] if 0 <= code < len(levels) else None for code in labels.codes.tolist()]
