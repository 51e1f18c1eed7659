"""`compare`: from two rows in the user's units to their difference."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import isclose
from typing import Any

import numpy as np

from gpengine.decisions.difference import difference
from gpengine.errors import InputError, Notice
from gpengine.model.conditions import Conditions, blamed, filled, in_field, never_varied, refusal
from gpengine.model.decisions import Comparison
from gpengine.numerics import Array
from gpengine.tables import Query
from gpengine.tables.cells import as_text, quote, shorten, suggestion
from gpengine.tables.files.sources import read_rows
from gpengine.tables.infer.declarations import MOST_UNKNOWN
from gpengine.tables.query.ranges import ROUNDING
from gpengine.tables.table import match_columns

ALIKE = "Without it, `a` and `b` are the same."


def compare(
    conditions: Conditions,
    sides: Mapping[str, Any],
    fixed: Any,
    include_noise: bool,
    levels: Array,
    seed: int,
) -> Comparison:
    shared, queries, failures = conditions.fixed(fixed)[0], {}, []
    for field, row in sides.items():
        try:
            queries[field] = _side(conditions, field, row, shared, include_noise)
        except InputError as error:
            failures.append(error)
    if failures:
        problems = [problem for error in failures for problem in error.errors]
        raise type(failures[0])(problems, sum(error.total for error in failures))
    x = np.vstack([query.x for query in queries.values()])
    for feature, a, b in zip(conditions.features, *x, strict=True):
        if feature.constant and not isclose(a, b, rel_tol=1e3 * ROUNDING):
            raise never_varied(feature, "what a change in it does")
    unused = [notice for field, row in sides.items() for notice in _unused(conditions, field, row)]
    if unused and (x[0] == x[1]).all():  # a certain 0 would read as "no difference"
        raise InputError(
            replace(each, code="unknown_column", message=f"{each.message} {ALIKE}")
            for each in unused
        )
    totals = [query.trials for query in queries.values() if query.trials is not None]
    trials = np.concatenate(totals) if totals else None
    found = difference(conditions.answers.ensemble, x, trials, include_noise, levels, seed)
    factor = conditions.target_unit.factor if conditions.target_unit else 1.0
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


def _unused(conditions: Conditions, field: str, row: Mapping[str, Any]) -> Iterator[Notice]:
    """`fixed` would quietly stand in for a column that is misspelt."""
    schema, names = conditions.schema, list(map(as_text, row))
    known = [*schema.row_columns, schema.target.column, *filter(None, [schema.id_column])]
    used = match_columns([*known, *conditions.answers.fitted.options.rename], names).values()
    for name in [name for name in names if name not in used][:MOST_UNKNOWN]:
        message = f"In `{field}`: the model doesn't use {quote(name)}.{suggestion(name, known)}"
        yield Notice("column_ignored", message, column=shorten(name), field=field)


def _side(
    conditions: Conditions, field: str, row: Any, shared: Mapping[str, Any], include_noise: bool
) -> Query:
    if not isinstance(row, Mapping):
        raise refusal(field, f'{field} must be one row, like {{"lab": "A", "temp_c": 37}}.')
    answers = conditions.answers
    with blamed(field, rows=False):
        table = answers.read(read_rows([row], answers.limits))
        return conditions.encode(filled(table, shared), include_noise)
