"""A table on its way to a dataset: read by the request's fields and by what was found so far."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import Choice, Notice
from gpengine.limits import Limits
from gpengine.tables.ambiguities.evidence import Array, Variable
from gpengine.tables.cells import notice_value, quote
from gpengine.tables.infer.declarations import Declarations, read_declarations
from gpengine.tables.infer.measurements import Measurements, ResultColumns, with_means
from gpengine.tables.infer.selection import Selection
from gpengine.tables.infer.survey import Survey, survey
from gpengine.tables.infer.targets import read_target
from gpengine.tables.options import TableOptions
from gpengine.tables.schema import Role, Schema
from gpengine.tables.table import Table
from gpengine.tables.values.column import Column
from gpengine.tables.values.forms import replicates_in, with_forms
from gpengine.tables.values.meanings import as_meant, meanings_of


@dataclass(frozen=True, eq=False)
class Draft:
    source: Table
    request: TableOptions
    options: TableOptions
    """The request, with the readings that were found."""
    limits: Limits

    def reading(self, choices: Iterable[Choice]) -> Self:
        fields = dict(self.options)
        for choice in choices:
            fields = choice.added_to(fields)
        return replace(self, options=self.options.model_copy(update=fields))

    @cached_property
    def table(self) -> Table:
        """Every row, with its cells as they are meant."""
        return self.with_results(as_meant(self.source, self.options))

    def with_results(self, table: Table, schema: Schema | None = None) -> Table:
        """The table with its columns' forms and, if it has replicates, their mean as its target."""
        options = self.options
        table = with_forms(table, options, schema)
        target = schema.target.column if schema else options.target
        return with_means(table, target, replicates_in(table.columns, options))

    @cached_property
    def declared(self) -> Declarations:
        return read_declarations(self.table, self.options)

    @cached_property
    def listed(self) -> Selection:
        """The rows that aren't left out, whether or not they have a result."""
        rest = Selection.of(self.table).excluding(self.request)
        return rest.less(np.isin(rest.rows, self.options.exclude_rows))

    @cached_property
    def survey(self) -> Survey:
        return survey(self.listed, self.options, self.declared, self.limits)

    @property
    def used(self) -> Selection:
        return self.survey.selection

    @property
    def target(self) -> str | None:
        return self.declared.target

    @property
    def result_columns(self) -> Sequence[str]:
        """The columns whose cells are results: the replicates, or else the target."""
        return self.declared.results.measured if self.declared.results else ()

    @cached_property
    def measurements(self) -> Measurements:
        return Measurements(self.used.table, self.declared.results or ResultColumns(""))

    @cached_property
    def roles(self) -> dict[str, Role | None]:
        """The role of each column that the request leaves open or wants, or None if unused."""
        return {column.name: role for column, (role, _) in self.survey.verdicts.items()}

    @cached_property
    def columns(self) -> dict[str, Column]:
        """The columns in `roles`, at the rows that are used."""
        return {column.name: column for column in self.survey.verdicts}

    @cached_property
    def inputs(self) -> dict[str, Variable]:
        """The features that vary."""
        found = {n: Variable.of(self.columns[n], role) for n, role in self.roles.items() if role}
        return {name: variable for name, variable in found.items() if variable.varies}

    @cached_property
    def trials(self) -> Variable | None:
        name = self.survey.target.trials if self.survey.target else None
        if name is None or name not in self.used.table.columns:
            return None
        return Variable.of(Column(self.used.table, name), "numeric")

    @cached_property
    def times(self) -> Array | None:
        name = self.declared.time
        return None if name is None else self.column(self.used.table, name).numbers.values

    @cached_property
    def results(self) -> Variable:
        """The target, as typed."""
        if self.target is None:
            return Variable(np.full(len(self.used.rows), np.nan))
        return Variable(read_target(self.used.table, self.target).values)

    @cached_property
    def response(self) -> Variable:
        """The target, as a share of its trials if it has any."""
        if self.trials is None:
            return self.results
        return Variable(self.results.values / np.maximum(self.trials.values, 1))

    def column(self, table: Table, name: str) -> Column:
        """A column of this table or of a selection from it, with its cells read only once."""
        if table is self.used.table and name in self.columns:
            return self.columns[name]
        return self._read.setdefault((table, name), Column(table, name))

    @cached_property
    def _read(self) -> dict[tuple[Table, str], Column]:
        return {}

    def others(self, *names: str, groups: bool = True) -> list[Variable]:
        """The inputs besides these."""
        return [
            variable
            for name, variable in self.inputs.items()
            if name not in names and (groups or variable.role != "group")
        ]

    def earlier(self, column: str) -> Array:
        """The numbers that a model already holds in this column."""
        return np.empty(0)

    def holds(self, column: str) -> bool:
        """Whether a model that the rows are added to has this column as an input."""
        return False

    def is_open(self, column: str) -> bool:
        """Whether its role is still to be inferred. What a request names is never questioned."""
        return not self.declared.claims(column)

    def open_rows(self, selection: Selection) -> NDArray[np.bool_]:
        """Which rows of a selection are still used, and not vouched for by `include_rows`."""
        return np.isin(selection.rows, self.used.rows) & ~np.isin(
            selection.rows, self.options.include_rows
        )

    def read_as(self, column: str, meanings: dict[str, Any]) -> dict[str, Any]:
        """The field that gives cells these meanings, and keeps those that the request gave."""
        return {"read_as": {column: meanings_of(column, self.request) | meanings}}


def leave_out(column: str) -> Choice:
    return Choice(f"Leave out {quote(column)}", {"ignore": [column]})


def with_rows(rows: NDArray[np.int64]) -> Choice:
    return Choice("They are right as they are", {"include_rows": rows.tolist()})


def without_rows(draft: Draft, where: NDArray[np.bool_]) -> list[Choice]:
    """The choice to leave these rows out, unless none would be left."""
    rows = draft.used.rows[where].tolist()
    return [] if where.all() else [Choice("Leave these rows out", {"exclude_rows": rows})]


def use(column: str, role: Role) -> Choice:
    field, how = {
        "numeric": ("numeric", "an input"),
        "categorical": ("categorical", "a factor"),
        "group": ("groups", "a group"),
    }[role]
    return Choice(f"Use {quote(column)} as {how}", {field: [column]})


def at_first(
    selection: Selection, where: NDArray[np.bool_], code: str, message: str, column: str | None
) -> Notice:
    """A notice that points to the first of some rows, and to its cell."""
    index = int(where.argmax())
    notice = selection.notice(code, message, np.arange(len(where)) == index, column)
    if column is None:
        return notice
    return replace(notice, value=notice_value(selection.table.columns[column][index]))
