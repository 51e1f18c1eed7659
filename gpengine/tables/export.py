"""From a dataset back to a table."""

import numpy as np

from gpengine.tables.dataset import Dataset
from gpengine.tables.infer.kinds import PERCENT_CELLS
from gpengine.tables.table import Cells, Table


def training_table(dataset: Dataset) -> Table:
    """The rows as they were used. Preparing them again gives a dataset with the same hash."""
    schema, target = dataset.schema, dataset.schema.target
    columns: dict[str, Cells] = {}
    if schema.id_column is not None and dataset.ids is not None:
        columns[schema.id_column] = list(dataset.ids)
    blanks = np.zeros(dataset.x.shape, np.bool_) if dataset.blanks is None else dataset.blanks
    for feature, values, blank in zip(schema.features, dataset.x.T, blanks.T, strict=True):
        if feature.levels is None:
            columns[feature.column] = np.where(blank, np.nan, values)
        else:
            labels = np.array([*feature.levels, None], object)
            columns[feature.column] = labels[np.where(blank, -1, values).astype(np.intp)].tolist()
    if target.trials is not None and dataset.trials is not None:
        columns[target.trials] = [int(total) for total in dataset.trials.tolist()]
    if target.reason == PERCENT_CELLS:  # Nothing else says that they are percents.
        columns[target.column] = [f"{value!r}%" for value in dataset.y.tolist()]
    elif target.kind in ("successes", "count", "binary"):
        columns[target.column] = [int(count) for count in dataset.y.tolist()]
    else:
        columns[target.column] = dataset.y.copy()
    return Table(columns, len(dataset.y))
