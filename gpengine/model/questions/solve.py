"""`solve`: for each level, the range that was tested and where the response crosses a value."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from gpengine.decisions.crossing import DRAWS, Crossing, first_crossing, first_dose, grid_over
from gpengine.errors import InputError, LimitError, Notice
from gpengine.model import arguments
from gpengine.model.forecaster import Forecaster, conditions_of
from gpengine.model.questions import fields
from gpengine.model.questions.question import question
from gpengine.model.reader import Reader, in_field, refusal
from gpengine.model.results import Reply, about
from gpengine.numerics import Array, Mask
from gpengine.records import Conditions
from gpengine.tables.cells import quote
from gpengine.tables.files.sources import read_rows

MOST_MEMBERS = 32  # each costs a joint draw along the curve, and fewer would shift its interval


@dataclass(frozen=True, kw_only=True)
class Solution(Reply):
    """Where one curve first crosses the value. A figure outside `min` to `max` is null.

    Along a column of dates, the figures are ISO 8601 text.
    """

    row: Annotated[dict[str, Any], about("The values of the `by` and `fixed` columns.")]
    median: float | str | None
    lower: float | str | None
    upper: float | str | None
    p_reached: Annotated[float, about("The chance of a crossing between `min` and `max`.")]
    min: Annotated[float | str, about("The lowest value tested at this level.")]
    max: Annotated[float | str, about("The highest.")]
    warnings: tuple[Notice, ...]


@question({"column": "temp_c", "value": 0.7, "by": ["lab"]}, items="solutions")
def solve(
    forecaster: Forecaster,
    column: Annotated[str, about("The numeric column to solve for, such as a dose.")],
    value: Annotated[float, about("The response, on the target's own scale.")],
    *,
    relative: Annotated[
        bool, about("Take `value` as a share of the response at the lowest dose.")
    ] = False,
    by: Annotated[fields.Columns, about("Solve for each level of these columns.")] = (),
    fixed: fields.Fixed = None,
    include_noise: Annotated[
        bool, about("Take `value` as one measurement, to read off a standard curve.")
    ] = False,
    coverage: fields.Coverage = 0.95,
    seed: fields.Seed = 0,
    allow_new_groups: fields.NewGroups = False,
    average_over: fields.AverageOver = (),
    units: fields.Units = None,
) -> list[Solution]:
    """Where along one column the response first crosses a value, such as an IC50.

    Each other column goes in `by`, `fixed` or `average_over`.
    """
    reader = Reader(forecaster, allow_new_groups, average_over, units)
    (column,) = reader.named("column", [column])
    value = arguments.finite_number("value", value)
    levels, seed = arguments.quantile_levels(coverage, None), arguments.checked_seed(seed)
    return Solver(reader, column, value, relative, include_noise, levels, seed).solve(by, fixed)


@dataclass(frozen=True)
class Solver:
    """Answers one `solve` request, a curve at a time."""

    reader: Reader
    column: str
    value: float
    relative: bool
    include_noise: bool
    levels: Array
    seed: int

    def solve(self, by: Sequence[str], fixed: Any) -> list[Solution]:
        reader = self.reader
        by, (cells, held) = reader.named("by", by), reader.fixed(fixed)
        self._check_roles(by, list(cells))
        named = [name for name in reader.places if name in by or name in cells]
        return [self._solution(x, named, by, cells) for x in self._curves(by, list(cells), held)]

    def _check_roles(self, by: list[str], fixed: list[str]) -> None:
        reader, column = self.reader, self.column
        along = reader.features[reader.places[column]]
        if along.levels or along.constant:
            what = "holds labels" if along.levels else "has only one value in the training table"
            raise refusal("column", f"{quote(column)} {what}, so it has no curve.", column)
        if self.relative and self.include_noise:
            raise refusal("relative", "relative can't be combined with include_noise.")
        fields = {"column": [column], "by": by, "fixed": fixed, "average_over": reader.averaged}
        problems, implied = [], reader.implied([*by, *fixed])
        for feature in reader.features:
            name = feature.column
            roles = [field for field, names in fields.items() if name in names]
            if len(roles) > 1:
                message = f"{quote(name)} is in both `{roles[0]}` and `{roles[1]}`. Choose one."
                problems.append(Notice("invalid_field", message, column=name, field=roles[1]))
            elif not roles and not feature.constant and name not in implied:
                more = " or in `average_over`" if feature.role == "group" else ""
                message = f"{quote(name)} has no value. Give one in `fixed`, or name it in `by`"
                problems.append(Notice("missing_value", f"{message}{more}.", column=name))
        if problems:
            raise InputError(problems)

    def _curves(self, by: list[str], fixed: list[str], held: Array) -> Array:
        """A row for each combination of `by` that was tested with the fixed labels."""
        places, limits = self.reader.places, self.reader.forecaster.limits
        columns = [places[name] for name in by]
        rows = self._training[self._sharing(held, self._known_labels(held, fixed))]
        combinations = np.unique((rows if len(rows) else self._training)[:, columns], axis=0)
        x = np.tile(held, (len(combinations), 1))
        x[:, columns] = combinations
        # Under a new outer level none agrees, and `allow_new_groups` decides.
        if (agrees := self.reader.nesting.agrees(x)).any():
            x = x[agrees]
        if len(x) > limits.max_solutions:
            message = (
                f"`by` gives {len(x):,} curves, and the limit is "
                f"{limits.max_solutions:,} (max_solutions). Move a column to `fixed`."
            )
            raise LimitError.of("too_many_solutions", message, field="by", max=limits.max_solutions)
        return x

    def _solution(
        self, x: Array, named: list[str], by: list[str], cells: dict[str, Any]
    ) -> Solution:
        reader, column = self.reader, self.column
        tested = self._tested(x, named, by)
        low, high = (reader.shown(column, end) for end in (tested.min(), tested.max()))
        row = reader.row(x, named)
        table = read_rows([cells | row | {column: high}], reader.forecaster.limits)
        query = reader.encode(table, self.include_noise)
        found = Crossing(np.full(3, np.inf), 0.0, 0.0)
        if low < high:
            found = self._crossing(conditions_of(query), tested)
        median, lower, upper = (
            reader.shown(column, each) if np.isfinite(each) else None for each in found.quantiles
        )
        warnings = [in_field(n, None) for n in query.warnings.get(0, ()) if n.column != column]
        return Solution(
            row=row,
            median=median,
            lower=lower,
            upper=upper,
            p_reached=found.p_reached,
            min=low,
            max=high,
            warnings=(*warnings, *self._shortfalls(found, low, high)),
        )

    def _crossing(self, row: Conditions, tested: Array) -> Crossing:
        grid = grid_over(tested)
        along = row.repeated(len(grid))
        along.x[:, self.reader.places[self.column]] = grid
        ensemble = self.reader.forecaster.ensemble.thinned(MOST_MEMBERS)
        curves = ensemble.draws(along, DRAWS, self.seed, self.include_noise)
        if self.include_noise:  # one reading errs one way, wherever it is from: so quantile curves
            curves.sort(axis=0)
        value = self.value * curves[:, :1] if self.relative else self.reader.own(self.value)
        return first_crossing(grid, curves - value, self.levels, first_dose(tested))

    def _tested(self, x: Array, named: list[str], by: list[str]) -> Array:
        """The column's values at this level. If it was never run, those that its parts share."""
        places = self.reader.places
        columns = sorted({*self._known_labels(x, named), *(places[name] for name in by)})
        values = self._training[:, places[self.column]]
        if (own := self._sharing(x, columns)).any():
            return values[own]
        parts = [values[self._sharing(x, [k])] for k in columns]
        low, high = max(part.min() for part in parts), min(part.max() for part in parts)
        return values[(values >= low) & (values <= max(low, high))]

    def _shortfalls(self, found: Crossing, low: float | str, high: float | str) -> Iterator[Notice]:
        if np.isfinite(found.quantiles).all():
            return
        first, last = (end if isinstance(end, str) else f"{end:.6g}" for end in (low, high))
        message = (
            f"The chance that the response crosses the value while {quote(self.column)} is from "
            f"{first} to {last}, the range tested, is {found.p_reached:.0%}. "
            "No figure is given beyond that range."
        )
        if found.side and found.p_reached < 0.5:
            message += f" It probably stays {'above' if found.side > 0 else 'below'} the value."
        if low == high:
            message = f"Too little of {quote(self.column)} was tested here to give a curve."
        elif self.relative and self.value > 1:
            message += " With `relative`, the value is a share: 0.5 for 50%."
        elif not self.relative and (reason := self.reader.why_impossible(self.value)):
            message += f" {reason}"
        yield Notice("not_reached", message, column=self.column, min=low, max=high)

    def _known_labels(self, x: Array, names: list[str]) -> list[int]:
        features = self.reader.features
        columns = (k for k, feature in enumerate(features) if feature.column in names)
        return [k for k in columns if 0 <= x[k] < len(features[k].levels or ())]

    def _sharing(self, x: Array, columns: list[int]) -> Mask:
        return (self._training[:, columns] == x[columns]).all(axis=1)

    @property
    def _training(self) -> Array:
        return self.reader.forecaster.data.replicates.conditions
