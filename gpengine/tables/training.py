"""From a table as it was given to the dataset that a model is fitted to."""

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import InputError, Notice
from gpengine.limits import Limits
from gpengine.tables.cells import fold, listing, quote
from gpengine.tables.dataset import FEWEST_ROWS, Dataset
from gpengine.tables.declarations import ROLE_FIELDS, Declarations, read_declarations
from gpengine.tables.features import feature_warnings, read_feature
from gpengine.tables.kinds import infer_target
from gpengine.tables.numerals import Status
from gpengine.tables.options import TableOptions
from gpengine.tables.problems import Problems
from gpengine.tables.roles import Column, Verdict, infer_role
from gpengine.tables.schema import Feature, Schema, Target
from gpengine.tables.table import Table, check_size
from gpengine.tables.targets import read_target, row_listing, target_values, trial_values

SUMMARY_WORDS = frozenset(["total", "sum", "mean", "average", "avg", "median", "sd", "stdev"])
FOOTER_ROWS = 4
DECLARED = {role: Verdict(role, f"Named in `{field}`.") for field, role in ROLE_FIELDS.items()}


def prepare(table: Table, options: TableOptions, limits: Limits) -> Dataset:
    """Type every column, inferring what `options` leaves unsaid. One error lists all problems."""
    check_size(table.n_rows, len(table.columns), limits)
    if not table.n_rows:
        raise InputError([_too_few_rows(options.target, 0, 0)])
    declared = read_declarations(table, options)

    numbers = read_target(table, declared.target)
    blank = numbers.status == Status.BLANK
    kept = np.flatnonzero(~blank)
    rows = (kept + 1).astype(np.int64)
    if len(kept) < FEWEST_ROWS:
        raise InputError([_too_few_rows(declared.target, len(kept), table.n_rows)])
    warnings = []
    if blank.any():
        warnings.append(_rows_dropped(table, declared.target, np.flatnonzero(blank)))
        table, numbers = table.take(kept), numbers.take(kept)

    problems = Problems(table, rows)
    target, doubts = infer_target(table, numbers, options, declared)
    y, clipped = target_values(target, numbers, rows, options.out_of_range == "clip", problems)
    trials = trial_values(table, target, y, problems)
    features, remarks = _read_features(table, target, declared, limits, problems)
    problems.raise_any()

    warnings += [*doubts, *clipped, *_constant_target(target, y, trials), *remarks]
    warnings += _summary_rows(table, rows)
    schema = Schema(target=target, features=tuple(feature for feature, _ in features))
    x = np.column_stack([values for _, values in features])
    return Dataset(schema, x, y, trials, rows, tuple(warnings))


def _read_features(
    table: Table, target: Target, declared: Declarations, limits: Limits, problems: Problems
) -> tuple[list[tuple[Feature, NDArray[np.float64]]], list[Notice]]:
    names = [
        name
        for name in table.columns
        if name not in (target.column, target.trials) and not declared.excludes(name)
    ]
    features, warnings, left_out = [], [], []
    for name in names:
        column, given = Column(table, name), declared.roles.get(name)
        role, reason = DECLARED[given] if given else infer_role(column, declared.claims(name))
        if role is None:
            left_out.append(f"{quote(name)} ({reason})")
            way_on = " To use it, name it in `numeric`, `categorical` or `groups`."
            message = f"{quote(name)} is left out, because {reason}."
            message += way_on if (column.numbers.status != Status.BLANK).any() else ""
            warnings.append(Notice("column_ignored", message, column=name))
        elif (read := read_feature(column, role, reason, limits, problems)) is not None:
            features.append(read)
            warnings += feature_warnings(read[0], column, inferred=given is None)
    if len(left_out) == len(names):
        message = f"No column is left to forecast {quote(target.column)} from. "
        if left_out:
            message += (
                f"Left out: {listing(left_out)}. "
                "To use one, name it in `numeric`, `categorical` or `groups`."
            )
        else:
            message += "The model needs at least one more, such as a dose, a time or a lab."
        problems.add(Notice("no_features", message))
    return features, warnings


def _too_few_rows(column: str, usable: int, n_rows: int) -> Notice:
    found = f"{usable}" if usable == n_rows else f"{usable} with a value for {quote(column)}"
    message = f"At least {FEWEST_ROWS} rows are needed to fit a model, and the table has {found}."
    return Notice("too_few_rows", message, min=FEWEST_ROWS)


def _rows_dropped(table: Table, column: str, indices: NDArray[np.intp]) -> Notice:
    message = f"Left out for having no value for {quote(column)}: {row_listing(indices + 1)}."
    if len(indices) > 1:
        return Notice("rows_dropped", message, column=column)
    index = int(indices[0])
    line = None if table.lines is None else table.lines[index]
    return Notice("rows_dropped", message, row=index + 1, line=line, column=column)


def _constant_target(
    target: Target, y: NDArray[np.float64], trials: NDArray[np.float64] | None
) -> list[Notice]:
    response = y if trials is None else y / trials
    if response.min() < response.max():
        return []
    share = "" if trials is None else f" of {quote(target.trials)}"
    message = (
        f"{quote(target.column)} is always {response[0]:g}{share}, so the model can't learn what "
        "changes it, and its uncertainty is only a guess."
    )
    return [Notice("constant_target", message, column=target.column, value=float(response[0]))]


def _summary_rows(table: Table, rows: NDArray[np.int64]) -> list[Notice]:
    """A spreadsheet's closing Total or Mean, which hides when its word is in an unused column."""
    column, cells = next(iter(table.columns.items()))
    warnings = []
    for index in range(max(0, table.n_rows - FOOTER_ROWS), table.n_rows):
        cell = cells[index]
        summary = isinstance(cell, str) and fold(cell).rstrip(":") in SUMMARY_WORDS
        if summary and list(cells).count(cell) == 1:
            message = (
                f"This row starts with {quote(cell)}, but is used as a measurement. "
                "If it sums up the other rows, remove it."
            )
            line = None if table.lines is None else table.lines[index]
            warnings.append(Notice("summary_row", message, int(rows[index]), line, column))
    return warnings
