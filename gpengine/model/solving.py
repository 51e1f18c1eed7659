"""`solve`: for each level, the range that was tested and where the response crosses a value."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpengine.decisions.crossing import DRAWS, Crossing, first_crossing, first_dose, grid_over
from gpengine.errors import InputError, LimitError, Notice
from gpengine.model.conditions import Conditions, in_field, refusal
from gpengine.model.decisions import Solution
from gpengine.numerics import Array, Mask
from gpengine.tables.cells import quote
from gpengine.tables.files.sources import read_rows


@dataclass(frozen=True)
class Solver:
    conditions: Conditions
    column: str
    value: float
    relative: bool
    include_noise: bool
    levels: Array
    seed: int

    def solve(self, by: Sequence[str], fixed: Any) -> list[Solution]:
        conditions = self.conditions
        by, (cells, held) = conditions.named("by", by), conditions.fixed(fixed)
        self._check_roles(by, list(cells))
        named = [name for name in conditions.places if name in by or name in cells]
        return [self._solution(x, named, by, cells) for x in self._curves(by, list(cells), held)]

    def _check_roles(self, by: list[str], fixed: list[str]) -> None:
        conditions, column = self.conditions, self.column
        along = conditions.features[conditions.places[column]]
        if along.levels or along.constant:
            what = "holds labels" if along.levels else "has only one value in the training table"
            raise refusal("column", f"{quote(column)} {what}, so it has no curve.", column)
        if self.relative and self.include_noise:
            raise refusal("relative", "relative can't be combined with include_noise.")
        fields = {"column": [column], "by": by, "fixed": fixed, "average_over": conditions.averaged}
        problems, implied = [], conditions.implied([*by, *fixed])
        for feature in conditions.features:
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
        places, limits = self.conditions.places, self.conditions.answers.limits
        columns = [places[name] for name in by]
        rows = self._training[self._sharing(held, self._known_labels(held, fixed))]
        combinations = np.unique((rows if len(rows) else self._training)[:, columns], axis=0)
        x = np.tile(held, (len(combinations), 1))
        x[:, columns] = combinations
        # Under a new outer level none agrees, and `allow_new_groups` decides.
        if (agrees := self.conditions.nesting.agrees(x)).any():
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
        conditions, column = self.conditions, self.column
        tested = self._tested(x, named, by)
        low, high = (conditions.shown(column, end) for end in (tested.min(), tested.max()))
        row = conditions.row(x, named)
        table = read_rows([cells | row | {column: high}], conditions.answers.limits)
        query = conditions.encode(table, self.include_noise)
        found = Crossing(np.full(3, np.inf), 0.0, 0.0)
        if low < high:
            found = self._crossing(query.x, query.trials, tested)
        median, lower, upper = (
            conditions.shown(column, each) if np.isfinite(each) else None
            for each in found.quantiles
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

    def _crossing(self, row: Array, trials: Array | None, tested: Array) -> Crossing:
        grid = grid_over(tested)
        x = np.repeat(row, len(grid), axis=0)
        x[:, self.conditions.places[self.column]] = grid
        trials = None if trials is None else np.repeat(trials, len(grid))
        ensemble = self.conditions.answers.ensemble.thinned()
        curves = ensemble.draws(x, trials, DRAWS, self.seed, self.include_noise, prior=False)
        if self.include_noise:  # one reading errs one way, wherever it is from: so quantile curves
            curves.sort(axis=0)
        value = self.value * curves[:, :1] if self.relative else self.conditions.own(self.value)
        return first_crossing(grid, curves - value, self.levels, first_dose(tested))

    def _tested(self, x: Array, named: list[str], by: list[str]) -> Array:
        """The column's values at this level. If it was never run, those that its parts share."""
        places = self.conditions.places
        columns = sorted({*self._known_labels(x, named), *(places[name] for name in by)})
        values = self._training[:, places[self.column]]
        if (own := self._sharing(x, columns)).any():
            return values[own]
        parts = [values[self._sharing(x, [k])] for k in columns]
        low, high = max(part.min() for part in parts), min(part.max() for part in parts)
        return values[(values >= low) & (values <= max(low, high))]

    def _shortfalls(self, found: Crossing, low: float, high: float) -> Iterator[Notice]:
        if np.isfinite(found.quantiles).all():
            return
        message = (
            f"The chance that the response crosses the value while {quote(self.column)} is from "
            f"{low:.6g} to {high:.6g}, the range tested, is {found.p_reached:.0%}. "
            "No figure is given beyond that range."
        )
        if found.side and found.p_reached < 0.5:
            message += f" It probably stays {'above' if found.side > 0 else 'below'} the value."
        if low == high:
            message = f"Too little of {quote(self.column)} was tested here to give a curve."
        elif self.relative and self.value > 1:
            message += " With `relative`, the value is a share: 0.5 for 50%."
        elif not self.relative and (reason := self.conditions.why_impossible(self.value)):
            message += f" {reason}"
        yield Notice("not_reached", message, column=self.column, min=low, max=high)

    def _known_labels(self, x: Array, names: list[str]) -> list[int]:
        features = self.conditions.features
        columns = (k for k, feature in enumerate(features) if feature.column in names)
        return [k for k in columns if 0 <= x[k] < len(features[k].levels or ())]

    def _sharing(self, x: Array, columns: list[int]) -> Mask:
        return (self._training[:, columns] == x[columns]).all(axis=1)

    @property
    def _training(self) -> Array:
        return self.conditions.answers.fitted.data.replicates.conditions
