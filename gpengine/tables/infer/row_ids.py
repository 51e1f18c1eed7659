"""The column that identifies each row."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from gpengine.errors import Notice
from gpengine.tables.cells import quote, shorten
from gpengine.tables.infer.selection import Selection
from gpengine.tables.problems import Problems
from gpengine.tables.table import Table
from gpengine.tables.values.labels import read_id


def read_ids(selection: Selection, column: str, problems: Problems) -> tuple[str, ...]:
    ids = tuple(map(read_id, selection.table.columns[column]))
    first_rows: dict[str, int] = {}
    rows = selection.rows.tolist()
    repeated = [
        bool(each) and first_rows.setdefault(each, row) != row
        for each, row in zip(ids, rows, strict=True)
    ]
    problems.flag(
        np.array([not each for each in ids], np.bool_),
        "missing_id",
        column,
        lambda _: f"{quote(column)} is the `id_column`, so every row needs a name or number there.",
    )
    problems.flag(
        np.array(repeated, np.bool_),
        "duplicate_id",
        column,
        lambda cell: (
            f"{quote(column)} is {quote(cell)} in "
            f"{selection.named(np.array([first_rows[read_id(cell)]]))} too. "
            "Give each row its own id, or leave one out."
        ),
    )
    return ids


def with_ids(notices: Iterable[Notice], table: Table, column: str | None) -> list[Notice]:
    """Each notice about a row of the table, with that row's id."""
    cells = table.columns.get(column or "")
    return [
        notice
        if cells is None or notice.row is None or notice.row - 1 in table.misshapen
        else replace(notice, id=shorten(read_id(cells[notice.row - 1])) or None)
        for notice in notices
    ]
