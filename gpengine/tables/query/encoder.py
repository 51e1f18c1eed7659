"""From the rows of a prediction request to the arrays that a model takes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import InputError, Notice
from gpengine.limits import Limits
from gpengine.tables.cells import as_text, json_value, listing, quote, shorten
from gpengine.tables.dataset import Dataset
from gpengine.tables.files.sources import is_column, read_rows
from gpengine.tables.infer.declarations import MOST_UNKNOWN, unknown_column
from gpengine.tables.nesting import Nesting
from gpengine.tables.problems import Problems
from gpengine.tables.query.notice_ids import RowIds
from gpengine.tables.query.ranges import Ranges
from gpengine.tables.query.row_columns import (
    AVERAGED,
    encode_labels,
    encode_numbers,
    encode_times,
    far_time_warnings,
    flag_absent_column,
    flag_blank_labels,
    impute,
    new_group_warnings,
    untried_warnings,
)
from gpengine.tables.query.row_groups import settled
from gpengine.tables.query.row_units import Conversion, conversions
from gpengine.tables.table import Table, match_columns
from gpengine.tables.values.labels import LevelIndex
from gpengine.tables.values.numerals import read_numbers


@dataclass(frozen=True, eq=False)
class Query:
    x: NDArray[np.float64]
    """As `Dataset.x`. Unseen groups follow the known levels, and one averaged over is -1."""
    trials: NDArray[np.float64] | None
    """NaN where a row gives none. None unless the target is successes."""
    warnings: dict[int, list[Notice]]
    """By row index from 0, for the rows that have any."""
    keep: list[dict[str, Any]] | None
    errors: dict[int, list[Notice]] | None = None
    """Like `warnings`, if bad rows were to be reported. Their `x` means nothing."""
    target_unit: Conversion | None = None
    blanks: NDArray[np.bool_] | None = None
    """The imputed cells, if the model imputes. A nested group's is taken to be known."""
    stated: NDArray[np.float64] | None = None
    """The error that each row's result states, if results are being checked."""
    times: NDArray[np.float64] | None = None
    """If the model has a time column. NaN where a row gives none."""


