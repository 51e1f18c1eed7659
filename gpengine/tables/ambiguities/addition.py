"""A draft of rows that are to be added to a model, whose kind and roles they take."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gpengine.tables.ambiguities.draft import Draft
from gpengine.tables.ambiguities.evidence import Array
from gpengine.tables.dataset import Dataset
from gpengine.tables.infer.column_units import in_own_unit
from gpengine.tables.infer.roles import Verdict
from gpengine.tables.infer.survey import Survey
from gpengine.tables.nesting import Nesting
from gpengine.tables.problems import Problems
from gpengine.tables.schema import Feature
from gpengine.tables.table import Table, match_columns
from gpengine.tables.values.column import Column
from gpengine.tables.values.labels import LevelIndex
from gpengine.tables.values.meanings import as_meant


@dataclass(frozen=True, eq=False)
class Addition(Draft):
    held: Dataset

    @property
    def needed(self) -> list[str]:
        schema = self.held.schema
        id_column = [] if schema.id_column is None else [schema.id_column]
        time = [] if schema.time is None else [schema.time.column]
        return [*id_column, *time, *schema.row_columns, schema.target.column]

    @cached_property
    def table(self) -> Table:
        """The added rows, under the model's spelling of each column."""
        meant = as_meant(self.source, self.options)
        names = {given: own for own, given in match_columns(self.needed, meant.columns).items()}
        exact = frozenset(names.get(name, name) for name in meant.case_sensitive)
        table = replace(meant.renamed(names), case_sensitive=exact)
        table = replace(table, columns={**self._implied_columns(table), **table.columns})
        return self.with_results(table, self.held.schema)

    def _implied_columns(self, table: Table) -> dict[str, list[Any]]:
        """The columns that the table lacks, and that its known inner groups or levels imply."""
        features, implied = self.held.schema.features, {}
        by_name = {feature.column: feature for feature in features}
        for own in (
            f for f in features if f.describes in table.columns and f.column not in table.columns
        ):
            codes = _codes(by_name[own.describes or ""], Column(table, own.describes or ""))
            if (codes >= 0).all():
                implied[own.column] = np.take(own.by_level or (), codes.astype(np.intp)).tolist()
        for nest in self.nesting.nests:
            inner, outer = features[nest.inner], features[nest.outer]
            if inner.column in table.columns and outer.column not in table.columns:
                codes = nest.outer_codes(_codes(inner, Column(table, inner.column)))
                if not np.isnan(codes).any():
                    implied[outer.column] = [(outer.levels or ())[int(k)] for k in codes]
        return implied

    @cached_property
    def nesting(self) -> Nesting:
        return Nesting(self.held.schema.features, self.held.x)

    def earlier(self, column: str) -> Array:
        schema = self.held.schema
        if column in self.declared.units:
            return np.empty(0)
        column = schema.target.column if column in self.result_columns else column
        names = [feature.column for feature in schema.features]
        own = {schema.target.column: self.held.y, schema.target.trials: self.held.trials}
        own |= {schema.time.column: self.held.times} if schema.time else {}
        found = self.held.x[:, names.index(column)] if column in names else own.get(column)
        return np.empty(0) if found is None else found

    @cached_property
    def survey(self) -> Survey:
        schema, rows = self.held.schema, self.listed
        if self.declared.results is not None:
            rows = rows.with_target(self.declared.results)
        found = self._surveyed(Survey(rows, schema.target, {}, [], []))
        if self.options.missing == "drop":
            found = self._surveyed(replace(found, selection=rows.without_blanks(found.blanks())))
        return found

    def _surveyed(self, found: Survey) -> Survey:
        table = found.selection.table
        verdicts = {
            Column(table, feature.column): Verdict(feature.role, feature.reason)
            for feature in self.held.schema.features
            if feature.column in table.columns
        }
        return replace(found, verdicts=verdicts)

    def holds(self, column: str) -> bool:
        return column in self.held.schema.row_columns

    def is_open(self, column: str) -> bool:
        return False

    @cached_property
    def x(self) -> Array:
        """The added rows in the model's units, with −1 for a new label and NaN for a bad cell."""
        features = self.held.schema.features
        return np.column_stack([self._values(feature) for feature in features])

    @cached_property
    def times(self) -> Array | None:
        """In the model's unit, if it has a time column."""
        if (time := self.held.schema.time) is None or time.column not in self.used.table.columns:
            return None
        numbers = Column(self.used.table, time.column).numbers
        unit = self.declared.units.get(time.column, numbers.unit)
        return in_own_unit(time, unit, numbers.values, Problems(self.used.table))

    @cached_property
    def y(self) -> Array:
        """Each row's result, or the mean of its replicates, in the model's unit."""
        if self.target is None:
            return self.results.values
        rows, y = self.measurements.of_row, self.measured
        known, size = ~np.isnan(y), len(self.used.rows)
        counts = np.bincount(rows[known], minlength=size)
        return np.bincount(rows[known], y[known], size) / np.where(counts, counts, np.nan)

    @cached_property
    def measured(self) -> Array:
        """Each measurement, in the model's unit."""
        return self.measured_in_own_unit(Problems(self.measurements.table))

    @property
    def target_unit(self) -> str | None:
        """The unit of the added results, if they have one."""
        each = self.measurements
        return each.table.forms[each.columns.target].unit or each.numbers.unit

    def measured_in_own_unit(self, problems: Problems) -> Array:
        target, numbers = self.held.schema.target, self.measurements.numbers
        y = in_own_unit(target, self.target_unit, numbers.values, problems)
        return np.where(numbers.percent & (target.kind == "fraction"), y / 100, y)

    def _values(self, feature: Feature) -> Array:
        if (column := self.columns.get(feature.column)) is None:
            return np.full(
                len(self.used.rows), (feature.min or 0.0) if feature.constant else np.nan
            )
        if feature.levels is None:
            unit = self.declared.units.get(feature.column, column.numbers.unit)
            return in_own_unit(feature, unit, column.numbers.values, Problems(self.used.table))
        return _codes(feature, column)


def _codes(feature: Feature, column: Column) -> Array:
    index = LevelIndex(feature.levels or (), column.case_sensitive)
    codes = [-1 if (code := index.find(each)) is None else code for each in column.labels.levels]
    return np.array([*codes, np.nan, np.nan])[column.labels.codes]
