"""`compare`: from two rows in the user's units to their difference."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import isclose
from typing import Annotated, Any

import numpy as np

from gpengine.decisions.difference import difference
from gpengine.errors import InputError, Notice
from gpengine.model import arguments
from gpengine.model.forecaster import Forecaster, conditions_of
from gpengine.model.questions import fields
from gpengine.model.questions.question import question
from gpengine.model.reader import Reader, blamed, filled, in_field, never_varied, refusal
from gpengine.model.results import Reply, about
from gpengine.records import Conditions
from gpengine.tables import Query
from gpengine.tables.cells import as_text, quote, shorten, suggestion
from gpengine.tables.infer.declarations import MOST_UNKNOWN
from gpengine.tables.query.ranges import ROUNDING
from gpengine.tables.table import match_columns

ALIKE = "Without it, `a` and `b` are the same."


@dataclass(frozen=True, kw_only=True)
class Comparison(Reply):
    """The distribution of a − b."""

    mean: float
    sd: float
    median: float
    lower: float
    upper: float
    p_greater: Annotated[float, about("The chance that a is above b. A tie counts as half.")]
    warnings: tuple[Notice, ...]


@question({"a": {"lab": "A", "temp_c": 37}, "b": {"lab": "B", "temp_c": 37}}, row={"of": "a - b"})
def compare(
    forecaster: Forecaster,
    a: Annotated[fields.Row, about("A row, as for `predict`.")],
    b: Annotated[fields.Row, about("The row to subtract. What the two share may go in `fixed`.")],
    *,
    fixed: fields.Fixed = None,
    include_noise: Annotated[
        bool, about("Compare two new measurements, not the underlying responses.")
    ] = False,
    target: fields.Target = None,
    coverage: fields.Coverage = 0.95,
    seed: fields.Seed = 0,
    allow_new_groups: fields.NewGroups = False,
    average_over: fields.AverageOver = (),
    units: fields.Units = None,
) -> Comparison:
    """The response at `a` minus that at `b`, allowing for their correlation.

    Rows that differ in a column that never varied are refused, since the table says nothing of its
    effect. A column that the model doesn't use gets a warning, or is refused if the rows are
    otherwise the same.
    """
    forecaster = forecaster.of(target)
    reader, sides = Reader(forecaster, allow_new_groups, average_over, units), {"a": a, "b": b}
    levels, seed = arguments.quantile_levels(coverage, None), arguments.checked_seed(seed)
    shared, queries, failures = reader.fixed(fixed)[0], {}, []
    for field, row in sides.items():
        try:
            queries[field] = _side(reader, field, row, shared, include_noise)
        except InputError as error:
            failures.append(error)
    if failures:
        problems = [problem for error in failures for problem in error.errors]
        raise type(failures[0])(problems, sum(error.total for error in failures))
    pair = Conditions.stacked([conditions_of(query) for query in queries.values()])
    for feature, one, other in zip(reader.features, *pair.x, strict=True):
        if feature.constant and not isclose(one, other, rel_tol=1e3 * ROUNDING):
            raise never_varied(feature, "what a change in it does")
    unused = [notice for field, row in sides.items() for notice in _unused(reader, field, row)]
    if unused and (pair.x[0] == pair.x[1]).all():  # a certain 0 would read as "no difference"
        raise InputError(
            replace(each, code="unknown_column", message=f"{each.message} {ALIKE}")
            for each in unused
        )
    found = difference(forecaster.ensemble, pair, include_noise, levels, seed)
    if abs(found.mean) <= ROUNDING * np.abs(forecaster.dataset.y).max():
        _refuse_steady_times(reader, pair)
    factor = reader.target_unit.factor if reader.target_unit else 1.0
    median, lower, upper = (found.quantiles / factor).tolist()
    warnings = [
        in_field(notice, field)
        for field, query in queries.items()
        for notice in query.warnings.get(0, ())
    ]
    return Comparison(
        mean=found.mean / factor,
        sd=found.sd / factor,
        median=median,
        lower=lower,
        upper=upper,
        p_greater=found.p_greater,
        warnings=(*warnings, *unused),
    )


def _refuse_steady_times(reader: Reader, pair: Conditions) -> None:
    """Refuse rows that differ only in a time which the model doesn't use: 0 would look certain."""
    if (time := reader.schema.time) is None or pair.times is None or np.ptp(pair.x, axis=0).any():
        return
    if np.ptp(np.nan_to_num(pair.times, nan=time.max or 0.0)):
        message = f"The model found no drift along {quote(time.column)}, so it can't size one."
        raise InputError.of("never_varied", message, column=time.column)


def _unused(reader: Reader, field: str, row: Mapping[str, Any]) -> Iterator[Notice]:
    """Warn of the row's unknown columns, for which `fixed` would quietly stand in."""
    schema, names = reader.schema, list(map(as_text, row))
    known = [
        *schema.row_columns,
        schema.target.column,
        *filter(None, [schema.id_column, schema.time.column if schema.time else None]),
    ]
    used = match_columns([*known, *reader.forecaster.options.rename], names).values()
    for name in [name for name in names if name not in used][:MOST_UNKNOWN]:
        message = f"In `{field}`: the model doesn't use {quote(name)}.{suggestion(name, known)}"
        yield Notice("column_ignored", message, column=shorten(name), field=field)


def _side(
    reader: Reader, field: str, row: Any, shared: Mapping[str, Any], include_noise: bool
) -> Query:
    if not isinstance(row, Mapping):
        raise refusal(field, f'{field} must be one row, like {{"lab": "A", "temp_c": 37}}.')
    with blamed(field, rows=False):
        table = reader.forecaster.read([row])
        return reader.encode(filled(table, shared), include_noise)