class RowEncoder:
    """Checks and encodes rows for one model.

    `positive` names the columns under a plain log, and `case_sensitive` those where case counts.
    """

    def __init__(
        self, dataset: Dataset, positive: Collection[str] = (), case_sensitive: Collection[str] = ()
    ) -> None:
        self._schema = schema = dataset.schema
        self._positive = frozenset(positive)
        self.ranges = Ranges(dataset)
        self._groups = [f.column for f in schema.features if f.role == "group"]
        exact = match_columns(case_sensitive, schema.row_columns).values()
        self.levels = {
            f.column: LevelIndex(f.levels, f.column in exact) for f in schema.features if f.levels
        }
        self.nesting = Nesting(schema.features, dataset.x)
        self._has_descriptors = any(feature.describes for feature in schema.features)
        each = enumerate(schema.features)
        lacking = (
            (j, np.setdiff1d(np.arange(len(f.levels or ())), dataset.x[:, j])) for j, f in each
        )
        self._untried = {j: codes for j, codes in lacking if len(codes)}
        nested = {j for nest in self.nesting.nests for j in (nest.inner, nest.outer)}
        self._imputes = [
            f.imputed is not None and j not in nested for j, f in enumerate(schema.features)
        ]

    def encode(
        self,
        rows: Any,
        *,
        limits: Limits,
        allow_new_groups: bool | Sequence[str] = False,
        average_over: Sequence[str] = (),
        keep: Sequence[str] = (),
        units: Mapping[str, str] | None = None,
        report: bool = False,
    ) -> Query:
        """Check and encode a table. With `report`, a bad row gets errors, and none is raised."""
        if isinstance(allow_new_groups, bool):
            allowed = self._groups if allow_new_groups else []
        else:
            allowed = self._named_groups("allow_new_groups", allow_new_groups)
        averaged = self._named_groups("average_over", average_over)
        keep = [keep] if isinstance(keep, str) else keep
        table = read_rows(as_rows(rows), limits)
        converted = conversions(self._schema, units, table.columns) if units else {}
        with (ids := RowIds(table, self._schema.id_column)).in_errors():
            return self._encode_table(table, allowed, averaged, keep, converted, ids, report)

    def _named_groups(self, field: str, names: Sequence[str]) -> list[str]:
        if not names:
            return []
        names = [names] if isinstance(names, str) else list(names)
        matches = match_columns(names, self._groups)
        known = f"Its groups are: {listing(self._groups)}." if self._groups else "It has none."
        if unknown := [name for name in names if name not in matches][:MOST_UNKNOWN]:
            raise InputError(
                Notice(
                    "not_a_group",
                    f"`{field}` names {quote(name)}, which isn't a group in this model. {known}",
                    column=shorten(as_text(name)),
                )
                for name in unknown
            )
        return list(matches.values())

    def _encode_table(
        self,
        given: Table,
        allowed: list[str],
        averaged: list[str],
        keep: Sequence[str],
        converted: Mapping[str, Conversion],
        ids: RowIds,
        report: bool,
    ) -> Query:
        if not given.n_rows:
            raise InputError.of("no_rows", "There are no rows to predict. Give at least one.")
        features, time = self._schema.features, self._schema.time
        names = (*self._schema.row_columns, *([time.column] if time else []))
        matches = match_columns(names, given.columns)
        blanks = np.full(given.n_rows, np.nan)
        columns = {
            name: given.columns[matches[name]] if name in matches else blanks for name in names
        }
        table = replace(given, columns=columns)
        problems = Problems(table)

        x = np.full((table.n_rows, len(features)), AVERAGED)
        implied = self.nesting.around(j for j, f in enumerate(features) if f.column in matches)
        for j, feature in enumerate(features):
            name = feature.column
            optional = feature.constant or feature.describes is not None
            optional |= feature.imputed is not None and table.from_rows
            if name not in matches and not (optional or name in averaged or j in implied):
                unused = [other for other in given.columns if other not in matches.values()]
                flag_absent_column(given, feature, unused, problems)
            elif feature.levels is None:
                x[:, j] = encode_numbers(
                    table, feature, name in self._positive, problems, converted.get(name)
                )
            else:
                index = self.levels[name]
                x[:, j] = encode_labels(table, feature, index, problems, allow_new=name in allowed)
        unknown = None
        if any(self._imputes):
            unknown = np.isnan(x) & self._imputes & [f.column not in averaged for f in features]
        x, imputed = self._without_blanks(table, x, allowed, averaged, problems)
        if self._has_descriptors:
            x = self._schema.described(x, only_blanks=True)
        trials = None
        if (column := self._schema.target.trials) is not None:
            numbers = read_numbers(table.columns[column], table.decimal_comma)
            problems.flag_bad_trials(column, numbers)
            trials = numbers.values
        times, remarks = None, []
        if time:
            times = encode_times(table, time, problems, converted.get(time.column))
            remarks = far_time_warnings(table, time, times)
        kept = kept_cells(given, keep, problems) if keep else None
        if not report:
            problems.raise_any()
        if errors := ids.added_to(problems.by_row()) if report else {}:
            x[list(errors)] = 0
        warnings = self._warnings(table, x, allowed, [*imputed, *remarks])
        answered = {row: notices for row, notices in warnings.items() if row not in errors}
        target_unit = converted.get(self._schema.target.column)
        return Query(
            x,
            trials,
            ids.added_to(answered),
            kept,
            errors if report else None,
            target_unit,
            unknown,
            times=times,
        )

    def _without_blanks(
        self,
        table: Table,
        x: NDArray[np.float64],
        allowed: list[str],
        averaged: list[str],
        problems: Problems,
    ) -> tuple[NDArray[np.float64], list[tuple[int, Notice]]]:
        """Fill each blank with the level that an inner group implies, the average, or its fill."""
        features, nesting, imputed = self._schema.features, self.nesting, []
        x = settled(x, features, nesting, allowed, problems) if nesting.nests else x
        for j in dict.fromkeys([*nesting.finest_first, *np.isnan(x).sum(axis=0).nonzero()[0]]):
            feature, blank = features[j], np.isnan(x[:, j])
            if not blank.any():
                continue
            if feature.column in averaged:
                x[blank, j] = AVERAGED
            elif feature.imputed is not None:
                agreed = nesting.agrees(x)
                imputed += impute(table, feature, x[:, j])
                flag_blank_labels(feature, agreed & ~nesting.agrees(x), problems)
                x = nesting.filled(x)
            elif feature.levels:
                flag_blank_labels(feature, blank, problems)
        return x, imputed

    def _warnings(
        self,
        table: Table,
        x: NDArray[np.float64],
        allowed: list[str],
        others: list[tuple[int, Notice]],
    ) -> dict[int, list[Notice]]:
        found = list(others)
        for j, feature in enumerate(self._schema.features):
            if feature.column in allowed:
                found += new_group_warnings(table, feature, x[:, j])
        for j, codes in self._untried.items():
            found += untried_warnings(table, self._schema.features[j], x[:, j], codes)
        warnings = self.ranges.warnings(x, table.lines)
        for row, notice in found:
            warnings.setdefault(row, []).append(notice)
        return warnings


def as_rows(rows: Any) -> Any:
    """The rows, with a dict of single values taken as a list of that one row."""
    is_one = type(rows) is not list and isinstance(rows, Mapping)
    return [rows] if is_one and not any(map(is_column, rows.values())) else rows


def kept_cells(table: Table, keep: Sequence[str], problems: Problems) -> list[dict[str, Any]]:
    """The cells of each row that a reply copies."""
    matches = match_columns(keep, table.columns)
    for name in [name for name in keep if name not in matches][:MOST_UNKNOWN]:
        problems.add(unknown_column("keep", name, table))
    found = [name for name in dict.fromkeys(keep) if name in matches]
    columns = [map(json_value, table.columns[matches[name]]) for name in found]
    keys = [as_text(name) for name in found]
    return [dict(zip(keys, cells, strict=True)) for cells in zip(*columns, strict=True)]
