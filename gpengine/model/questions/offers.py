"""The runs that a request offers to choose among: its candidates, or else its whole region."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Annotated, Any, Literal

import numpy as np

from gpengine.decisions.region import SPREAD, Region
from gpengine.errors import InputError, LimitError, Notice
from gpengine.limits import Limits
from gpengine.model.forecaster import Forecaster
from gpengine.model.questions import fields
from gpengine.model.questions.search_space import SearchSpace
from gpengine.model.reader import blamed, filled, refusal
from gpengine.model.results import about, sent_as
from gpengine.numerics import Array
from gpengine.tables import Table
from gpengine.tables.cells import json_value
from gpengine.tables.table import match_columns

Bounds = Annotated[
    fields.Lists | None,
    about('A range or labels for each column, if not those tested: `{"temp": [30, 40]}`.'),
]
Candidates = Annotated[
    fields.OtherTable,
    sent_as(fields.JsonRows | Literal["untried"] | None),
    about("Choose only among these rows, or `untried` for the training table's untried ones."),
]


def check_count(n: Any, limits: Limits) -> int:
    if not isinstance(n, Integral) or isinstance(n, bool) or n < 1:
        raise refusal("n", "n must be a whole number, at least 1.")
    if int(n) > (most := limits.max_suggestions):
        message = f"Ask for at most {most:,} suggestions at a time (max_suggestions)."
        raise LimitError.of("too_many_suggestions", message, field="n", max=most)
    return int(n)


def listed_rows(field: str, rows: Any, forecaster: Forecaster) -> Table | None:
    if rows is None:
        return None
    most = getattr(forecaster.limits, f"max_{field}")
    if field == "candidates" and fields.is_untried(rows) and not len(rows := forecaster.untried):
        message = "The model has no untried rows. They are those whose results are all blank."
        raise InputError.of("too_few_candidates", message, field=field, max=0)
    with blamed(field):
        try:
            return forecaster.read(rows, limits=replace(forecaster.limits, max_rows=most))
        except LimitError as error:
            if error.errors[0].code != "too_many_rows":
                raise
            message = f"Send at most {most:,} rows (max_{field})."
            raise LimitError.of("too_many_rows", message, max=most) from None


class Offers:
    """`pool` has distinct rows that meet the constraints: all, or a sample of a `region`."""

    def __init__(
        self,
        space: SearchSpace,
        candidates: Table | None,
        rng: np.random.Generator,
        size: int = SPREAD,
    ) -> None:
        self.space, self.reader, self._candidates, self._rng = space, space.reader, candidates, rng
        self._listed = None if candidates is None else self.encode("candidates", candidates)
        self.region: Region | None = None
        if self._listed is None:
            self.region = space.region()
            self.pool = self.region.spread(size, rng)
            if not len(self.pool):
                raise space.infeasible(self.region.conflict(rng))
        else:
            self.pool = np.unique(
                space.constrained(self._listed[space.allows(self._listed)]), axis=0
            )
        self._size = size

    def sharing(self, row: Array, columns: Sequence[int]) -> None:
        """Keep only the runs that have this row's values in some columns."""
        if self.region is not None:
            self.region = self.region.holding(row, columns)
            self.pool = np.vstack([self.region.spread(self._size, self._rng), row])
        self.pool = np.unique(
            self.pool[(self.pool[:, columns] == row[columns]).all(axis=1)], axis=0
        )

    def keep_large_sets(self, columns: Sequence[int], count: int) -> None:
        """Drop listed runs that share these columns' values with too few others for a batch."""
        if self.region is None or self.region.is_listed:
            _, sets, sizes = np.unique(
                self.pool[:, columns], axis=0, return_inverse=True, return_counts=True
            )
            self.pool = self.pool[sizes[sets.ravel()] >= min(count, sizes.max(initial=0))]

    def without(self, others: Array) -> None:
        taken = set(map(tuple, others.tolist()))
        self.pool = self.pool[[tuple(row) not in taken for row in self.pool.tolist()]]

    def encode(self, field: str, table: Table) -> Array:
        with blamed(field):
            return self.reader.encode(filled(table, self.space.cells)).x

    def place(self, x: Array) -> int | None:
        """The row's number among the candidates, from 1."""
        return None if self._listed is None else int((self._listed == x).all(axis=1).argmax()) + 1

    def row(self, x: Array) -> dict[str, Any]:
        """A run in the user's terms. A candidate keeps its other columns, such as an id."""
        features, place = self.reader.places, self.place(x)
        others = {name: cell for name, cell in self.space.cells.items() if name not in features}
        if self._candidates is not None and place is not None:
            own = filled(self._candidates.take(np.array([place - 1])), others).columns
            used = match_columns(features, own).values()
            others = {name: cells[0] for name, cells in own.items() if name not in used}
        return self.reader.row(x, features) | json_value(others)

    def warnings(self) -> Iterator[Notice]:
        yield from self.space.warnings(self.pool, is_listed=self.region is None)
        time, given = self.reader.schema.time, self._candidates
        if time is not None and given is not None and match_columns([time.column], given.columns):
            message = "The candidates' times are passed over. Suggestions are for the latest time."
            yield Notice("column_ignored", message, column=time.column, field="candidates")


def require_enough(found: int, n: int) -> None:
    if found < n:
        message = (
            f"n is {n}, but the distinct conditions that are within `bounds`, `fixed` and the "
            f"constraints, and not pending, number {found}. Ask for fewer, or offer more."
        )
        raise InputError.of("too_few_candidates", message, field="n", max=found)
