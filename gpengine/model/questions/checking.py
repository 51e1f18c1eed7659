"""`check`: reads the results that came with the rows, and places each in its forecast."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from gpengine.errors import InputError, LimitError, Notice
from gpengine.model.forecaster import Forecaster, conditions_of
from gpengine.model.results import Check, Forecast
from gpengine.numerics import Array, Mask
from gpengine.records import Observations
from gpengine.tables import Query, Table
from gpengine.tables.ambiguities.repeated_rows import held_already
from gpengine.tables.cells import quote
from gpengine.tables.infer.column_units import in_own_unit, limits_in
from gpengine.tables.infer.measurements import Measurements, ResultColumns
from gpengine.tables.infer.targets import target_values
from gpengine.tables.problems import Problems
from gpengine.tables.query.notice_ids import RowIds
from gpengine.tables.table import match_columns
from gpengine.tables.values.forms import form_of
from gpengine.tables.values.labels import read_id
from gpengine.tables.values.numerals import Numbers


def with_results(
    forecaster: Forecaster,
    table: Table,
    encode: Callable[[Table], Query],
    units: Mapping[str, str] | None,
    report: bool,
) -> tuple[Query, Observations]:
    """The rows, and their results on the scale of the forecasts: NaN where there is none."""
    target = forecaster.schema.target
    given = forecaster.conversions(units, table.columns)
    unit = given.get(target.column)
    each = _measurements(forecaster, table, unit.given if unit else None)
    problems, numbers = Problems(each.table), each.numbers
    stated = each.errors(problems)
    if numbers.unit and not (unit or target.unit):
        numbers.values[:] = in_own_unit(target, numbers.unit, numbers.values, problems)
    if stated is not None:
        stated = stated * np.where(numbers.percent & (target.kind == "fraction"), 0.01, 1)
        stated *= unit.factor if unit else 1
    values, ids = _values(forecaster, numbers, problems), RowIds(table, forecaster.schema.id_column)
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
    return replace(query, stated=stated), Observations(target.kind, values, sides=numbers.sides)


def _measurements(forecaster: Forecaster, table: Table, unit: str | None) -> Measurements:
    """The target's column and that of its errors, apart from the rest. `unit` is the request's."""
    target = forecaster.schema.target
    found = match_columns([target.column, target.standard_error or ""], table.columns)
    if target.column not in found and match_columns(target.replicate_columns or (), table.columns):
        message = (
            f"A check takes one result for each row, in {quote(target.column)}, and this table has "
            "replicates side by side. Give each replicate a row of its own."
        )
        raise InputError.of("missing_column", message, column=target.column)
    columns = {target.column: np.full(len(table), np.nan)} | {
        n: table.columns[c] for n, c in found.items()
    }
    limits = limits_in(target, forecaster.options.detection_limits, unit)
    forms = {target.column: form_of(target, unit)._replace(limits=limits)}
    errors = target.standard_error if target.standard_error in columns else None
    own = replace(table, columns=columns, forms=forms, misshapen={})
    return Measurements(own, ResultColumns(target.column, (), errors))


def placed(
    forecaster: Forecaster, query: Query, seen: Observations, forecast: Forecast
) -> Forecast:
    """Add each result's percentile in its forecast, and count those outside their intervals.

    A tie counts as half, so that a common count or a bound isn't made to look odd. A result past
    a limit ties with all that lies there.
    """
    results = seen.values
    rows = np.flatnonzero(~np.isnan(results))
    points = np.column_stack([results, forecast.lower, forecast.upper])[rows]
    outside = np.zeros(len(results), np.bool_)
    sides = np.zeros(len(rows)) if seen.sides is None else seen.sides[rows]
    low, high = points[:, 0] < points[:, 1], points[:, 0] > points[:, 2]
    outside[rows] = (low & (sides <= 0)) | (high & (sides >= 0))
    points = query.target_unit(points) if query.target_unit else points
    below, at_most = forecaster.ensemble.chances(conditions_of(query).rows(rows), points)
    percentile = np.full(len(results), np.nan)
    percentile[rows] = 50 * (below[:, 0] * (sides >= 0) + np.where(sides > 0, 1, at_most[:, 0]))
    # Less than 1 − coverage for each row, where an end of its interval carries mass.
    expected = float((below[:, 1] + 1 - at_most[:, 2]).sum())
    check = Check(checked=len(rows), flagged=int(outside.sum()), expected=expected)
    return replace(forecast, percentile=percentile, outside_interval=outside, check=check)


def seen_rows(forecaster: Forecaster, table: Table, query: Query, seen: Observations) -> Mask:
    """Which results the model was fitted to: by their ids or, without those, by their values."""
    held, known = forecaster.dataset, ~np.isnan(seen.values)
    by_id = np.zeros(len(known), np.bool_)
    if names := match_columns([held.schema.id_column or ""], table.columns):
        given, ids = list(map(read_id, table.columns[names.popitem()[1]])), set(held.ids or ())
        by_id, known = known & [i in ids for i in given], known & [not i for i in given]
    if not known.any():
        return by_id
    y, trials = query.target_unit(seen.values) if query.target_unit else seen.values, None
    if held.trials is not None and query.trials is not None:
        y, trials = y * query.trials, query.trials[known]
    x = query.x if query.blanks is None else np.where(query.blanks, np.nan, query.x)
    sides, times = (None if own is None else own[known] for own in (seen.sides, query.times))
    known[known] = held_already(held, x[known], y[known], trials, sides, times, to_score=True)
    return known | by_id


def with_seen(forecast: Forecast, table: Table, seen: Mask) -> Forecast:
    """The checked forecast, with the rows that were in training counted and warned of."""
    message = "The model was fitted to this result, so its forecast is no test of the model."
    notices = [
        Notice("seen_in_training", message, k + 1, table.line_of(k, None))
        for k in np.flatnonzero(seen).tolist()
    ]
    assert forecast.check is not None
    check = replace(forecast.check, seen=len(notices))
    return replace(forecast, check=check, warnings=tuple(_by_row([*forecast.warnings, *notices])))


def added_up(checks: list[Check]) -> Check:
    return Check(**{name: sum(vars(check)[name] for check in checks) for name in vars(checks[0])})


def _values(forecaster: Forecaster, numbers: Numbers, problems: Problems) -> Array:
    """Read the results. One past a bound is kept, unless the training table's were clipped."""
    target = forecaster.schema.target
    clip = forecaster.options.out_of_range == "clip"
    if target.kind in ("fraction", "percent", "amount") and not clip:
        if target.kind == "fraction":
            numbers.values[numbers.percent] /= 100
            numbers.percent[:] = False
        target = target.model_copy(update={"kind": "real"})
    return target_values(target, numbers, lambda _: "", clip, problems)[0]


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
