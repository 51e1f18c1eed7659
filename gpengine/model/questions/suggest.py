"""`suggest`: from a goal and a search space in the user's units to the next rows to run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import WithJsonSchema

from gpengine.decisions import exploration, improvement
from gpengine.decisions.improvement import Improver, Pick
from gpengine.decisions.region import Region
from gpengine.errors import InputError, LimitError, Notice
from gpengine.limits import Limits
from gpengine.model import arguments
from gpengine.model.forecaster import Forecaster
from gpengine.model.questions import fields
from gpengine.model.questions.question import question
from gpengine.model.questions.search_space import SearchSpace
from gpengine.model.reader import Reader, blamed, filled, in_field, refusal
from gpengine.model.results import Reply, about, sent_as
from gpengine.numerics import Array
from gpengine.numerics.threads import blas_threads
from gpengine.tables import Table
from gpengine.tables.cells import json_value
from gpengine.tables.files.sources import read_rows
from gpengine.tables.table import match_columns

GOALS = ("maximize", "minimize", "explore")


Bounds = Annotated[
    Mapping[str, Sequence[Any]],
    sent_as(fields.Row),
    WithJsonSchema({"type": "object", "additionalProperties": {"type": "array", "items": {}}}),
]


@dataclass(frozen=True, kw_only=True)
class Suggestion(Reply):
    """Conditions to run, and what `predict` says of a measurement there."""

    row: dict[str, Any]
    mean: float
    sd: float
    median: float
    lower: float
    upper: float
    expected_improvement: Annotated[
        float | None,
        about("What it adds to the runs before it. Null for `explore`, or with none to beat."),
    ]
    candidate: Annotated[int | None, about("Its row in `candidates`, counting from 1.")]
    warnings: tuple[Notice, ...]


@dataclass(frozen=True, kw_only=True)
class Batch(Reply):
    """The next experiments, the most valuable first."""

    suggestions: tuple[Suggestion, ...]
    warnings: tuple[Notice, ...]

    @property
    def rows(self) -> list[dict[str, Any]]:
        """Ready for `predict` or `pending` and, with their results added, for `update`."""
        return [dict(each.row) for each in self.suggestions]

    def __iter__(self) -> Iterator[Suggestion]:
        return iter(self.suggestions)

    def __len__(self) -> int:
        return len(self.suggestions)

    def __getitem__(self, index: int) -> Suggestion:
        return self.suggestions[index]


@question({"n": 2, "goal": "maximize", "fixed": {"lab": "A"}}, items="suggestions")
def suggest(
    forecaster: Forecaster,
    n: Annotated[int, about("How many runs to suggest.")] = 1,
    *,
    goal: Annotated[
        Literal["maximize", "minimize", "explore"] | float,
        about("`explore` learns the most. A number is a value to hit."),
    ] = "maximize",
    bounds: Annotated[
        Bounds | None,
        about('A range or labels for each column, if not those tested: `{"temp": [30, 40]}`.'),
    ] = None,
    fixed: fields.Fixed = None,
    candidates: Annotated[fields.OtherTable, about("Choose only among these rows.")] = None,
    pending: Annotated[fields.OtherTable, about("Runs whose results are still to come.")] = None,
    coverage: fields.Coverage = 0.95,
    seed: fields.Seed = 0,
    allow_new_groups: fields.NewGroups = False,
    average_over: fields.AverageOver = (),
    units: fields.Units = None,
) -> Batch:
    """The next experiments: to maximise, minimise, hit a value or learn the most."""
    _check_request(n, goal, coverage, forecaster.limits)
    offered = _listed_rows("candidates", candidates, forecaster)
    awaited = _listed_rows("pending", pending, forecaster)
    columns = offered.columns if offered else ()
    reader = Reader(forecaster, allow_new_groups, average_over, units, columns)
    suggester = Suggester(reader, SearchSpace(reader, bounds, fixed, columns), offered, awaited)
    return suggester.batch(int(n), goal, coverage, arguments.checked_seed(seed))


def _check_request(n: Any, goal: Any, coverage: float, limits: Limits) -> None:
    arguments.quantile_levels(coverage, None)
    if not isinstance(n, Integral) or isinstance(n, bool) or n < 1:
        raise refusal("n", "n must be a whole number, at least 1.")
    if int(n) > (most := limits.max_suggestions):
        message = f"Ask for at most {most:,} suggestions at a time (max_suggestions)."
        raise LimitError.of("too_many_suggestions", message, field="n", max=most)
    if not isinstance(goal, str):
        arguments.finite_number("goal", goal)
    elif goal not in GOALS:
        raise refusal("goal", "goal must be maximize, minimize, explore, or a number to hit.")


def _listed_rows(field: str, rows: Any, forecaster: Forecaster) -> Table | None:
    if rows is None:
        return None
    most = getattr(forecaster.limits, f"max_{field}")
    with blamed(field):
        try:
            return forecaster.read(rows, limits=replace(forecaster.limits, max_rows=most))
        except LimitError as error:
            if error.errors[0].code != "too_many_rows":
                raise
            message = f"Send at most {most:,} rows (max_{field})."
            raise LimitError.of("too_many_rows", message, max=most) from None


class Suggester:
    """Answers one `suggest` request, from its candidates or from its whole region."""

    def __init__(
        self, reader: Reader, space: SearchSpace, candidates: Table | None, pending: Table | None
    ) -> None:
        self._reader, self._space, self._candidates = reader, space, candidates
        self._data, self._ensemble = reader.forecaster.data, reader.forecaster.ensemble.thinned()
        self._listed = None if candidates is None else self._encode("candidates", candidates)
        nothing = np.empty((0, len(reader.features)))
        self._pending = self._encode("pending", pending) if pending else nothing

    def batch(self, n: int, goal: Any, coverage: float, seed: int) -> Batch:
        rng, region = np.random.default_rng(seed), None
        if self._listed is not None:
            offered = self._listed[self._space.allows(self._listed)]
        else:
            region = self._space.region()
            offered = region.spread(improvement.SPREAD, rng)
        pending = self._space.rivals(self._pending, offered)
        pool = _without(np.unique(offered, axis=0), pending)
        _require_enough(len(pool), n)
        if goal == "explore":
            chosen = self._explore(pool, n, seed)
        else:
            with blas_threads(len(self._data.replicates)):
                chosen = self._improve(pool, region, pending, n, goal, rng)
        _require_enough(len(chosen), n)
        return Batch(
            suggestions=self._described(chosen, coverage),
            warnings=(*self._space.warnings(offered), *self._unused_time()),
        )

    def _unused_time(self) -> list[Notice]:
        time, given = self._reader.schema.time, self._candidates
        if time is None or given is None or not match_columns([time.column], given.columns):
            return []
        message = "The candidates' times are passed over. Suggestions are for the latest time."
        return [Notice("column_ignored", message, column=time.column, field="candidates")]

    def _explore(self, pool: Array, n: int, seed: int) -> list[Pick]:
        observed = self._data.observed
        rows = exploration.most_informative(self._ensemble, pool, self._pending, observed, n, seed)
        return [Pick(row, np.nan) for row in rows]

    def _improve(
        self,
        pool: Array,
        region: Region | None,
        pending: Array,
        n: int,
        goal: Any,
        rng: np.random.Generator,
    ) -> list[Pick]:
        if not isinstance(goal, str):
            if reason := self._reader.why_impossible(float(goal)):
                raise refusal("goal", f"A goal of {float(goal):g} can't be hit. {reason}")
            goal = self._reader.own(float(goal))
        tested = self._data.replicates.conditions
        rivals = self._space.rivals(tested, pool)
        improver = Improver(self._ensemble, goal, self._data.observed, rivals, pending, rng)
        if region is None or region.is_listed:
            return list(improver.among(pool, n))
        return list(improver.within(region, tested, n))

    def _described(self, chosen: list[Pick], coverage: float) -> tuple[Suggestion, ...]:
        reader = self._reader
        places = [self._place(pick.x) for pick in chosen]
        rows = [self._row(pick.x, place) for pick, place in zip(chosen, places, strict=True)]
        query = reader.encode(read_rows(rows, Limits()), include_noise=True)
        figures = reader.forecaster.forecast(
            replace(query, times=None), True, coverage, None, None
        ).to_rows()
        factor = reader.target_unit.factor if reader.target_unit else 1.0
        return tuple(
            Suggestion(
                row=rows[k],
                **{name: figures[k][name] for name in ("mean", "sd", "median", "lower", "upper")},
                expected_improvement=None if np.isnan(pick.gain) else pick.gain / factor,
                candidate=None if place is None else place + 1,
                warnings=tuple(in_field(notice, None) for notice in query.warnings.get(k, ())),
            )
            for k, (pick, place) in enumerate(zip(chosen, places, strict=True))
        )

    def _place(self, x: Array) -> int | None:
        return None if self._listed is None else int((self._listed == x).all(axis=1).argmax())

    def _row(self, x: Array, place: int | None) -> dict[str, Any]:
        """A pick in the user's terms. A candidate keeps its other columns, such as an id."""
        features = self._reader.places
        others = {name: cell for name, cell in self._space.cells.items() if name not in features}
        if self._candidates is not None and place is not None:
            own = filled(self._candidates.take(np.array([place])), others).columns
            used = match_columns(features, own).values()
            others = {name: cells[0] for name, cells in own.items() if name not in used}
        return self._reader.row(x, features) | json_value(others)

    def _encode(self, field: str, table: Table) -> Array:
        with blamed(field):
            return self._reader.encode(filled(table, self._space.cells)).x


def _without(rows: Array, others: Array) -> Array:
    taken = set(map(tuple, others.tolist()))
    return rows[[tuple(row) not in taken for row in rows.tolist()]] if taken else rows


def _require_enough(found: int, n: int) -> None:
    if found < n:
        message = (
            f"n is {n}, but the distinct conditions that are within `bounds` and `fixed`, and not "
            f"pending, number {found}. Ask for fewer, or offer more."
        )
        raise InputError.of("too_few_candidates", message, field="n", max=found)
