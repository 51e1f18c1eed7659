"""What a request wants of the targets, and what it is told of them at the rows that it gets."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np

from gpengine.decisions.utility import Aim, Goal, Utility
from gpengine.errors import LimitError
from gpengine.limits import Limits
from gpengine.model.forecaster import Forecaster
from gpengine.model.questions import fields
from gpengine.model.reader import Reader, in_field, number, refusal
from gpengine.model.results import Reply, about, if_asked
from gpengine.model.specification import Specification
from gpengine.tables.files.sources import read_rows

MOST_OBJECTIVES = 4  # with more, nearly every run is on the front
FIGURES = ("mean", "sd", "median", "lower", "upper")

Objectives = Annotated[
    fields.Row | None,
    about('A goal for each of some targets, in place of `goal`: `{"yield": "maximize"}`.'),
]


@dataclass(frozen=True, kw_only=True)
class Outcome(Reply):
    """What `predict` says of a measurement of one target."""

    mean: float
    sd: float
    median: float
    lower: float
    upper: float


@dataclass(frozen=True, kw_only=True)
class Proposal(Reply):
    """The fields that a suggestion and an optimum share."""

    row: dict[str, Any]
    mean: float
    sd: float
    median: float
    lower: float
    upper: float
    by_target: Annotated[dict[str, Outcome] | None, about("The same for each target.")] = if_asked()
    p_pass: Annotated[float | None, about("The chance of meeting `require`.")] = if_asked()


class Aims:
    """A request's `goal` or `objectives`, and its `require`."""

    def __init__(
        self, forecaster: Forecaster, goal: Any, objectives: Any, require: Any, units: Any
    ) -> None:
        self.forecaster, self._units = forecaster, units
        self.specification = Specification.read(forecaster, require, units)
        self._by_target = bool(objectives) or len(forecaster.siblings) > 1
        self.explores = isinstance(goal, str) and goal == "explore"
        if not isinstance(objectives, Mapping | None):
            raise refusal("objectives", "objectives must pair targets with goals.")
        if objectives and not (isinstance(goal, str) and goal == "maximize"):
            raise refusal("goal", "Give `goal` or `objectives`, and not both.")
        if len(objectives or ()) > MOST_OBJECTIVES:
            message = (
                f"Give at most {MOST_OBJECTIVES} objectives. Put limits on the rest in `require`."
            )
            raise LimitError.of(
                "too_many_objectives", message, field="objectives", max=MOST_OBJECTIVES
            )
        named = [
            (forecaster.of(name, "objectives"), own) for name, own in (objectives or {}).items()
        ]
        field = "objectives" if named else "goal"
        pairs = named or ([] if self.explores else [(forecaster, goal)])
        self.goals = {own: self._goal(field, own, given) for own, given in pairs}

    def utility(self, rng: np.random.Generator, thinned: bool) -> Utility:
        limits = (
            {own: ends for own, *ends in self.specification.limits} if self.specification else {}
        )
        return Utility(
            [
                Aim(
                    own.ensemble.thinned() if thinned else own.ensemble,
                    own.data.observed,
                    self.goals.get(own),
                    *limits.get(own, ()),
                )
                for own in {**self.goals, **limits}
            ],
            rng,
        )

    @property
    def gain_unit(self) -> float:
        """The size of the request's unit of a lone objective."""
        unit = self._reader(next(iter(self.goals))).target_unit if len(self.goals) == 1 else None
        return unit.factor if unit else 1.0

    def described(
        self, reader: Reader, rows: Sequence[Any], coverage: float
    ) -> list[dict[str, Any]]:
        """The fields of each row's answer: its figures, its chance to pass, and its warnings."""
        table, figures, queries = read_rows(rows, Limits()), {}, {}
        limited = (
            [each.forecaster for each in self.specification.limits] if self.specification else []
        )
        for name, own in self.forecaster.siblings.items():
            query = replace(reader.for_target(own).encode(table, include_noise=True), times=None)
            found = own.forecast(query, True, coverage, None, None).to_rows()
            figures[name], queries[own] = (
                [{key: row[key] for key in FIGURES} for row in found],
                query,
            )
        answers: list[dict[str, Any]] = []
        for k in range(len(rows)):
            warnings = tuple(
                in_field(n, None) for n in queries[self.forecaster].warnings.get(k, ())
            )
            answers.append(
                figures[self.forecaster.schema.target.column][k] | {"warnings": warnings}
            )
            if self._by_target:
                answers[k]["by_target"] = {name: Outcome(**own[k]) for name, own in figures.items()}
        if self.specification:
            chances = self.specification.chance_of([queries[own] for own in limited])
            for answer, chance in zip(answers, chances.tolist(), strict=True):
                answer["p_pass"] = chance
        return answers

    def _goal(self, field: str, own: Forecaster, given: Any) -> Goal:
        word: Literal["maximize", "minimize"]
        for word in ("maximize", "minimize"):
            if isinstance(given, str) and given == word:
                return word
        value = None
        with suppress(ValueError):
            value = number(field, given)
        if value is None:
            more = ", explore" * (field == "goal")
            raise refusal(field, f"A goal must be maximize, minimize{more}, or a finite number.")
        if reason := (reader := self._reader(own)).why_impossible(value):
            raise refusal(field, f"A goal of {value:g} can't be hit. {reason}")
        return reader.own(value)

    def _reader(self, own: Forecaster) -> Reader:
        return Reader(own, False, (), self._units, self._units or ())
