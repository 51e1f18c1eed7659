"""Adds observations to a dataset, which keeps its kind, roles and units."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import Notice
from gpengine.limits import Limits
from gpengine.tables.cells import listing, quote
from gpengine.tables.column_units import in_own_unit
from gpengine.tables.dataset import Dataset
from gpengine.tables.features import (
    Values,
    constant_warning,
    imputed_warning,
    merged_warning,
    read_values,
    summarise,
)
from gpengine.tables.inspection import as_error
from gpengine.tables.kinds import looks_like_fraction
from gpengine.tables.labels import LevelIndex
from gpengine.tables.new_rows import model_columns, select_new_rows, unused_column_warnings
from gpengine.tables.options import TableOptions
from gpengine.tables.problems import Problems
from gpengine.tables.resent_rows import similar_id_warnings, unreplaced_warnings
from gpengine.tables.roles import Column
from gpengine.tables.row_ids import read_ids
from gpengine.tables.schema import Feature, Schema
from gpengine.tables.selection import Selection
from gpengine.tables.suspect_rows import flagged_rows, summary_rows
from gpengine.tables.table import Table, check_size, match_columns
from gpengine.tables.targets import (
    constant_target,
    read_target,
    row_listing,
    target_values,
    trial_values,
)
from gpengine.tables.training import fill_blanks

INHERITED = {"column", "role", "reason", "unit", "zero"}


def append(
    dataset: Dataset,
    table: Table,
    options: TableOptions,
    limits: Limits,
    *,
    units: Mapping[str, str] | None = None,
    exclude_rows: Collection[int] = (),
) -> Dataset:
    """Of `options`, only `missing` and `out_of_range` count. Notices count the rows of `table`."""
    check_size(table.n_rows, len(table.columns), limits)
    schema, target, impute = dataset.schema, dataset.schema.target, options.missing == "impute"
    new, units = select_new_rows(
        schema, table, units or {}, exclude_rows, options.missing == "drop"
    )
    problems, warnings = Problems(new.table, new.rows), list(new.warnings)
    for notice in new.misshapen:
        problems.add(notice)

    ids = None if schema.id_column is None else read_ids(new, schema.id_column, problems)
    order, replaces = _merged_order(dataset, ids, len(new.rows))
    check_size(len(order), 0, limits)
    if replaces.any():
        message = f"These replace earlier rows with the same id: {row_listing(new.rows[replaces])}."
        warnings.append(new.notice("rows_replaced", message, replaces, schema.id_column))
    if schema.id_column is not None and dataset.ids and ids:
        as_typed = match_columns(model_columns(schema), table.columns)[schema.id_column]
        handled = [*new.rows.tolist(), *exclude_rows]
        warnings += unreplaced_warnings(dataset.ids, table, as_typed, handled)
        warnings += similar_id_warnings(dataset.ids, ids, new, schema.id_column)

    numbers = read_target(new.table, target.column)
    converted = in_own_unit(target, units.get(target.column), numbers.values, problems)
    clip = options.out_of_range == "clip"
    y, clipped = target_values(target, replace(numbers, values=converted), new.rows, clip, problems)
    trials = trial_values(new.table, target, y, problems)
    if (
        target.kind == "percent"
        and not numbers.percent.any()
        and 0 < y.max() <= 1 < dataset.y.min()
    ):
        warnings.append(looks_like_fraction(target.column, "send percents instead"))
    y = np.concatenate([dataset.y, y])[order]
    if dataset.trials is not None and trials is not None:
        trials = np.concatenate([dataset.trials, trials])[order]
    warnings += [*clipped, *constant_target(target, y, trials)]

    features, columns = [], []
    for j, old in enumerate(schema.features):
        added, remarks = _new_values(old, new, units.get(old.column), impute, problems)
        before = dataset.x[:, j]
        if dataset.blanks is not None:
            before = np.where(dataset.blanks[:, j], np.nan, before)
        values = _merged(Values(before, old.levels), added, order)
        fills = impute or old.imputed is not None
        feature = summarise(old.model_dump(include=INHERITED), values, fills, limits, problems)
        if feature is not None:
            features.append(feature)
            columns.append(values.x)
            warnings += [*remarks, *constant_warning(feature)]
            warnings += imputed_warning(feature, np.isnan(added.x), new)
    if (error := as_error(problems)) is not None:
        raise error

    warnings += unused_column_warnings(schema, new.table)
    warnings += [*flagged_rows(new, model_columns(schema)), *summary_rows(new)]
    if dataset.ids is not None and ids is not None:
        both = dataset.ids + ids
        ids = tuple(both[i] for i in order.tolist())
    x, blanks = fill_blanks(features, columns)
    grown = Schema(target=target, features=tuple(features), id_column=schema.id_column)
    rows = np.arange(1, len(order) + 1, dtype=np.int64)
    return Dataset(grown, x, y, trials, rows, tuple(warnings), ids, blanks)


def _merged_order(
    dataset: Dataset, ids: tuple[str, ...] | None, n_new: int
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Indices into the old rows followed by the new, and which new rows take an old one's place."""
    n_old = len(dataset.y)
    position = {each: i for i, each in enumerate(dataset.ids or ())}
    places = np.array([position.get(each, -1) for each in ids] if ids else [-1] * n_new)
    replaces, new = places >= 0, np.arange(n_old, n_old + n_new)
    order = np.arange(n_old)
    order[places[replaces]] = new[replaces]
    return np.concatenate([order, new[~replaces]]), replaces


def _new_values(
    old: Feature, new: Selection, unit: str | None, impute: bool, problems: Problems
) -> tuple[Values, list[Notice]]:
    """A column of the new rows, in the model's unit or with the model's spellings."""
    name = old.column
    if name not in new.table.columns:
        only = f"{old.min:.15g}" if old.levels is None else quote(old.levels[0])
        message = f"The new rows have no {quote(name)}, so it is taken to be {only}, as before."
        values = Values(np.full(len(new.rows), old.min or 0.0), old.levels)
        return values, [Notice("constant_assumed", message, column=name)]
    column = Column(new.table, name)
    values = read_values(column, old.role, problems, allow_blanks=impute)
    x = in_own_unit(old, unit, values.x, problems)
    if old.levels is None or values.levels is None:
        return Values(x), []
    index = LevelIndex(old.levels)
    known = {
        label: old.levels[code]
        for label in values.levels
        if (code := index.find(label)) is not None
    }
    respelled = {label: level for label, level in known.items() if label != level}
    respelled |= {
        label: known.get(usual, usual) for label, usual in column.labels.respelled.items()
    }
    warnings = merged_warning(name, {a: b for a, b in respelled.items() if a != b})
    if unseen := [quote(label) for label in values.levels if label not in known]:
        message = f"New in {quote(name)}: {listing(unseen)}. Before, it had: {listing(old.levels)}."
        warnings.append(Notice("new_levels", message, column=name))
    return Values(x, tuple(known.get(label, label) for label in values.levels)), warnings


def _merged(old: Values, new: Values, order: NDArray[np.intp]) -> Values:
    if old.levels is None or new.levels is None:
        return Values(np.concatenate([old.x, new.x])[order])
    names = (*old.levels, *new.levels)
    codes = np.concatenate([old.x, new.x + len(old.levels)])[order]
    known = ~np.isnan(codes)
    present = codes[known].astype(np.intp)
    levels = tuple(sorted({names[code] for code in np.unique(present).tolist()}))
    position = {level: code for code, level in enumerate(levels)}
    codes[known] = np.array([position.get(name, -1) for name in names])[present]
    return Values(codes, levels)
