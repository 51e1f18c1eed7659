"""Results that are taken back by their ids, and kept aside so that they can be restored."""

import json
from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from gpengine.errors import InputError, LimitError, Notice
from gpengine.tables.cells import quote, shorten
from gpengine.tables.dataset import Dataset, Retracted
from gpengine.tables.export import json_rows, training_table
from gpengine.tables.infer.declarations import MOST_UNKNOWN
from gpengine.tables.options import Revision

MOST_BYTES = 6 * 2**20  # of retracted rows, which a saved model's header holds


def check_ids(held: Sequence[Dataset], given: Revision) -> None:
    """Refuse ids that the model doesn't know, and one that is both retracted and restored."""
    known = {name for own in held for name in (*(own.ids or ()), *own.retracted)}
    problems: list[Notice] = []
    for field in ("retract", "restore"):
        if (ids := getattr(given, field)) and held[0].ids is None:
            message = f"`{field}` needs ids, and the model has none. Fit it with an `id_column`."
            raise InputError.of("no_ids", message, field=field)
        problems += (
            Notice(
                "unknown_id",
                f"`{field}` names {quote(each)}, but no result has that id.",
                value=shorten(each),
                field=field,
            )
            for each in islice((each for each in ids if each not in known), MOST_UNKNOWN)
        )
    if both := sorted({*given.retract} & {*given.restore}):
        message = f"{quote(both[0])} is in both `retract` and `restore`. Choose one."
        problems.append(Notice("conflicting_options", message))
    if problems:
        raise InputError(problems)


def set_aside(held: Dataset, ids: Collection[str]) -> Mapping[str, Retracted]:
    """The dataset's retracted rows, with those of these ids among them."""
    rows = rows_by_id(held, ids)
    batches = dict(zip(held.ids or (), held.batch_of_rows.tolist(), strict=False))
    aside = {**held.retracted, **{i: Retracted(batches[i], json.dumps(r)) for i, r in rows.items()}}
    if sum(len(name) + len(each.cells) for name, each in aside.items()) > MOST_BYTES:
        message = "Too many results are retracted. Download the table, and fit it as a new upload."
        raise LimitError.of("too_many_rows", message, field="retract")
    return aside


def rows_by_id(dataset: Dataset, ids: Collection[str]) -> dict[str, dict[str, Any]]:
    """The cells of each id's row, with its results under `y #1`, `y #2` and so on."""
    column, target = dataset.schema.id_column, dataset.schema.target.column
    found: dict[str, dict[str, Any]] = {}
    which = np.flatnonzero([each in ids for each in dataset.ids or ()])
    for row in json_rows(training_table(dataset).take(which)) if len(which) else ():
        result = row.pop(target)
        own = found.setdefault(row[column or ""], row)
        own[f"{target} #{1 + sum(name.startswith(f'{target} #') for name in own)}"] = result
    return found


def changed_ids(old: Dataset, new: Dataset) -> dict[str, list[str]]:
    """The ids that a batch replaced, retracted, restored or withdrew for failing QC."""
    before, after = set(old.ids or ()), set(new.ids or ())
    one, other = (rows_by_id(each, before & after) for each in (old, new))
    found = {
        "replaced": {name for name in one if one[name] != other[name]},
        "retracted": new.retracted.keys() - old.retracted.keys(),
        "restored": old.retracted.keys() - new.retracted.keys(),
        "withdrawn": before - after - new.retracted.keys(),
    }
    return {change: sorted(ids) for change, ids in found.items() if ids}
