"""Adds observations to a dataset, which keeps its kind, roles and units."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import InputError, Notice
from gpengine.limits import Limits
from gpengine.tables.ambiguities import Addition, Settled
from gpengine.tables.appending.new_rows import read_new_rows, unused_column_warnings
from gpengine.tables.appending.resent_rows import resent_rows
from gpengine.tables.appending.retractions import check_ids, set_aside
from gpengine.tables.cells import listing, quote
from gpengine.tables.dataset import FEWEST_ROWS, Dataset
from gpengine.tables.export import training_table
from gpengine.tables.files.sources import read_table
from gpengine.tables.infer.column_units import RELATIVE, in_own_unit, unit_factor
from gpengine.tables.infer.features import (
    Values,
    constant_warning,
    imputed_warning,
    merged_warning,
    read_times,
    read_values,
    summarise,
)
from gpengine.tables.infer.inspection import as_error
from gpengine.tables.infer.kinds import PERCENT_WORD, kind_of, past_limits
from gpengine.tables.infer.measurements import Array
from gpengine.tables.infer.results import Results, flag_too_few_measured, read_results
from gpengine.tables.infer.row_ids import read_ids, with_ids
from gpengine.tables.infer.selection import Selection
from gpengine.tables.infer.targets import (
    UPPER_BOUNDS,
    constant_target,
)
from gpengine.tables.infer.training import fill_blanks
from gpengine.tables.infer.untried import read_untried, still_untried
from gpengine.tables.options import ReadingOptions, Revision, TableOptions
from gpengine.tables.problems import Problems
from gpengine.tables.schema import Feature, Schema, Target
from gpengine.tables.table import Table, check_size
from gpengine.tables.values.column import Column
from gpengine.tables.values.labels import LevelIndex
from gpengine.tables.values.measurements import is_to_come

INHERITED = {"column", "role", "reason", "unit", "zero", "dates"}
_FIRST_TABLES_ADVICE = re.compile(
    r"((Fill|Correct) [\w ]+, or pass|Pass) (missing=|out_of_range=|another `kind`)[^']*$"
)
KEPT_RULES = "Correct it, or leave the row out. To treat it otherwise, fit the whole table anew."


def append(
    dataset: Dataset,
    table: Table,
    options: TableOptions,
    given: Revision,
    limits: Limits,
    after: int = 0,
) -> Dataset:
    """The dataset with the table's rows added, and with any that are retracted or restored.

    `options` are the model's, and `given` came with the table. Notices count its rows.
    `after` is for one of several targets, which the table may have no result for. Rows with no ids
    then keep their numbers, and the table's count on from it.
    """
    check_size(table.n_rows, len(table.columns), limits)
    check_ids([dataset], given)
    if not (table.n_rows or given.retract or given.restore):
        raise InputError.of("no_rows", "There are no rows to add. Give at least one.")
    dataset = _restored(dataset, options, given.restore, limits)
    dataset = replace(dataset, retracted=set_aside(dataset, given.retract))
    if table.n_rows:
        settled = read_new_rows(dataset, table, options, given, limits)
    else:
        settled = _own_rows(dataset, training_table(dataset).take(np.arange(0)), options, limits)
    located = partial(with_ids, table=settled.draft.table, column=dataset.schema.id_column)
    try:
        grown = _grown(dataset, settled, limits, bool(given.retract or given.restore or after))
    except InputError as error:
        # Added rows can't take the fields that a first table's errors advise.
        each = [
            replace(own, message=_FIRST_TABLES_ADVICE.sub(KEPT_RULES, own.message))
            for own in error.errors
        ]
        raise type(error)(located(each), error.total, error.rows) from None
    if after and dataset.ids is None:
        own = settled.draft.used.rows[settled.draft.measurements.of_row]
        grown = replace(grown, rows=np.append(dataset.rows, after + own))
    return replace(grown, warnings=tuple(located(grown.warnings)))


def _restored(held: Dataset, options: TableOptions, ids: Sequence[str], limits: Limits) -> Dataset:
    """The dataset with these retracted rows back, each in the batch that it came in."""
    back = {name: held.retracted[name] for name in ids if name in held.retracted}
    if not back:
        return held
    rest = {name: each for name, each in held.retracted.items() if name not in back}
    held, table = (
        replace(held, retracted=rest),
        read_table([json.loads(each.cells) for each in back.values()], limits),
    )
    grown = _grown(held, _own_rows(held, table, options, limits), limits)
    pairs = zip(grown.ids or (), grown.batch_of_rows.tolist(), strict=True)
    return replace(grown, batches=np.array([back[i].batch if i in back else b for i, b in pairs]))


def _own_rows(
    held: Dataset, table: Table, options: TableOptions, limits: Limits
) -> Settled[Addition]:
    """Rows as the model wrote them, to which no answer about a user's cells applies."""
    kept = options.model_dump(
        include=set(TableOptions.model_fields) - set(ReadingOptions.model_fields)
    )
    plain = TableOptions(**kept, case_sensitive=options.case_sensitive)
    given = ReadingOptions(replicate_columns=(held.schema.target.column,) if len(table) else ())
    return read_new_rows(held, table, plain, given, limits, checked=False)


