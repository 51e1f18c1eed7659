"""A table with several targets, as a dataset for each. They share their features and their runs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import and_
from typing import Any, TypeVar

import numpy as np

from gpengine.errors import InputError, Notice
from gpengine.limits import Limits
from gpengine.tables.appending.merging import append
from gpengine.tables.appending.retractions import check_ids
from gpengine.tables.cells import fold, json_value, listing, quote
from gpengine.tables.dataset import Dataset
from gpengine.tables.export import download_table, json_rows, training_table, untried_table
from gpengine.tables.infer.declarations import ROLE_FIELDS
from gpengine.tables.infer.headers import replicate_stem
from gpengine.tables.infer.inspection import Inspection
from gpengine.tables.infer.selection import NO_VALUE
from gpengine.tables.infer.training import inspect
from gpengine.tables.options import Revision, TableOptions, with_answers
from gpengine.tables.schema import Target
from gpengine.tables.table import Table, match_columns
from gpengine.tables.values.meanings import as_meant

Options = TypeVar("Options", bound=TableOptions)
ABOUT_ROWS = ("duplicate_rows", "rows_replaced", "rows_not_replaced")


def inspect_each(table: Table, each: Sequence[TableOptions], limits: Limits) -> list[Inspection]:
    """What each target makes of the table. The one with the most results settles the features."""
    each = [_with_labels_declared(options, table) for options in each]
    if len(each) == 1:
        return [inspect(table, each[0], limits)]
    present = list(as_meant(table, each[0]).columns)

    def apart(k: int, columns: Sequence[Iterable[str]]) -> TableOptions:
        own = match_columns(columns[k], present).values()
        others = (
            n for names in columns for n in match_columns(names, present).values() if n not in own
        )
        return each[k].model_copy(update={"ignore": (*each[k].ignore, *others)})

    stated = [
        [o.target, *o.replicate_columns, *filter(None, [o.trials, o.standard_error])] for o in each
    ]
    first = [inspect(table, apart(k, stated), limits) for k in range(len(each))]
    columns = [[*own, *_columns_of(found.target)] for own, found in zip(stated, first, strict=True)]
    lead = int(np.argmax([found.n_rows for found in first]))
    leading = inspect(table, apart(lead, columns), limits)
    if leading.dataset is None:
        return [leading]
    features = leading.dataset.schema.features
    roles = {
        field: tuple(f.column for f in features if f.role == role)
        for field, role in ROLE_FIELDS.items()
    }
    roles["features"] = tuple(feature.column for feature in features)
    found = [
        leading if k == lead else inspect(table, apart(k, columns).model_copy(update=roles), limits)
        for k in range(len(each))
    ]
    for own in (own for own in found if own.dataset):
        assert own.dataset is not None
        pairs = zip(own.dataset.schema.features, features, strict=True)
        alike = tuple(mine.model_copy(update={"reason": its.reason}) for mine, its in pairs)
        own.dataset = replace(
            own.dataset, schema=own.dataset.schema.model_copy(update={"features": alike})
        )
        own.dataset = _without_blank_warnings(own.dataset)
    return found


def _with_labels_declared(options: Options, table: Table) -> Options:
    """The fields, where a column with stated levels is a factor unless it is said to be a group."""
    if not (names := [*options.levels, *options.descriptors]):
        return options
    present = match_columns(names, as_meant(table, options).columns)
    factors = [
        name for name in present if not match_columns([name], [*options.groups, *options.ignore])
    ]
    return options.model_copy(update={"categorical": (*options.categorical, *factors)})


def appended_each(
    held: Sequence[Dataset],
    table: Table,
    each: Sequence[TableOptions],
    given: Revision,
    limits: Limits,
) -> list[Dataset]:
    """Each dataset with the table's rows. The table may lack some of the results."""
    if len(held) == 1:
        return [append(held[0], table, each[0], given, limits)]
    for field in ("replicate_columns", "standard_error", "detection_limits"):
        if getattr(given, field):
            message = f"`{field}` belongs to one target, so give it in `targets` when fitting."
            raise InputError.of("conflicting_options", message, field=field)
    check_ids(held, given)
    present = list(as_meant(table, with_answers(each[0], given)).columns)
    targets = [own.schema.target for own in held]
    stems = {name: fold(replicate_stem(name) or name) for name in present}
    replicates = [[name for name in present if stems[name] == fold(t.column)] for t in targets]
    columns = [
        match_columns([*_columns_of(target), *more], present)
        for target, more in zip(targets, replicates, strict=True)
    ]
    has_results = [
        bool(own.keys() - {target.trials, target.standard_error})
        for target, own in zip(targets, columns, strict=True)
    ]
    if not (any(has_results) or given.retract or given.restore):
        names = listing([quote(own.schema.target.column) for own in held])
        raise InputError.of("missing_column", f"Give some rows with at least one of: {names}.")
    after, grown = max(int(own.rows[-1]) for own in held), []
    for dataset, options, own, is_given in zip(held, each, columns, has_results, strict=True):
        known = {*(dataset.ids or ()), *dataset.retracted}
        ids = {f: tuple(i for i in getattr(given, f) if i in known) for f in ("retract", "restore")}
        others = (name for names in columns for name in names.values() if name not in own.values())
        revision = given.model_copy(update=ids | {"ignore": (*given.ignore, *others)})
        if is_given and len(table):
            dataset = append(dataset, table, options, revision, limits, after)
        elif any(ids.values()):
            dataset = append(dataset, Table({}, 0), options, Revision(**ids), limits, after)
        else:
            dataset = replace(dataset, warnings=(), added=0)
        grown.append(_without_blank_warnings(dataset))
    grown = _with_own_warnings_named(grown)
    if held[0].ids:
        _check_runs_agree(grown)
        return grown
    numbers = np.unique(np.concatenate([own.rows for own in grown]))
    return [replace(own, rows=np.searchsorted(numbers, own.rows) + 1) for own in grown]


