"""`suggest`: from a goal and a scope in the user's units to the next rows to run."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from gpengine.decisions import exploration, improvement
from gpengine.decisions.improvement import Choice, Improver
from gpengine.decisions.paths import Paths
from gpengine.decisions.region import Region
from gpengine.errors import InputError, LimitError
from gpengine.limits import Limits
from gpengine.model.arguments import finite_number, quantile_levels
from gpengine.model.asking import Answers
from gpengine.model.conditions import Conditions, blamed, filled, in_field, refusal
from gpengine.model.decisions import Batch, Suggestion
from gpengine.model.scope import Scope
from gpengine.numerics import Array
from gpengine.numerics.threads import blas_threads
from gpengine.predictive.mixture import thinned
from gpengine.tables import Table
from gpengine.tables.cells import json_value
from gpengine.tables.files.sources import read_rows
from gpengine.tables.query.encoder import as_rows
from gpengine.tables.table import match_columns

GOALS = ("maximize", "minimize", "explore")


def check_request(n: Any, goal: Any, coverage: float, limits: Limits) -> None:
    quantile_levels(coverage, None)
    if not isinstance(n, Integral) or isinstance(n, bool) or n < 1:
        raise refusal("n", "n must be a whole number, at least 1.")
    if int(n) > (most := limits.max_suggestions):
        message = f"Ask for at most {most:,} suggestions at a time (max_suggestions)."
        raise LimitError.of("too_many_suggestions", message, field="n", max=most)
    if not isinstance(goal, str):
        finite_number("goal", goal)
    elif goal not in GOALS:
        raise refusal("goal", "goal must be maximize, minimize, explore, or a number to hit.")


def listed_rows(field: str, rows: Any, answers: Answers) -> Table | None:
    if rows is None:
        return None
    most = getattr(answers.limits, f"max_{field}")
    with blamed(field):
        try:
            table = read_rows(as_rows(rows), replace(answers.limits, max_rows=most))
            return answers.read(table)
        except LimitError as error:
            if error.errors[0].code != "too_many_rows":
                raise
            message = f"Send at most {most:,} rows (max_{field})."
            raise LimitError.of("too_many_rows", message, max=most) from None


class Suggester:
    def __init__(
        self, conditions: Conditions, scope: Scope, candidates: Table | None, pending: Table | None
    ) -> None:
        self._conditions, self._scope, self._candidates = conditions, scope, candidates
        self._fitted = conditions.answers.fitted
        self._listed = None if candidates is None else self._encode("candidates", candidates)
        nothing = np.empty((0, len(conditions.features)))
        self._pending = self._encode("pending", pending) if pending else nothing

    def batch(self, n: int, goal: Any, coverage: float, seed: int) -> Batch:
        rng, region = np.random.default_rng(seed), None
        if self._listed is not None:
            offered = self._listed[self._scope.allows(self._listed)]
        else:
            region = self._scope.region()
            offered = region.spread(improvement.SPREAD, rng)
        pending = self._scope.rivals(self._pending, offered)
        pool = _without(np.unique(offered, axis=0), pending)
        _require_enough(len(pool), n)
        if goal == "explore":
            chosen = self._explore(pool, n, seed)
        else:
            with blas_threads(len(self._fitted.data.replicates)):
                chosen = self._improve(pool, region, pending, n, goal, rng)
        _require_enough(len(chosen), n)
        return Batch(
            suggestions=self._described(chosen, coverage),
            warnings=tuple(self._scope.warnings(offered)),
        )

    def _explore(self, pool: Array, n: int, seed: int) -> list[Choice]:
        ensemble, totals = self._conditions.answers.ensemble, self._fitted.data.observed.trials
        trials = None if totals is None else float(np.ceil(np.median(totals)))
        rows = exploration.most_informative(
            ensemble.thinned(), pool, self._pending, trials, n, seed
        )
        return [Choice(row, np.nan) for row in rows]

    def _improve(
        self,
        pool: Array,
        region: Region | None,
        pending: Array,
        n: int,
        goal: Any,
        rng: np.random.Generator,
    ) -> list[Choice]:
        fitted = self._fitted
        if not isinstance(goal, str):
            if reason := self._conditions.why_impossible(float(goal)):
                raise refusal("goal", f"A goal of {float(goal):g} can't be hit. {reason}")
            goal = self._conditions.own(float(goal))
        tested, observed = fitted.data.replicates.conditions, fitted.data.observed
        paths = Paths(*thinned(*fitted.mixture), improvement.DRAWS, rng)
        improver = Improver(paths, goal, observed, self._scope.rivals(tested, pool), pending)
        if region is None or region.is_listed:
            return list(improver.among(pool, n))
        return list(improver.within(region, tested, n, rng))

    def _described(self, chosen: list[Choice], coverage: float) -> tuple[Suggestion, ...]:
        conditions = self._conditions
        places = [self._place(choice.x) for choice in chosen]
        rows = [self._row(choice.x, place) for choice, place in zip(chosen, places, strict=True)]
        query = conditions.encode(read_rows(rows, Limits()), include_noise=True)
        figures = conditions.answers.forecast(query, True, coverage, None, None).to_rows()
        factor = conditions.target_unit.factor if conditions.target_unit else 1.0
        return tuple(
            Suggestion(
                row=rows[k],
                **{name: figures[k][name] for name in ("mean", "sd", "median", "lower", "upper")},
                expected_improvement=None if np.isnan(choice.gain) else choice.gain / factor,
                candidate=None if place is None else place + 1,
                warnings=tuple(in_field(notice, None) for notice in query.warnings.get(k, ())),
            )
            for k, (choice, place) in enumerate(zip(chosen, places, strict=True))
        )

    def _place(self, x: Array) -> int | None:
        return None if self._listed is None else int((self._listed == x).all(axis=1).argmax())

    def _row(self, x: Array, place: int | None) -> dict[str, Any]:
        """A candidate keeps its other columns, such as an id."""
        features = self._conditions.places
        others = {name: cell for name, cell in self._scope.cells.items() if name not in features}
        if self._candidates is not None and place is not None:
            own = filled(self._candidates.take(np.array([place])), others).columns
            used = match_columns(features, own).values()
            others = {name: cells[0] for name, cells in own.items() if name not in used}
        return self._conditions.row(x, features) | json_value(others)

    def _encode(self, field: str, table: Table) -> Array:
        with blamed(field):
            return self._conditions.encode(filled(table, self._scope.cells)).x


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
