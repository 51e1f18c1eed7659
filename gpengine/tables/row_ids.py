"""The column that identifies each row."""

import numpy as np

from gpengine.tables.cells import as_text, quote, unguarded
from gpengine.tables.labels import read_label
from gpengine.tables.problems import Problems
from gpengine.tables.selection import Selection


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
            f"{quote(column)} is {quote(cell)} in row {first_rows[read_id(cell)]} too. "
            "Give each row its own id, or leave one out with `exclude_rows`."
        ),
    )
    return ids


def read_id(cell: object) -> str:
    """Text as typed, and a number as a file would spell it, so that 7, 7.0 and "7" agree."""
    return unguarded(as_text(cell)).strip() if isinstance(cell, str) else read_label(cell) or ""
