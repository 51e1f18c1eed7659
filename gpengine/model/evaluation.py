"""`evaluate`: several models scored on the same rows, which none of them has seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict

from gpengine.errors import InputError, LimitError, Notice
from gpengine.model.forecaster import Forecaster
from gpengine.model.questions import fields
from gpengine.model.reader import refusal
from gpengine.model.results import Reply, about
from gpengine.model.scoring import RowScores, row_scores
from gpengine.numerics import Indices
from gpengine.predictive.scores import mean_interval
from gpengine.tables import Table
from gpengine.tables.appending.scored_rows import scored_rows
from gpengine.tables.cells import fold, quote
from gpengine.tables.infer.declarations import unknown_column
from gpengine.tables.table import match_columns
from gpengine.tables.values.column import Column

MOST_MODELS, MOST_GROUPS = 10, 500


class EvaluateFields(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    by: Annotated[fields.Columns, about("Columns whose values are each scored apart too.")] = ()
    target: fields.Target = None
    units: fields.Units = None
    sheet: fields.Sheet = None
    sheet_columns: fields.SheetColumns = None
    encoding: fields.Encoding = None


@dataclass(frozen=True, kw_only=True)
class Difference(Reply):
    """A model's mean CRPS minus the first model's, with its 95% interval. Below 0 is better."""

    mean: float
    lower: Annotated[float | None, about("Null for a single row.")]
    upper: float | None


@dataclass(frozen=True, kw_only=True)
class _Figures(Reply):
    n: int
    crps: float
    rmse: float
    bias: Annotated[float, about("Result minus forecast.")]
    coverage: Annotated[float, about("The share of results inside the 90% interval.")]
    against_first: Difference | None


@dataclass(frozen=True, kw_only=True)
class GroupScore(_Figures):
    """The scores of some of the rows."""

    row: Annotated[dict[str, Any], about("The values of the `by` columns.")]


@dataclass(frozen=True, kw_only=True)
class ModelScore(_Figures):
    """One model's scores, as the diagnostics define them."""

    model: Annotated[dict[str, Any], about("Which version it is, or else its place in the list.")]
    groups: tuple[GroupScore, ...]


@dataclass(frozen=True, kw_only=True)
class Evaluation(Reply):
    """The models' scores, in the order in which they were given."""

    seen: Annotated[int, about("The rows left out, because some model was fitted to them.")]
    scores: tuple[ModelScore, ...]
    warnings: tuple[Notice, ...] = ()


def evaluation(
    forecasters: Sequence[Forecaster],
    labels: Sequence[dict[str, Any]],
    rows: Any,
    by: Sequence[str] = (),
    units: Mapping[str, str] | None = None,
    target: str | None = None,
    **where: str | None,
) -> Evaluation:
    """`where` says where a file holds the rows."""
    forecasters = [own.of(target) for own in forecasters]
    _check_comparable(forecasters)
    tables = [forecaster.read(rows, None, **where) for forecaster in forecasters]
    tables, warnings = _sound_results(forecasters, tables)
    if warnings and not len(tables[0]):
        raise InputError.of("no_rows", f"No row can be scored. {warnings[0].message}")
    each = [row_scores(f, t, units=units) for f, t in zip(forecasters, tables, strict=True)]
    known, seen = np.all([s.known for s in each], axis=0), np.any([s.seen for s in each], axis=0)
    if not len(scored := np.flatnonzero(known & ~seen)):
        target = quote(forecasters[0].schema.target.column)
        why = "a model was fitted to every one" if known.any() else f"none has a value for {target}"
        raise InputError.of("no_rows", f"No row can be scored, because {why}. Send newer results.")
    groups = _groups(tables[0], [by] if isinstance(by, str) else by, scored)

    def figures(own: RowScores, rows: Indices) -> dict[str, Any]:
        difference = None
        if own is not each[0]:
            mean, lower, upper = mean_interval((own.crps - each[0].crps)[rows])
            difference = Difference(mean=mean, lower=lower, upper=upper)
        return own.over(rows).model_dump(exclude={"z", "amended"}) | {"against_first": difference}

    scores = (
        ModelScore(
            model=label,
            **figures(own, scored),
            groups=tuple(GroupScore(row=row, **figures(own, rows)) for row, rows in groups),
        )
        for label, own in zip(labels, each, strict=True)
    )
    return Evaluation(
        seen=int((known & seen).sum()), scores=tuple(scores), warnings=tuple(warnings)
    )


def _sound_results(
    forecasters: Sequence[Forecaster], tables: Sequence[Table]
) -> tuple[list[Table], list[Notice]]:
    """Each model's table, with one result a row, and without the rows that any would leave out."""
    found = [
        scored_rows(f.dataset, t, f.options, f.limits)
        for f, t in zip(forecasters, tables, strict=True)
    ]
    rows, stacked, _ = max(found, key=lambda each: each.stacked is not None)
    is_sound = np.all([np.isin(rows, each.rows) for each in found], axis=0)
    sound = []
    for forecaster, table in zip(forecasters, tables, strict=True):
        own, target = table.take(rows), forecaster.schema.target.column
        if stacked is not None:
            name = match_columns([target], own.columns).get(target, target)
            own = replace(own, columns={**own.columns, name: stacked})
        sound.append(own.take(np.flatnonzero(is_sound)))
    return sound, list({w.message: w for each in found for w in each.warnings}.values())


def _check_comparable(forecasters: Sequence[Forecaster]) -> None:
    if not 1 <= len(forecasters) <= MOST_MODELS:
        raise refusal("models", f"models must list from 1 to {MOST_MODELS} models.")
    targets = [forecaster.schema.target for forecaster in forecasters]
    # Successes are forecast as fractions, though their cells are counts.
    if len({(fold(t.column), t.unit, t.trials is None) for t in targets}) > 1:
        message = "The models must forecast the same column, in the same unit, to be compared."
        raise refusal("models", message)


def _groups(table: Table, by: Sequence[str], rows: Indices) -> list[tuple[dict[str, Any], Indices]]:
    """The rows of each combination of the `by` columns' values."""
    names = match_columns(by, table.columns)
    if unknown := [name for name in by if name not in names]:
        raise InputError([unknown_column("by", unknown[0], table)])
    if not names:
        return []
    columns = [Column(table, name) for name in names.values()]
    keys = np.column_stack([column.labels.codes[rows] for column in columns])
    _, first, of_row = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    if len(first) > MOST_GROUPS:
        message = f"`by` gives {len(first):,} groups, and the limit is {MOST_GROUPS}."
        raise LimitError.of("too_many_levels", message, field="by", max=MOST_GROUPS)
    return [
        ({column.name: _value(column, rows[at]) for column in columns}, rows[of_row.ravel() == k])
        for k, at in enumerate(first.tolist())
    ]


def _value(column: Column, row: int) -> Any:
    """A cell as a reply names its group: the label, or the number if it was sent as one."""
    code, cell = column.labels.codes[row], column.cells[row]
    if code < 0:
        return None
    return (
        np.array(cell).item()
        if isinstance(cell, float | int | np.number)
        else column.labels.levels[code]
    )
