"""`predict`: the distribution of a new measurement, or of the response, at each row."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field

from gpengine.model.arguments import invalid, listed_quantiles
from gpengine.model.forecaster import Forecaster
from gpengine.model.questions import fields
from gpengine.model.questions.checking import placed, seen_rows, with_results, with_seen
from gpengine.model.questions.question import question
from gpengine.model.reader import refusal
from gpengine.model.results import Forecast, about, sent_as
from gpengine.model.specification import Specification
from gpengine.tables import Query, Table


@question({"rows": [{"lab": "A", "temp_c": 36}], "threshold": 0.7})
def predict(
    forecaster: Forecaster,
    rows: Any,
    *,
    target: fields.Target = None,
    targets: fields.Targets = (),
    require: fields.Require = None,
    coverage: fields.Coverage = 0.95,
    quantiles: Annotated[
        Iterable[float] | None,
        sent_as(Annotated[list[float], Field(fail_fast=True)] | None),
        about("Levels between 0 and 1 at which to give quantiles."),
    ] = None,
    threshold: Annotated[
        float | None, about("Adds `p_at_least`, the probability of this value or more.")
    ] = None,
    include_noise: Annotated[
        bool, about("Forecast a new measurement, and not the underlying response.")
    ] = True,
    keep: Annotated[fields.Columns, about("Columns to copy into the reply.")] = (),
    allow_new_groups: fields.NewGroups = False,
    average_over: fields.AverageOver = (),
    units: fields.Units = None,
    sheet: fields.Sheet = None,
    sheet_columns: fields.SheetColumns = None,
    encoding: fields.Encoding = None,
    on_error: Annotated[
        Literal["error", "report"],
        about("`report` answers the good rows, and a bad one has `errors`."),
    ] = "error",
    check: Annotated[
        bool, about("Place the result of each row that has one in its forecast.")
    ] = False,
) -> Forecast:
    """The mean, spread and interval at each row, on the target's own scale.

    That scale is a fraction for `successes`. A row needs every feature but constant ones,
    descriptors, the groups in `average_over` and those that a nested group implies. Other columns
    are ignored. A value gets the warning `extrapolation` if it leaves the range tested, overall or
    at the row's own levels.

    A model fitted with `missing=impute` takes blanks, and averages the forecast over 20 of the
    column's training values. For a group that is averaged over, the forecast is of a new level or,
    without noise, of the average one. `units` that name the target convert the forecast and the
    `threshold`.
    """
    if on_error not in ("error", "report"):
        raise invalid("on_error must be error or report.")
    forecaster = forecaster.of(target)
    quantiles = None if quantiles is None else listed_quantiles(quantiles)
    others, limits = forecaster.each_of(targets), Specification.read(forecaster, require, units)
    table = forecaster.read(rows, sheet=sheet, sheet_columns=sheet_columns, encoding=encoding)
    how: dict[str, Any] = {
        "allow_new_groups": allow_new_groups,
        "average_over": average_over,
        "units": units,
    }
    how["report"] = on_error == "report"

    def encode(rows: Table) -> Query:
        return forecaster.encode(rows, include_noise, keep=keep, **how)

    if not check:
        found = forecaster.forecast(encode(table), include_noise, coverage, quantiles, threshold)
    elif not include_noise:
        raise refusal("check", "check judges measurements, so include_noise must be true.")
    else:
        query, results = with_results(forecaster, table, encode, units, on_error == "report")
        found = forecaster.forecast(query, True, coverage, quantiles, threshold)
        seen = seen_rows(forecaster, table, query, results)
        found = with_seen(placed(forecaster, query, results, found), table, seen)
    if limits:
        queries = [own.encode(table, True, **how) for own, *_ in limits.limits]
        found = replace(found, p_pass=limits.chance_of(queries))
    if others:
        asked = include_noise, coverage, quantiles, None
        each = {
            name: own.forecast(own.encode(table, include_noise, **how), *asked)
            for name, own in others.items()
        }
        found = replace(found, by_target=each)
    return found
