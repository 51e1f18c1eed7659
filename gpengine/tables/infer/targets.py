"""Reads the target and its trials, and holds them to the rules of their kind."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import Notice
from gpengine.tables.cells import quote
from gpengine.tables.problems import Problems
from gpengine.tables.schema import Target
from gpengine.tables.table import Table
from gpengine.tables.values.column import Column
from gpengine.tables.values.labels import read_label
from gpengine.tables.values.numerals import Numbers, Status, read_numbers

UPPER_BOUNDS = {"fraction": 1.0, "percent": 100.0}
ANSWERS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


def read_target(table: Table, column: str) -> Numbers:
    """The column as numbers. One that holds only yes and no, or true and false, is 1 and 0."""
    cells = table.columns[column]
    numbers = Column(table, column).numbers
    words = np.flatnonzero(numbers.status == Status.WORD).tolist()
    if len(words) and not (numbers.status == Status.NUMBER).any():
        answers = [ANSWERS.get((read_label(cells[i]) or "").lower(), np.nan) for i in words]
        numbers.values[words] = answers
        numbers.status[~np.isnan(numbers.values)] = Status.NUMBER
    return numbers


def target_values(
    target: Target,
    numbers: Numbers,
    named: Callable[[NDArray[np.bool_]], str],
    clip: bool,
    problems: Problems,
) -> tuple[NDArray[np.float64], list[Notice]]:
    """The results on their kind's scale. `named` says in words where some of them are."""
    column, name, y = target.column, quote(target.column), numbers.values
    problems.flag_non_numbers(column, numbers, " A row whose target is empty is left out.")
    if target.kind == "fraction":
        y = np.where(numbers.percent, y / 100, y)
    else:
        problems.flag_mixed_percents(column, numbers)
    if target.kind == "binary" and numbers.sides is not None:
        y = np.where(numbers.sides, np.inf, y)  # a limit is neither answer

    if target.kind == "binary":
        problems.flag(
            (y != 0) & (y != 1) & ~np.isnan(y),
            "not_binary",
            column,
            lambda cell: (
                f"With kind=binary, {name} must be 0 or 1, not {quote(cell)}. "
                "Correct the cell, or pass another `kind`."
            ),
        )
    elif target.kind in ("count", "successes"):
        problems.flag(
            (y < 0) | (y % 1 > 0) | numbers.percent,
            "not_a_count",
            column,
            lambda cell: (
                f"{name} is a count, so it must be a whole number of 0 or more, not "
                f"{quote(cell)}. Correct the cell, or pass another `kind`."
            ),
        )
    elif target.kind == "amount" and not clip:
        problems.flag(
            y < 0,
            "out_of_range",
            column,
            lambda cell: (
                f"{name} is {quote(cell)}, but an amount is never negative. Pass out_of_range=clip "
                "to read such values as 0, or kind=real if a background was taken off them."
            ),
            min=0.0,
        )
    elif target.kind == "amount" and (y < 0).any():
        message = f"{name} was negative, and was moved to 0, in {named(y < 0)}."
        return np.maximum(y, 0), [Notice("target_clipped", message, column=column, min=0.0)]
    elif (upper := UPPER_BOUNDS.get(target.kind)) is not None:
        outside = (y < 0) | (y > upper)
        if clip and outside.any():
            message = (
                f"{name} was outside 0 to {upper:g}, and was moved to the nearest bound, in "
                f"{named(outside)}."
            )
            warning = Notice("target_clipped", message, column=column, min=0.0, max=upper)
            return np.clip(y, 0, upper), [warning]
        like_percents = target.kind == "fraction" and 2 * (y > 2).sum() > len(y)
        problems.flag(
            outside,
            "out_of_range",
            column,
            lambda cell: (
                f"{name} is {quote(cell)}, but a {target.kind} lies between 0 and "
                f"{upper:g}. Pass out_of_range=clip to move such values to the bound, or kind=real "
                "if they are readings relative to a control."
                + (" If they are percents, pass kind=percent." if like_percents else "")
            ),
            min=0.0,
            max=upper,
        )
    return y, []


def trial_values(
    table: Table, target: Target, y: NDArray[np.float64], problems: Problems
) -> NDArray[np.float64] | None:
    if target.trials is None:
        return None
    numbers = read_numbers(table.columns[target.trials], table.decimal_comma)
    problems.flag_bad_trials(target.trials, numbers)
    problems.flag_blanks(
        numbers.status == Status.BLANK, target.trials, "Fill in the total, or pass missing=drop."
    )
    problems.flag(
        (y > numbers.values) & (numbers.values >= 1),
        "successes_exceed_trials",
        target.column,
        lambda cell: (
            f"{quote(target.column)} is {quote(cell)}, more than the row's total in "
            f"{quote(target.trials)}. Correct one of them."
        ),
    )
    return numbers.values


def constant_target(
    target: Target, y: NDArray[np.float64], trials: NDArray[np.float64] | None
) -> list[Notice]:
    response = y if trials is None else y / np.maximum(trials, 1)
    if response.min() != response.max():
        return []
    share = "" if trials is None else f" of {quote(target.trials)}"
    message = (
        f"{quote(target.column)} is always {response[0]:g}{share}, so the model can't learn what "
        "changes it, and its uncertainty is only a guess."
    )
    return [Notice("constant_target", message, column=target.column, value=float(response[0]))]
