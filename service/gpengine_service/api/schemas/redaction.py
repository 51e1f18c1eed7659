"""A model as a key that may not read its table sees it.

Warnings, reasons, errors and settings can all quote ids and cells. So only what is listed here is
shown, and whatever a description gains later starts hidden.
"""

from collections.abc import Collection
from typing import Any

from gpengine.model.description import targets_of

WITHHELD = "A key with the scope train can read the details."

_MODEL = (
    *("id", "name", "version", "status", "progress", "created_at", "parent", "aliases"),
    *(
        "n_rows",
        "n_censored",
        "n_untried",
        "n_retracted",
        "data_sha256",
        "id_column",
        "seed",
        "library_version",
        "fit",
    ),
)
# What a request for a forecast needs, or its reply would give.
_COLUMN = (
    *("column", "kind", "role", "trials", "unit", "zero"),
    *("levels", "nested_in", "min", "max", "imputed", "dates", "describes", "n_rows", "fit"),
)
_SETTINGS = (
    *("target", "kind", "trials", "groups", "categorical", "numeric", "features", "id_column"),
    *("units", "out_of_range", "missing", "kernel", "mean", "noise", "input_transforms"),
    *("output_transform", "likelihood", "inference", "fit_method", "seed", "time"),
    *("vehicle", "blank", "monotone"),
)
_ABOUT_NO_ROW = (
    *("targets_squeezed", "jitter_added", "sparse_inference", "version_skipped", "model_deleted"),
    *("chains_disagree", "few_effective_draws", "sampler_diverged"),
)


def without_rows(model: dict[str, Any]) -> dict[str, Any]:
    """A model's description, less everything that could quote its training rows."""
    used = {column["column"] for column in (*targets_of(model), *model["features"])}
    shown = _only(model, _MODEL) | {
        "target": _column(model["target"]),
        "features": [_column(feature) for feature in model["features"]],
        "warnings": [_notice(warning, used) for warning in model["warnings"]],
        "error": model["error"] and _notice(model["error"], used),
    }
    if model.get("targets"):
        shown["targets"] = list(map(_column, model["targets"]))
    if model.get("time"):
        shown["time"] = _column(model["time"])
    if model.get("dose"):
        shown["dose"] = model["dose"]  # its reason is one of a few sentences
    if "settings" in model:
        shown["settings"] = _only(model["settings"], _SETTINGS)
    return shown


def _column(column: dict[str, Any]) -> dict[str, Any]:
    return _only(column, _COLUMN) | {"reason": WITHHELD}


def _notice(notice: dict[str, Any], used: Collection[str]) -> dict[str, Any]:
    if notice["code"] in _ABOUT_NO_ROW:
        return notice
    column = {"column": notice["column"]} if notice.get("column") in used else {}
    return {"code": notice["code"], "message": WITHHELD} | column


def _only(fields: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name in names}
