"""The saved form of a typed table with the fields of its fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gpengine.errors import LimitError, Notice
from gpengine.fitted import Saved
from gpengine.limits import Limits
from gpengine.numerics import Array
from gpengine.options import FitOptions
from gpengine.tables import Dataset, Schema
from gpengine.tables.dataset import Retracted, Untried

NO_ERROR = -1.0  # since an archive's arrays are finite


class SavedTable(Saved):
    columns: Schema
    warnings: tuple[Notice, ...]
    options: FitOptions
    ids: tuple[str, ...] | None
    untried_labels: tuple[tuple[str | None, ...] | None, ...] = ()
    """For each feature and then the id, the labels that the untried rows' codes stand for."""
    added: int = 0
    retracted: tuple[tuple[str, ...], tuple[float, ...], tuple[str, ...]] = ((), (), ())
    """Their ids, batches and cells."""
    sources: tuple[str, ...] = ("",)


def write_table(dataset: Dataset, options: FitOptions) -> tuple[dict[str, Any], dict[str, Array]]:
    arrays = {"x": dataset.x, "y": dataset.y, "rows": dataset.rows.astype(float)}
    aside = dataset.retracted
    saved = SavedTable(
        columns=dataset.schema,
        warnings=dataset.warnings,
        options=options,
        ids=dataset.ids,
        untried_labels=_write_untried(dataset.untried, arrays),
        added=dataset.added,
        sources=dataset.sources,
        retracted=(
            tuple(aside),
            tuple(r.batch for r in aside.values()),
            tuple(r.cells for r in aside.values()),
        ),
    )
    for name in ("trials", "sides", "times", "batches", "source_codes"):
        if (array := getattr(dataset, name)) is not None:
            arrays[name] = array
    if dataset.errors is not None:
        arrays["errors"] = np.nan_to_num(dataset.errors, nan=NO_ERROR)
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
        "max_rows": max(len(arrays["y"]), len(arrays.get("untried", ()))),
        "max_columns": len(features),
        "max_levels": max(len(feature.levels or ()) for feature in features),
    }
    for limit, size in sizes.items():
        if size > getattr(limits, limit):
            message = (
                f"The saved model needs {limit} of {size:,}, but it is {getattr(limits, limit):,}."
            )
            raise LimitError.of("model_too_large", message)
    errors = arrays.get("errors")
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
        sides=arrays.get("sides"),
        errors=None if errors is None else np.where(errors == NO_ERROR, np.nan, errors),
        untried=_read_untried(saved, arrays),
        times=arrays.get("times"),
        batches=arrays.get("batches"),
        added=saved.added,
        sources=saved.sources,
        source_codes=arrays.get("source_codes"),
        retracted={name: Retracted(*own) for name, *own in zip(*saved.retracted, strict=True)},  # type: ignore[arg-type]
    )
    dataset.check()
    return dataset, saved.options


def check_alike(each: Sequence[Dataset]) -> None:
    """The targets of one model differ in name, and share their features and levels."""
    shapes = {
        (*((f.column, f.role, f.levels) for f in d.schema.features), d.schema.id_column)
        for d in each
    }
    if len(shapes) > 1 or len({own.schema.target.column for own in each}) < len(each):
        raise ValueError("its targets don't belong to one table")


def _write_untried(runs: Untried, arrays: dict[str, Array]) -> tuple[Any, ...]:
    labels, columns = [], []
    for cells in zip(*runs, strict=True):
        codes = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
        is_numeric = isinstance(cells[0], float)
        labels.append(None if is_numeric else tuple(codes))
        columns.append(cells if is_numeric else [codes[cell] for cell in cells])
    if runs:
        arrays["untried"] = np.array(columns, float).T
    return tuple(labels)


def _read_untried(saved: SavedTable, arrays: dict[str, Array]) -> Untried:
    if "untried" not in arrays:
        return ()
    are_numeric = [feature.levels is None for feature in saved.columns.features]
    if [labels is None for labels in saved.untried_labels] != [*are_numeric, False]:
        raise ValueError("its untried rows don't match its table")
    columns = [
        values if labels is None else [labels[int(code)] for code in values]
        for values, labels in zip(arrays["untried"].T.tolist(), saved.untried_labels, strict=True)
    ]
    return tuple(zip(*columns, strict=True))
