"""The saved form of a typed table with the fields of its fit."""

from typing import Any

import numpy as np

from gpengine.errors import LimitError, Notice
from gpengine.fitted import Saved
from gpengine.limits import Limits
from gpengine.numerics import Array
from gpengine.options import FitOptions
from gpengine.tables import Dataset, Schema


class SavedTable(Saved):
    columns: Schema
    warnings: tuple[Notice, ...]
    options: FitOptions
    ids: tuple[str, ...] | None


def write_table(dataset: Dataset, options: FitOptions) -> tuple[dict[str, Any], dict[str, Array]]:
    saved = SavedTable(
        columns=dataset.schema, warnings=dataset.warnings, options=options, ids=dataset.ids
    )
    arrays = {"x": dataset.x, "y": dataset.y, "rows": dataset.rows.astype(float)}
    if dataset.trials is not None:
        arrays["trials"] = dataset.trials
    if dataset.blanks is not None:
        arrays["blanks"] = dataset.blanks.astype(float)
    if dataset.lines is not None:
        arrays["lines"] = dataset.lines.astype(float)
    return saved.model_dump(mode="json"), arrays


def read_saved_table(
    header: dict[str, Any], arrays: dict[str, Array], limits: Limits
) -> tuple[Dataset, FitOptions]:
    saved = SavedTable.model_validate(header)
    features = saved.columns.features
    sizes = {
        "max_rows": len(arrays["y"]),
        "max_columns": len(features),
        "max_levels": max(len(feature.levels or ()) for feature in features),
    }
    for limit, size in sizes.items():
        if size > getattr(limits, limit):
            message = (
                f"The saved model needs {limit} of {size:,}, but it is {getattr(limits, limit):,}."
            )
            raise LimitError.of("model_too_large", message)
    dataset = Dataset(
        schema=saved.columns,
        x=arrays["x"],
        y=arrays["y"],
        trials=arrays.get("trials"),
        rows=arrays["rows"].astype(np.int64),
        warnings=saved.warnings,
        ids=saved.ids,
        blanks=arrays["blanks"].astype(bool) if "blanks" in arrays else None,
        lines=arrays["lines"].astype(np.int64) if "lines" in arrays else None,
    )
    dataset.check()
    return dataset, saved.options
