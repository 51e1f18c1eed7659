"""The curves that a request names along one column, each with the values tested on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from gpengine.errors import InputError, LimitError, Notice
from gpengine.inference.replicates import Replicates
from gpengine.model.forecaster import conditions_of
from gpengine.model.reader import Reader, in_field, refusal
from gpengine.numerics import Array
from gpengine.records import Conditions
from gpengine.tables import Query
from gpengine.tables.cells import quote
from gpengine.tables.files.sources import read_rows

MOST_MEMBERS = 32  # each costs a joint draw along the curve, and fewer would shift its interval
DRAWS = 2_000
BELOW_A_LOG = 30  # times below the lowest dose, which stands for none under a plain log


@dataclass(frozen=True, eq=False)
class Line:
    """One curve: every column's value but one."""

    row: dict[str, Any]
    at: Conditions
    tested: Array
    """The distinct values, in order."""
    warnings: tuple[Notice, ...]


class Lines:
    """Finds the curves along a numeric column, and draws them."""

    def __init__(self, reader: Reader, column: str) -> None:
        self.reader, (self.column,) = reader, reader.named("column", [column])
        self.place, forecaster = reader.places[self.column], reader.forecaster
        along = reader.features[self.place]
        if along.levels or along.constant:
            what = "holds labels" if along.levels else "has only one value in the training table"
            message = f"{quote(self.column)} {what}, so it has no curve."
            raise refusal("column", message, self.column)
        dosing, self._training = forecaster.data.dosing, forecaster.data.replicates.conditions
        self.dosing = dosing if dosing and dosing.dose == self.place else None
        if self.dosing:
            self._training = self._training[~self.dosing.is_control(self._training)]
        self._ensemble = forecaster.ensemble.thinned(MOST_MEMBERS)
        self._index = cache(self._tested_by)
        ranges, held = forecaster.encoder.ranges, "along this curve the other parts are held"
        self._off_blend = [
            ranges.off_blend(b, held) for b in ranges.blends if self.place in b.parts
        ]

    def named(self, by: Sequence[str], fixed: Any, include_noise: bool = False) -> list[Line]:
        """A curve for each combination of `by` that was tested with the fixed labels."""
        reader = self.reader
        by, (cells, held) = reader.named("by", by), reader.fixed(fixed)
        self.check_roles(by, list(cells))
        named = [name for name in reader.places if name in by or name in cells]
        x = self._combinations(by, list(cells), held)
        rows = [cells | reader.row(own, named) | {self.column: self.placeholder} for own in x]
        query = reader.encode(read_rows(rows, reader.forecaster.limits), include_noise)
        return [self.line(query, k, own, named, by) for k, own in enumerate(x)]

    def line(self, query: Query, k: int, x: Array, named: list[str], by: list[str]) -> Line:
        """The curve through a query's row. `x` is that row with any average still left open."""
        # The row's own value of the column is only a placeholder, and so is its blend's total.
        moot = [(None, notice.min) for notice in self._off_blend]
        own = query.warnings.get(k, ())
        kept = (n for n in own if n.column != self.column and (n.column, n.min) not in moot)
        warnings = (*kept, *self._off_blend)
        at, row = conditions_of(query).rows(np.array([k])), self.reader.row(x, named)
        return Line(row, at, self._tested(x, named, by), tuple(in_field(n, None) for n in warnings))

    @property
    def placeholder(self) -> Any:
        """A cell for the column, for rows that are read only for their other columns."""
        return self.reader.shown(self.column, self.reader.features[self.place].max or 0.0)

    def along(self, line: Line, values: Array) -> Conditions:
        rows = line.at.rows(np.zeros(len(values), np.intp))
        rows.x[:, self.place] = values
        return rows

    def no_dose(self, line: Line) -> float:
        is_logged = self.reader.forecaster.options.input_transforms.get(self.column) == "log"
        return float(line.tested[0]) / BELOW_A_LOG if is_logged else 0.0

    def blank(self, line: Line) -> list[Conditions]:
        """The blank on the curve's own plate, if the table has one."""
        if not (self.dosing and self.dosing.blank):
            return []
        x = self.dosing.as_control(line.at.x, self.dosing.at_blank)
        return [replace(line.at, x=x)]

    def draws(self, each: Sequence[Conditions], seed: int, include_noise: bool = False) -> Array:
        count = DRAWS if include_noise else self._ensemble.distinct(DRAWS)
        return self._ensemble.draws(Conditions.stacked(each), count, seed, include_noise)

    def check_roles(self, by: list[str], fixed: list[str], in_rows: bool = False) -> None:
        """Every other column needs one role, unless a table's rows may give it."""
        reader, problems = self.reader, []
        fields = {
            "column": [self.column],
            "by": by,
            "fixed": fixed,
            "average_over": reader.averaged,
        }
        implied = reader.implied([*by, *fixed])
        for feature in reader.features:
            name = feature.column
            roles = [field for field, names in fields.items() if name in names]
            if len(roles) > 1:
                message = f"{quote(name)} is in both `{roles[0]}` and `{roles[1]}`. Choose one."
                problems.append(Notice("invalid_field", message, column=name, field=roles[1]))
            elif not (roles or feature.constant or name in implied or in_rows):
                more = " or in `average_over`" if feature.role == "group" else ""
                message = f"{quote(name)} has no value. Give one in `fixed`, or name it in `by`"
                problems.append(Notice("missing_value", f"{message}{more}.", column=name))
        if problems:
            raise InputError(problems)

    def check_count(self, count: int, field: str) -> None:
        if count > (most := self.reader.forecaster.limits.max_solutions):
            message = (
                f"`{field}` gives {count:,} answers, and the limit is {most:,} (max_solutions). "
                "Ask for fewer at a time, as by moving a column from `by` to `fixed`."
            )
            raise LimitError.of("too_many_solutions", message, field=field, max=most)

    def _combinations(self, by: list[str], fixed: list[str], held: Array) -> Array:
        columns, known = [self.reader.places[name] for name in by], self._known_labels(held, fixed)
        rows = self._training[(self._training[:, known] == held[known]).all(axis=1)]
        combinations = np.unique((rows if len(rows) else self._training)[:, columns], axis=0)
        x = np.tile(held, (len(combinations), 1))
        x[:, columns] = combinations
        # Under a new outer level none agrees, and `allow_new_groups` decides.
        if (agrees := self.reader.nesting.agrees(x)).any():
            x = x[agrees]
        self.check_count(len(x), "by")
        return x

    def _tested(self, x: Array, named: list[str], by: list[str]) -> Array:
        """The column's values at this level. If it was never run, those that its parts share."""
        places = self.reader.places
        columns = sorted({*self._known_labels(x, named), *(places[name] for name in by)})
        if self.dosing and self.dosing.is_control(x[None])[0]:
            return np.zeros(1)
        found = self._index(tuple(columns)).get(tuple(x[columns].tolist()))
        if found is None:
            values = self._index(())[()]
            parts = [self._index((k,)).get((x[k],), values) for k in columns]
            low, high = max(part[0] for part in parts), min(part[-1] for part in parts)
            found = values[(values >= low) & (values <= max(low, high))]
        return np.union1d(found, [0.0]) if self.dosing and self.dosing.vehicle else found

    def _tested_by(self, columns: tuple[int, ...]) -> Mapping[tuple[float, ...], Array]:
        rows = Replicates.find(self._training[:, [*columns, self.place]]).conditions
        starts = np.flatnonzero(np.diff(rows[:, :-1], axis=0).any(axis=1)) + 1
        return {tuple(own[0, :-1].tolist()): own[:, -1] for own in np.split(rows, starts)}

    def _known_labels(self, x: Array, names: list[str]) -> list[int]:
        features = self.reader.features
        columns = (k for k, feature in enumerate(features) if feature.column in names)
        return [k for k in columns if 0 <= x[k] < len(features[k].levels or ())]
