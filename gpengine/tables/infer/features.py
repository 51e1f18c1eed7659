"""Turns a training column into a feature and its values, once its role is known."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import Choice, Notice
from gpengine.limits import Limits
from gpengine.tables.cells import listing, quote, shorten
from gpengine.tables.infer import headers
from gpengine.tables.infer.selection import Selection
from gpengine.tables.problems import Problems
from gpengine.tables.schema import Feature, Role
from gpengine.tables.values.column import Column
from gpengine.tables.values.labels import BLANK
from gpengine.tables.values.numerals import Status

WAYS_ON = "Fill it in, or pass missing=drop to leave the row out or missing=impute to assume one."

_QUANTITY = re.compile(r"[-+]?\d+(?:[.,]\d+)? ?(?:[°º]?[CFK]|[munpµμ]?(?:M|[glLs](?:/\w+)?)|h|min)")


class Values(NamedTuple):
    """A column's numbers, or its indices into sorted `levels`. NaN where there is none."""

    x: NDArray[np.float64]
    levels: tuple[str, ...] | None = None


def blank_cells(column: Column, role: Role) -> NDArray[np.bool_]:
    if role == "numeric":
        return column.numbers.status == Status.BLANK
    return column.labels.codes == BLANK


def read_values(
    column: Column, role: Role, problems: Problems, *, allow_blanks: bool, advice: str = ""
) -> Values:
    """Read a column for its role, and flag each unusable cell. `advice` is for a stray word."""
    name = column.name
    if role == "numeric":
        problems.flag_non_numbers(name, column.numbers, advice)
        problems.flag_mixed_percents(name, column.numbers)
        values = Values(column.numbers.values)
    else:
        labels = column.labels
        problems.flag_non_labels(name, labels)
        values = Values(np.where(labels.codes < 0, np.nan, labels.codes), labels.levels)
    if not allow_blanks:
        problems.flag_blanks(blank_cells(column, role), name, WAYS_ON)
    return values


def read_times(column: Column, problems: Problems) -> Values:
    problems.flag_blanks(
        blank_cells(column, "numeric"), column.name, "Every result needs its time."
    )
    return read_values(column, "numeric", problems, allow_blanks=True)


def summarise(
    given: dict[str, Any], values: Values, impute: bool, limits: Limits, problems: Problems
) -> Feature | None:
    """The feature with the `given` fields, and the range or levels of the values, if it has any."""
    name, levels = given["column"], values.levels
    known = values.x[~np.isnan(values.x)]
    if not len(known):
        if impute:
            message = f"{quote(name)} has no value to impute from. Fill it in, or leave it out."
            problems.add(Notice("missing_value", message, column=name))
        return None
    if levels is None:
        median = float(np.median(known)) if impute else None
        return Feature(**given, min=float(known.min()), max=float(known.max()), imputed=median)
    if len(levels) > limits.max_levels:
        message = (
            f"{quote(name)} has {len(levels):,} different labels, and the limit "
            f"(max_levels) is {limits.max_levels:,}. Merge some, or name the column in `ignore`."
        )
        problems.add(Notice("too_many_levels", message, column=name, max=limits.max_levels))
        return None
    commonest = levels[np.bincount(known.astype(np.intp)).argmax()] if impute else None
    return Feature(**given, levels=levels, imputed=commonest)


def imputed_warning(
    feature: Feature, blank: NDArray[np.bool_], selection: Selection
) -> list[Notice]:
    if feature.imputed is None or not blank.any():
        return []
    if isinstance(feature.imputed, str):
        value = f"its commonest label, {quote(feature.imputed)}"
    else:
        value = f"its median, {feature.worded(feature.imputed)}"
    message = (
        f"{quote(feature.column)} is blank, and is taken to be {value}, in "
        f"{selection.named(selection.rows[blank])}."
    )
    return [selection.notice("blanks_imputed", message, blank, feature.column)]


def constant_warning(feature: Feature) -> list[Notice]:
    if not feature.constant:
        return []
    only = (
        feature.worded(feature.min or 0, 15) if feature.levels is None else quote(feature.levels[0])
    )
    message = (
        f"{quote(feature.column)} is always {only}, so the model has learned nothing about its "
        "effect. Rows to predict may leave it out."
    )
    return [Notice("constant_column", message, column=feature.column)]


def merged_warning(column: str, respelled: dict[str, str]) -> list[Notice]:
    if not respelled:
        return []
    pairs = [f"{shorten(rare)} as {shorten(usual)}" for rare, usual in sorted(respelled.items())]
    message = (
        f"Labels of {quote(column)} that differ only in case or spacing are read as one: "
        f"{listing(pairs)}."
    )
    apart = Choice("They are different", {"case_sensitive": [column]})
    return [Notice("labels_merged", message, column=column, choices=(apart,))]


def _holds_serial_dates(feature: Feature) -> bool:
    return headers.names_a_date(feature.column) and 20_000 < (feature.min or 0) < 80_000


def feature_warnings(feature: Feature, column: Column, inferred: bool) -> list[Notice]:
    name, levels, messages = quote(feature.column), feature.levels, {}
    warnings = constant_warning(feature)
    if levels is not None:
        warnings += merged_warning(feature.column, column.labels.respelled)
    elif inferred and not feature.constant and _holds_serial_dates(feature):
        messages["looks_like_date"] = (
            f"{name} holds numbers, so forecasts depend on it. If they are only dates, as a "
            "spreadsheet counts them, name it in `ignore`."
        )
    quantities = sum(bool(_QUANTITY.fullmatch(level)) for level in levels or ())
    if levels and inferred and not feature.constant and quantities > len(levels) / 2:
        messages["numbers_as_labels"] = (
            f"{name} holds text like {quote(levels[0])} among other labels, so it is read as "
            "labels. To forecast between its values, write each as an amount."
        )
    return warnings + [Notice(code, text, column=feature.column) for code, text in messages.items()]
