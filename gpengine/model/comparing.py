"""`compare`: from two rows in the user's units to their difference."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gpengine.decisions.difference import difference
from gpengine.errors import InputError
from gpengine.model.conditions import Conditions, blamed, filled, in_field, refusal
from gpengine.model.decisions import Comparison
from gpengine.numerics import Array
from gpengine.tables import Query
from gpengine.tables.sources import read_rows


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
    totals = [query.trials for query in queries.values() if query.trials is not None]
    trials = np.concatenate(totals) if totals else None
    found = difference(conditions.answers.ensemble, x, trials, include_noise, levels, seed)
    factor = conditions.target_unit.factor if conditions.target_unit else 1.0
    median, lower, upper = (found.quantiles / factor).tolist()
    return Comparison(
        mean=found.mean / factor,
        sd=found.sd / factor,
        median=median,
        lower=lower,
        upper=upper,
        p_greater=found.p_greater,
        warnings=tuple(
            in_field(notice, field)
            for field, query in queries.items()
            for notice in query.warnings.get(0, ())
        ),
    )


def _side(
    conditions: Conditions, field: str, row: Any, shared: Mapping[str, Any], include_noise: bool
) -> Query:
    if not isinstance(row, Mapping):
        raise refusal(field, f'{field} must be one row, like {{"lab": "A", "temp_c": 37}}.')
    with blamed(field, rows=False):
        table = read_rows([row], conditions.answers.limits)
        return conditions.encode(filled(table, shared), include_noise)
