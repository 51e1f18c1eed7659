"""`explain`: why the forecast at a row is what it is."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from gpengine.decisions.contributions import contributions
from gpengine.errors import Notice
from gpengine.model import arguments
from gpengine.model.forecaster import Forecaster, conditions_of
from gpengine.model.questions import fields
from gpengine.model.questions.question import question
from gpengine.model.reader import Reader, blamed, in_field, refusal
from gpengine.model.results import Reply, about
from gpengine.numerics import Array
from gpengine.tables import Query

MOST_RUNS = 10


@dataclass(frozen=True, kw_only=True)
class Contribution(Reply):
    """What one input adds to the response."""

    column: str
    mean: float
    lower: float
    upper: float


@dataclass(frozen=True, kw_only=True)
class Run(Reply):
    """A training row that the forecast leans on."""

    id: Annotated[str | None, about("Null unless the table has an id column.")]
    number: Annotated[int, about("Its row in the model's table, counting from 1.")]
    line: Annotated[int | None, about("Its line in the file that it came in.")] = None
    source: Annotated[str | None, about("The table that it came in.")] = None
    row: dict[str, Any]
    result: float
    weight: Annotated[float, about("Its share of the forecast. All the rows' add up to about 1.")]


@dataclass(frozen=True, kw_only=True)
class Explanation(Reply):
    """The contributions' means add up to `response` minus `baseline`."""

    response: Annotated[float, about("The mean response at `row`, without noise.")]
    baseline: Annotated[float, about("The same at `against`, or over the training rows.")]
    contributions: tuple[Contribution, ...]
    runs: tuple[Run, ...]
    warnings: tuple[Notice, ...]


@question({"row": {"lab": "B", "temp_c": 41}}, items="contributions", shows_rows=True)
def explain(
    forecaster: Forecaster,
    row: Annotated[fields.Row, about("The row to explain, as for `predict`.")],
    against: Annotated[
        fields.Row | None, about("The row to start from. By default, the training rows' average.")
    ] = None,
    *,
    target: fields.Target = None,
    coverage: fields.Coverage = 0.95,
    seed: fields.Seed = 0,
    allow_new_groups: fields.NewGroups = False,
    average_over: fields.AverageOver = (),
    units: fields.Units = None,
) -> Explanation:
    """What each input adds to the response at a row, and the runs that the forecast leans on.

    Each input's part is its Shapley value, so the parts add up, and an interaction is shared
    between its columns. With many columns or rows, a sample of the orders and rows is used. The ten
    runs with the most weight are listed. A weight is on the model's own scale, and can be negative,
    as when a run anchors a slope.
    """
    forecaster = forecaster.of(target)
    reader = Reader(forecaster, allow_new_groups, average_over, units)
    levels, seed = arguments.quantile_levels(coverage, None)[1:], arguments.checked_seed(seed)
    given = {"row": row} | ({} if against is None else {"against": against})
    queries = {field: _encoded(reader, field, cells) for field, cells in given.items()}
    dataset, time = forecaster.dataset, forecaster.schema.time
    starts = dataset.x if dataset.times is None else np.column_stack([dataset.x, dataset.times])
    ends = [_with_time(query, time.max if time else None) for query in queries.values()]
    found = contributions(
        forecaster.ensemble, ends[0][0], ends[1] if ends[1:] else starts, bool(time), levels, seed
    )
    unit, names = reader.target_unit, list(forecaster.schema.by_name)[1:]
    parts = np.vstack([found.means, found.intervals]).T / (unit.factor if unit else 1.0)
    target = forecaster.schema.target.column
    return Explanation(
        response=reader.shown(target, found.end),
        baseline=reader.shown(target, found.start),
        contributions=tuple(
            Contribution(column=name, mean=mean, lower=lower, upper=upper)
            for name, (mean, lower, upper) in zip(names, parts.tolist(), strict=True)
        ),
        runs=_runs(reader, queries["row"]),
        warnings=tuple(in_field(n, f) for f, q in queries.items() for n in q.warnings.get(0, ())),
    )


def _encoded(reader: Reader, field: str, row: Any) -> Query:
    if not isinstance(row, Mapping):
        raise refusal(field, f'{field} must be one row, like {{"lab": "A", "temp_c": 37}}.')
    with blamed(field, rows=False):
        return reader.encode(reader.forecaster.read([row]))


def _with_time(query: Query, latest: float | None) -> Array:
    if query.times is None:
        return query.x
    return np.column_stack([query.x, np.nan_to_num(query.times, nan=latest or 0.0)])


def _runs(reader: Reader, query: Query) -> tuple[Run, ...]:
    forecaster, at = reader.forecaster, conditions_of(query)
    dataset, ensemble, observed = forecaster.dataset, forecaster.ensemble, forecaster.data.observed
    at = ensemble.as_members_take(at)
    weights = ensemble.weights @ [member.leanings(at, observed) for member in ensemble.members]
    time = dataset.schema.time

    def row(k: int) -> dict[str, Any]:
        when = (
            {time.column: time.shown(float(dataset.times[k]))}
            if time and dataset.times is not None
            else {}
        )
        return reader.row(dataset.x[k], reader.places) | when

    return tuple(
        Run(
            id=(place := dataset.locate(k)).get("id"),
            number=place["row"],
            line=place.get("line"),
            source=place.get("source"),
            row=row(k),
            result=reader.shown(dataset.schema.target.column, observed.values[k]),
            weight=float(weights[k]),
        )
        for k in np.argsort(-np.abs(weights), kind="stable")[:MOST_RUNS].tolist()
    )
