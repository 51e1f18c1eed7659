"""`check`: reads the results that came with the rows, and places each in its forecast."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gpengine.errors import InputError, LimitError, Notice
from gpengine.model.forecaster import Forecaster, conditions_of
from gpengine.model.results import Check, Forecast
from gpengine.numerics import Array
from gpengine.tables import Query, Table
from gpengine.tables.cells import quote
from gpengine.tables.infer.targets import read_target, target_values
from gpengine.tables.problems import Problems
from gpengine.tables.query.notice_ids import RowIds
from gpengine.tables.table import match_columns


def with_results(
    forecaster: Forecaster, table: Table, encode: Callable[[Table], Query], report: bool
) -> tuple[Query, Array]:
    """The rows, and their results on the scale of the forecasts: NaN where there is none."""
    target = forecaster.schema.target
    found = match_columns([target.column], table.columns).get(target.column)
    cells = np.full(len(table), np.nan) if found is None else table.columns[found]
    own = replace(table, columns={target.column: cells}, misshapen={})
    problems = Problems(own)
    values, ids = _values(forecaster, own, problems), RowIds(table, forecaster.schema.id_column)
    try:
        query = encode(table)
    except InputError as error:
        if report or isinstance(error, LimitError):
            raise
        more = [
            notice for notices in ids.added_to(problems.by_row()).values() for notice in notices
        ]
        raise InputError(_by_row([*error.errors, *more]), error.total + len(more)) from None
    if query.trials is not None and target.trials is not None:
        _flag_totals(target.column, target.trials, values, query.trials, problems)
        values = values / np.maximum(query.trials, 1)
    if not report:
        with ids.in_errors():
            problems.raise_any()
    else:
        errors = dict(query.errors or {})
        for row, notices in ids.added_to(problems.by_row()).items():
            if row not in table.misshapen:
                errors[row] = [*errors.get(row, ()), *notices]
        warnings = {row: each for row, each in query.warnings.items() if row not in errors}
        query = replace(query, errors=errors, warnings=warnings)
        values[list(errors)] = np.nan
    return query, values


def placed(forecaster: Forecaster, query: Query, results: Array, forecast: Forecast) -> Forecast:
    """Add each result's percentile in its forecast, and count those outside their intervals.

    A tie counts as half, so that a common count or a bound isn't made to look odd.
    """
    rows = np.flatnonzero(~np.isnan(results))
    points = np.column_stack([results, forecast.lower, forecast.upper])[rows]
    outside = np.zeros(len(results), np.bool_)
    outside[rows] = (points[:, 0] < points[:, 1]) | (points[:, 0] > points[:, 2])
    points = query.target_unit(points) if query.target_unit else points
    below, at_most = forecaster.ensemble.chances(conditions_of(query).rows(rows), points)
    percentile = np.full(len(results), np.nan)
    percentile[rows] = 50 * (below[:, 0] + at_most[:, 0])
    # Less than 1 − coverage for each row, where an end of its interval carries mass.
    expected = float((below[:, 1] + 1 - at_most[:, 2]).sum())
    check = Check(checked=len(rows), flagged=int(outside.sum()), expected=expected)
    return replace(forecast, percentile=percentile, outside_interval=outside, check=check)


def added_up(checks: list[Check]) -> Check:
    return Check(**{name: sum(vars(check)[name] for check in checks) for name in vars(checks[0])})


def _values(forecaster: Forecaster, table: Table, problems: Problems) -> Array:
    """Read the results. One past a bound is kept, unless the training table's were clipped."""
    target = forecaster.schema.target
    numbers = read_target(table, target.column)
    clip = forecaster.options.out_of_range == "clip"
    if target.kind in ("fraction", "percent", "amount") and not clip:
        if target.kind == "fraction":
            numbers.values[numbers.percent] /= 100
            numbers.percent[:] = False
        target = target.model_copy(update={"kind": "real"})
    return target_values(target, numbers, np.arange(1, len(table) + 1), clip, problems)[0]


def _flag_totals(column: str, name: str, values: Array, trials: Array, problems: Problems) -> None:
    problems.flag(
        ~np.isnan(values) & np.isnan(trials),
        "missing_value",
        name,
        lambda _: f"To check {quote(column)}, the row needs its total in {quote(name)}.",
    )
    problems.flag(
        values > trials,
        "successes_exceed_trials",
        column,
        lambda cell: f"{quote(column)} is {quote(cell)}, more than the total in {quote(name)}.",
    )


def _by_row(notices: list[Notice]) -> list[Notice]:
    return sorted(notices, key=lambda notice: notice.row or 0)
