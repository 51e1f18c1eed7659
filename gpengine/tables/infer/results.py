"""A table's results as arrays, checked against the target's kind."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import Notice
from gpengine.tables.cells import quote
from gpengine.tables.dataset import FEWEST_ROWS
from gpengine.tables.infer.measurements import Array, Measurements
from gpengine.tables.infer.selection import Selection
from gpengine.tables.infer.targets import target_values, trial_values
from gpengine.tables.problems import Problems
from gpengine.tables.schema import Target


class Results(NamedTuple):
    """As in a `Dataset`, with an entry for each measurement."""

    of_row: NDArray[np.intp]
    y: Array
    trials: Array | None
    sides: Array | None
    errors: Array | None
    warnings: list[Notice]


def read_results(
    target: Target,
    each: Measurements,
    used: Selection,
    clip: bool,
    problems: Problems,
    converted: tuple[Array, Array] | None = None,
) -> Results:
    """`used` has the rows that hold the measurements.

    For added rows, `converted` has the values on the model's scale, and the factor on each error.
    """
    numbers, errors = each.numbers, each.errors(problems)
    factor = np.where(numbers.percent & (target.kind == "fraction"), 0.01, 1)
    if converted is not None:
        values, factor = converted
        numbers = replace(numbers, values=values, percent=numbers.percent & (factor == 1))
    rows = used.rows[each.of_row]
    y, warnings = target_values(target, numbers, lambda own: used.named(rows[own]), clip, problems)
    errors = None if errors is None else errors * factor
    if errors is not None and target.kind in ("successes", "binary"):
        message = (
            f"{quote(target.column)} is of the kind {target.kind}, whose error follows from its "
            "trials. Leave the stated errors out, or pass another `kind`."
        )
        problems.add(Notice("conflicting_options", message, column=target.column))
    trials = trial_values(each.table, target, y, problems)
    return Results(each.of_row, y, trials, numbers.sides, errors, warnings)


def flag_too_few_measured(target: Target, sides: Array | None, problems: Problems) -> None:
    if sides is not None and (sides == 0).sum() < FEWEST_ROWS:
        message = (
            f"At least {FEWEST_ROWS} results of {quote(target.column)} must be measured, and not "
            "past a limit, since limits alone don't show how large the response is."
        )
        problems.add(Notice("too_few_rows", message, column=target.column, min=FEWEST_ROWS))
