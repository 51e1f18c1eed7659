"""Adding forecasts to a pandas or Polars frame, with neither library imported."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gpengine.errors import InputError, Notice
from gpengine.model.results import FIGURES


def is_frame(table: Any) -> bool:
    return hasattr(table, "get_columns") or hasattr(table, "iloc")


def flat_columns(
    predictions: list[dict[str, Any]], levels: Sequence[float], checked: bool
) -> dict[str, Any]:
    """The columns that a file gets, without their prefix. A bad row's figures are NaN."""
    present = {name for row in predictions for name in row}
    columns = _figures(predictions, levels, checked)
    for target in predictions[0].get("by_target", ()):
        own = _figures([row["by_target"][target] for row in predictions], levels, False)
        columns |= {f"{target}_{name}": cells for name, cells in own.items()}
    if checked:
        columns["outside_interval"] = [row.get("outside_interval") for row in predictions]
    for name in ("warnings", "errors"):
        if name in present:
            columns[name] = [_one_cell(row.get(name, ())) for row in predictions]
    return columns | {"model": [row["model"] for row in predictions]}


def _figures(rows: list[dict[str, Any]], levels: Sequence[float], checked: bool) -> dict[str, Any]:
    present, columns = {name for row in rows for name in row}, {}
    for name in FIGURES:
        if name == "quantiles":
            for k, level in enumerate(levels):
                values = [row[name][k] if row.get(name) else None for row in rows]
                columns[f"q{float(level)!r}"] = np.array(values, dtype=float)
        elif name in present or (checked and name == "percentile"):
            columns[name] = np.array([row.get(name) for row in rows], dtype=float)
    return columns


def with_columns(frame: Any, columns: dict[str, Any], prefix: str) -> Any:
    """A copy of the frame with these columns added. Its own cells are never sent back."""
    added = {prefix + name: values for name, values in columns.items()}
    if clashes := [name for name in added if name in frame.columns]:
        message = "The table already has a column '{}'. Remove it, or choose another prefix."
        raise InputError(Notice("prefix_clash", message.format(n), column=n) for n in clashes)
    if hasattr(frame, "get_columns"):
        return frame.hstack(type(frame)(added).fill_nan(None))
    return frame.assign(**added)


def _one_cell(notices: Sequence[dict[str, Any]]) -> str:
    return " ".join(f"{notice['code']}: {notice['message']}" for notice in notices)