def _with_own_warnings_named(each: Sequence[Dataset]) -> list[Dataset]:
    """A warning that isn't about every target says which it is about."""
    common = set.intersection(*({w.message for w in own.warnings} for own in each))

    def named(own: Dataset) -> Iterator[Notice]:
        for notice in own.warnings:
            if notice.message in common or notice.code not in ABOUT_ROWS:
                yield notice
            elif notice.code != "rows_not_replaced":  # a row that brings another result
                yield replace(
                    notice, message=f"For {quote(own.schema.target.column)}: {notice.message}"
                )

    return [replace(own, warnings=tuple(named(own))) for own in each]


def _check_runs_agree(each: Sequence[Dataset]) -> None:
    """Refuse an id whose conditions were corrected for only some of its results."""
    runs: dict[str, tuple[str, list[Any]]] = {}
    for own in each:
        cells, target = training_table(own).columns, own.schema.target.column
        columns = (cells[feature.column] for feature in own.schema.features)
        for name, *row in zip(own.ids or (), *(map(json_value, c) for c in columns), strict=True):
            if (first := runs.setdefault(name, (target, row)))[1] != row:
                message = (
                    f"{quote(name)} would have other conditions for {quote(target)} than for "
                    f"{quote(first[0])}. To correct a run's conditions, send all its results."
                )
                raise InputError.of("conditions_differ", message, id=name)


def joined_table(each: Sequence[Dataset]) -> Table:
    """The training table, with a row for each run and a blank for each result that it lacks."""
    if len(each) == 1:
        return download_table(each[0])
    rows: dict[Any, dict[str, Any]] = {}
    tables = list(map(download_table, each))
    for dataset, table in zip(each, tables, strict=True):
        seen = Counter[Any]()
        for run, row in zip(
            dict.fromkeys(dataset.ids) if dataset.ids else dataset.runs,
            json_rows(table),
            strict=True,
        ):
            seen[run] += 1
            rows.setdefault((run, seen[run]), {}).update(row)
    ordered = [rows[key] for key in (rows if each[0].ids else sorted(rows))]
    names = dict.fromkeys(name for table in tables for name in table.columns)
    return Table({name: [row.get(name) for row in ordered] for name in names}, len(ordered))


def joined_count(each: Sequence[Dataset]) -> int:
    """How many measurements there are, where one run's results of several targets count as one."""
    return (
        reduce(Counter.__or__, (Counter(own.runs) for own in each)).total()
        if len(each) > 1
        else len(each[0].y)
    )


def untried_by_all(each: Sequence[Dataset]) -> Table:
    """The runs that have no result for any target."""
    runs = reduce(and_, (Counter(own.untried) for own in each))
    return untried_table(
        each[0].schema, each[0].untried if len(each) == 1 else tuple(runs.elements())
    )


def distinct_notices(each: Iterable[Iterable[Notice]]) -> list[Notice]:
    return list({(n.code, n.message, n.row): n for own in each for n in own}.values())


def _columns_of(target: Target | None) -> list[str]:
    if target is None:
        return []
    more = filter(None, [target.trials, target.standard_error])
    return [target.column, *(target.replicate_columns or ()), *more]


def _without_blank_warnings(dataset: Dataset) -> Dataset:
    """Beside other targets, a row with no value for this one is not left out."""
    return replace(
        dataset, warnings=tuple(w for w in dataset.warnings if NO_VALUE not in w.message)
    )