def _grown(
    dataset: Dataset, settled: Settled[Addition], limits: Limits, may_add_none: bool = False
) -> Dataset:
    draft, schema = settled.draft, dataset.schema
    new, units, options = draft.used, draft.declared.units, draft.options
    impute = options.missing == "impute"
    problems, warnings = Problems(new.table, new.rows), [*new.warnings, *settled.warnings]
    for notice in (*new.misshapen, *settled.questions):
        problems.add(notice)

    ids = None if schema.id_column is None else read_ids(new, schema.id_column, problems)
    withdrawn, about_ids = resent_rows(dataset, settled)
    each = draft.measurements
    ids = ids and tuple(ids[k] for k in each.of_row.tolist())
    order, replaces = _merged_order(dataset, ids, each.of_row, {*withdrawn, *dataset.retracted})
    added = int((~replaces).sum())
    replaces = np.isin(np.arange(len(new.rows)), each.of_row[replaces])
    check_size(len(order), 0, limits)
    cells = (cell for name in draft.result_columns for cell in draft.listed.table.columns[name])
    are_known = any(w.code in ("duplicate_rows", "rows_retracted") for w in warnings)
    if not (len(new.rows) or withdrawn or are_known or may_add_none or any(map(is_to_come, cells))):
        raise as_error(problems) or _no_rows(warnings)
    if len(order) < FEWEST_ROWS:
        message = f"This would leave the model fewer than {FEWEST_ROWS} rows."
        raise InputError.of("too_few_rows", message, min=FEWEST_ROWS)
    if replaces.any():
        message = f"These replace earlier rows with the same id: {new.named(new.rows[replaces])}."
        warnings.append(new.notice("rows_replaced", message, replaces, schema.id_column))
    warnings += about_ids

    target, results = _new_results(dataset, draft, each.located(problems))
    y = np.concatenate([dataset.y, results.y])[order]
    trials, sides, errors = (
        _joined(getattr(dataset, name), getattr(results, name), dataset, results, absent, order)
        for name, absent in (("trials", np.nan), ("sides", 0.0), ("errors", np.nan))
    )
    if sides is None and not np.isin(np.arange(len(dataset.y)), order).all():
        target, narrowed = _narrowed(target, options, dataset.y, y)
        warnings += narrowed
    warnings += [*results.warnings, *constant_target(target, y, trials)]
    flag_too_few_measured(target, sides, problems)

    features, columns = [], []
    for j, old in enumerate(schema.features):
        fresh, remarks = _new_values(old, new, units.get(old.column), impute, problems)
        before = dataset.x[:, j]
        if dataset.blanks is not None:
            before = np.where(dataset.blanks[:, j], np.nan, before)
        values = _merged(Values(before, old.levels), fresh._replace(x=fresh.x[each.of_row]), order)
        fills = impute or old.imputed is not None
        feature = summarise(old.model_dump(include=INHERITED), values, fills, limits, problems)
        if feature is not None:
            features.append(feature)
            columns.append(values.x)
            warnings += [*remarks, *constant_warning(feature)]
            warnings += imputed_warning(feature, np.isnan(fresh.x), new)
    time, times = _merged_times(dataset, draft, order, problems)
    if (error := as_error(problems)) is not None:
        raise error

    warnings += unused_column_warnings(draft)
    # A corrected result keeps the batch that it first came in.
    earlier = dict(zip(dataset.ids or (), dataset.batch_of_rows.tolist(), strict=False))
    latest = dataset.batch_of_rows.max() + 1
    own = [earlier.get(name, latest) for name in ids] if ids else [latest] * len(each.of_row)
    batches = np.append(dataset.batch_of_rows, own)[order]
    if dataset.ids is not None and ids is not None:
        both = dataset.ids + ids
        ids = tuple(both[i] for i in order.tolist())
    x, blanks = fill_blanks(features, columns)
    grown = Schema(target=target, features=tuple(features), id_column=schema.id_column, time=time)
    sources = np.concatenate([dataset.rows, -1 - each.of_row])[order]
    rows = np.cumsum(np.append(True, sources[1:] != sources[:-1]), dtype=np.int64)
    merged = Dataset(grown, x, y, trials, rows, tuple(warnings), ids, blanks, None, sides, errors)
    listed = read_untried(draft.listed.table, draft.result_columns, grown, units, limits)
    firsts = np.flatnonzero((sources < 0) & (np.diff(rows, prepend=0) > 0)).tolist()
    untried = still_untried(dataset.untried, listed, merged, firsts)
    return replace(
        merged,
        untried=untried,
        times=times,
        batches=batches,
        added=added,
        retracted=dataset.retracted,
        **_merged_places(dataset, draft, order),
    )


