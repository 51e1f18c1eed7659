"""From a dataset back to a table."""

from typing import Any

import numpy as np

from gpengine.tables.cells import json_value
from gpengine.tables.dataset import Dataset, Untried
from gpengine.tables.infer.kinds import PERCENT_CELLS
from gpengine.tables.schema import Schema
from gpengine.tables.table import Cells, Table

SIGNS = {-1: "<", 0: "", 1: ">"}


def training_table(dataset: Dataset) -> Table:
    """The rows as they were used. Preparing them again gives a dataset with the same hash."""
    schema, target = dataset.schema, dataset.schema.target
    columns: dict[str, Cells] = {}
    if schema.id_column is not None and dataset.ids is not None:
        columns[schema.id_column] = list(dataset.ids)
    if schema.time is not None and dataset.times is not None:
        columns[schema.time.column] = list(map(schema.time.shown, dataset.times.tolist()))
    blanks = np.zeros(dataset.x.shape, np.bool_) if dataset.blanks is None else dataset.blanks
    for feature, values, blank in zip(schema.features, dataset.x.T, blanks.T, strict=True):
        if feature.dates:
            pairs = zip(values.tolist(), blank, strict=True)
            columns[feature.column] = [None if no else feature.shown(days) for days, no in pairs]
        elif feature.levels is None:
            columns[feature.column] = np.where(blank, np.nan, values)
        else:
            labels = np.array([*feature.levels, None], object)
            columns[feature.column] = labels[np.where(blank, -1, values).astype(np.intp)].tolist()
    if target.trials is not None and dataset.trials is not None:
        columns[target.trials] = [int(total) for total in dataset.trials.tolist()]
    columns[target.column] = _results(dataset)
    if target.standard_error is not None and dataset.errors is not None:
        columns[target.standard_error] = dataset.errors.copy()
    return Table(columns, len(dataset.y))


def download_table(dataset: Dataset) -> Table:
    """The training table, with any replicates that share an id side by side, as `y #1`, `y #2`."""
    table, target = training_table(dataset), dataset.schema.target.column
    _, firsts, counts = np.unique(dataset.rows, return_index=True, return_counts=True)
    if dataset.ids is None or counts.max() == 1:
        return table
    cells, wide = table.columns[target], table.take(firsts)
    columns = {name: own for name, own in wide.columns.items() if name != target}
    for k in range(counts.max()):
        each = zip(firsts.tolist(), counts.tolist(), strict=True)
        columns[f"{target} #{k + 1}"] = [cells[at + k] if k < count else None for at, count in each]
    return Table(columns, len(wide))


def untried_table(schema: Schema, runs: Untried) -> Table:
    """The runs that have no result yet, as rows to predict or to suggest from."""
    columns: dict[str, Cells] = (
        {schema.id_column: [r[-1] for r in runs]} if schema.id_column else {}
    )
    for j, feature in enumerate(schema.features):
        columns[feature.column] = [feature.shown(run[j]) for run in runs]
    return Table(columns, len(runs))


def json_rows(table: Table) -> list[dict[str, Any]]:
    rows = zip(*(map(json_value, cells) for cells in table.columns.values()), strict=True)
    return [dict(zip(table.columns, row, strict=True)) for row in rows]


def _results(dataset: Dataset) -> Cells:
    target, n = dataset.schema.target, len(dataset.y)
    is_whole = target.kind in ("successes", "count", "binary")
    values: list[Any] = [int(y) if is_whole else y for y in dataset.y.tolist()]
    sides = np.zeros(n) if dataset.sides is None else dataset.sides
    in_cells = dataset.errors is not None and target.standard_error is None
    errors = dataset.errors if dataset.errors is not None and in_cells else np.full(n, np.nan)
    ending = "%" * (target.reason == PERCENT_CELLS)  # Nothing else says that they are percents.
    for k, (side, error) in enumerate(zip(sides.tolist(), errors.tolist(), strict=True)):
        after = ("" if np.isnan(error) else f" ± {error!r}") + ending
        if side or after:
            values[k] = f"{SIGNS[side]}{values[k]!r}{after}"
    return values
