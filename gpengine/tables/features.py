"""Turns a training column into a feature and its values, once its role is known."""

import re

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import LimitError, Notice
from gpengine.limits import Limits
from gpengine.tables.cells import listing, quote, shorten
from gpengine.tables.labels import BLANK
from gpengine.tables.numerals import Status
from gpengine.tables.problems import Problems
from gpengine.tables.roles import Column
from gpengine.tables.schema import Feature, Role

FILL_IT_IN = "Fill it in, remove the row, or name the column in `ignore`."
FEWEST_ROWS_TO_EXPECT_REPEATS = 6

_QUANTITY = re.compile(r"[-+]?\d+(?:[.,]\d+)? ?(?:[°º]?[CFK]|[munpµμ]?(?:M|[glLs](?:/\w+)?)|h|min)")


def read_feature(
    column: Column, role: Role, reason: str, limits: Limits, problems: Problems
) -> tuple[Feature, NDArray[np.float64]] | None:
    """None if a cell is unusable, in which case `problems` has been told why."""
    name = column.name
    if role == "numeric":
        numbers = column.numbers
        advice = " If the column holds labels, name it in `categorical` or `groups`."
        problems.flag_non_numbers(name, numbers, advice)
        problems.flag_mixed_percents(name, numbers)
        problems.flag_blanks(numbers.status == Status.BLANK, name, FILL_IT_IN)
        if numbers.status.any():
            return None
        low, high = float(numbers.values.min()), float(numbers.values.max())
        return Feature(column=name, role=role, reason=reason, min=low, max=high), numbers.values

    labels = column.labels
    if len(labels.levels) > limits.max_levels:
        raise LimitError.of(
            "too_many_levels",
            f"{quote(name)} has {len(labels.levels):,} different labels, and the limit "
            f"(max_levels) is {limits.max_levels:,}. Merge some, or name the column in `ignore`.",
            column=name,
            max=limits.max_levels,
        )
    problems.flag_non_labels(name, labels)
    problems.flag_blanks(labels.codes == BLANK, name, FILL_IT_IN)
    if (labels.codes < 0).any():
        return None
    feature = Feature(column=name, role=role, reason=reason, levels=labels.levels)
    return feature, labels.codes.astype(np.float64)


def feature_warnings(feature: Feature, column: Column, inferred: bool) -> list[Notice]:
    name, levels, messages = quote(feature.column), feature.levels, {}
    if feature.constant:
        only = f"{feature.min:.15g}" if levels is None else quote(levels[0])
        messages["constant_column"] = (
            f"{name} is always {only}, so the model has learned nothing about its effect. "
            "Rows to predict may leave it out."
        )
    if levels is not None and column.labels.respelled:
        pairs = [
            f"{shorten(rare)} as {shorten(usual)}"
            for rare, usual in sorted(column.labels.respelled.items())
        ]
        messages["labels_merged"] = (
            f"Labels of {name} that differ only in case or spacing are read as one: "
            f"{listing(pairs)}. If they are different things, rename them."
        )
    if levels is not None and inferred and not feature.constant:
        if len(levels) == len(column.cells) >= FEWEST_ROWS_TO_EXPECT_REPEATS:
            messages["unrepeated_labels"] = (
                f"Every row has its own {name}, so its effect can't be told from noise. "
                "If it only identifies rows, name it in `ignore`."
            )
        if sum(bool(_QUANTITY.fullmatch(level)) for level in levels) > len(levels) / 2:
            messages["numbers_as_labels"] = (
                f"{name} holds text like {quote(levels[0])}, so it is read as labels. To forecast "
                "between its values, write them as plain numbers in one unit."
            )
    return [Notice(code, message, column=feature.column) for code, message in messages.items()]