def _merged_places(held: Dataset, draft: Addition, order: NDArray[np.intp]) -> dict[str, Any]:
    """The fields that say which table each row came in, and on which line."""
    of_row, lines, none = draft.measurements.of_row, draft.used.table.lines, np.zeros(len(held.y))
    own = np.zeros(len(of_row)) if lines is None else np.array(lines)[of_row]
    merged = np.append(none if held.lines is None else held.lines, own)[order].astype(np.int64)
    before = none if held.source_codes is None else held.source_codes
    return {
        "lines": merged if merged.any() else None,
        "sources": (*held.sources, *[draft.options.source or ""] * bool(len(of_row))),
        "source_codes": np.append(before, np.full(len(of_row), len(held.sources)))[order],
    }


def _merged_times(
    held: Dataset, draft: Addition, order: NDArray[np.intp], problems: Problems
) -> tuple[Feature | None, Array | None]:
    if (time := held.schema.time) is None or held.times is None:
        return None, None
    column = Column(draft.used.table, time.column)
    unit = draft.declared.units.get(time.column, column.numbers.unit)
    new = in_own_unit(time, unit, read_times(column, problems).x, problems)
    times = np.append(held.times, new[draft.measurements.of_row])[order]
    given = time.model_dump(include=INHERITED)
    return summarise(given, Values(times), False, draft.limits, problems), times


def _new_results(held: Dataset, draft: Addition, problems: Problems) -> tuple[Target, Results]:
    """The added results in the model's unit, and the target as they leave it."""
    old, each, options = held.schema.target, draft.measurements, draft.options
    y = draft.measured_in_own_unit(problems)
    target = _widened(old, options, np.append(held.y, past_limits(y, each.numbers.sides)))
    clip = options.out_of_range == "clip"
    factor = np.where(each.numbers.percent & (old.kind == "fraction"), 0.01, 1)
    factor = factor * unit_factor(old, draft.target_unit)
    results = read_results(target, each, draft.used, clip, problems, (y, factor))
    if target.kind != old.kind:
        results.warnings.insert(0, _kind_changed(target))
    return target, results


def _kind_changed(target: Target) -> Notice:
    message = f"{quote(target.column)} is now of the kind {target.kind}. {target.reason}"
    return Notice("kind_changed", message, column=target.column)


def _joined(
    old: Array | None,
    new: Array | None,
    held: Dataset,
    added: Results,
    absent: float,
    order: NDArray[np.intp],
) -> Array | None:
    """An array that either side may lack, for the merged rows. None if it then says nothing."""
    both = ((old, len(held.y)), (new, len(added.y)))
    joined = np.concatenate([np.full(n, absent) if own is None else own for own, n in both])[order]
    return joined if np.nan_to_num(joined).any() else None


def _no_rows(warnings: Sequence[Notice]) -> InputError:
    message = " ".join(["No row is left to add.", *(warning.message for warning in warnings)])
    choices = tuple(choice for warning in warnings for choice in warning.choices)
    return InputError.of("no_rows", message, choices=choices)


def _widened(target: Target, options: TableOptions, y: NDArray[np.float64]) -> Target:
    """The target, of a wider kind if a new result lies past a bound that was only guessed."""
    is_clipped = options.out_of_range == "clip" and target.kind in UPPER_BOUNDS
    guessed = options.kind == "auto" and target.kind in ("amount", *UPPER_BOUNDS)
    outside = y.min() < 0 or y.max() > UPPER_BOUNDS.get(target.kind, np.inf)
    if not (guessed and outside) or (is_clipped and target.reason != PERCENT_WORD):
        return target
    kind, reason = kind_of(target.column, y, target.unit)
    if target.kind == "percent" and target.reason != PERCENT_WORD:
        kind, reason = "real", RELATIVE
    return target.model_copy(update={"kind": kind, "reason": reason})


def _narrowed(
    target: Target, options: TableOptions, before: Array, y: Array
) -> tuple[Target, list[Notice]]:
    """The target with its bounds back, if the results that had widened its kind are gone."""
    given = dict(options)
    is_free = all(given.get(field, "auto") == "auto" for field in ("kind", "mean"))
    is_free &= "variance" not in given.get("kernel", "")  # which states a Gaussian prior
    if not is_free or target.kind not in ("amount", "real") or np.isnan(y).any():
        return target, []
    (was, _), (kind, reason) = (kind_of(target.column, own, target.unit) for own in (before, y))
    if was != target.kind or kind == was or kind not in ("amount", *UPPER_BOUNDS):
        return target, []
    target = target.model_copy(update={"kind": kind, "reason": reason})
    return target, [_kind_changed(target)]


def _merged_order(
    dataset: Dataset,
    ids: tuple[str, ...] | None,
    of_row: NDArray[np.intp],
    withdrawn: Collection[str],
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Indices into the old results and then the new, and which new ones replace an old id."""
    n_old, n_new = len(dataset.y), len(of_row)
    if not dataset.ids:
        return np.arange(n_old + n_new), np.zeros(n_new, np.bool_)
    first = {each: i for i, each in reversed(list(enumerate(dataset.ids)))}
    gone = {*(ids or ()), *withdrawn}
    places = np.array([*range(n_old), *(first.get(each, n_old) for each in ids or ())])
    kept = np.flatnonzero([*(each not in gone for each in dataset.ids), *[True] * n_new])
    return kept[np.argsort(places[kept], kind="stable")], places[n_old:] < n_old


def _new_values(
    old: Feature, new: Selection, unit: str | None, impute: bool, problems: Problems
) -> tuple[Values, list[Notice]]:
    """A column of the new rows, in the model's unit or with the model's spellings."""
    name = old.column
    if name not in new.table.columns:
        only = old.worded(old.min or 0, 15) if old.levels is None else quote(old.levels[0])
        message = f"The new rows have no {quote(name)}, so it is taken to be {only}, as before."
        values = Values(np.full(len(new.rows), old.min or 0.0), old.levels)
        return values, [Notice("constant_assumed", message, column=name)]
    column = Column(new.table, name)
    values = read_values(column, old.role, problems, allow_blanks=impute)
    x = in_own_unit(old, unit or (None if old.levels else column.numbers.unit), values.x, problems)
    if old.levels is None or values.levels is None:
        return Values(x), []
    index = LevelIndex(old.levels, column.case_sensitive)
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
