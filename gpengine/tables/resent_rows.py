"""Warnings about new rows that may be meant to replace earlier ones, but don't."""

from collections.abc import Collection

import numpy as np

from gpengine.errors import Notice
from gpengine.tables.cells import fold, quote
from gpengine.tables.row_ids import read_id
from gpengine.tables.selection import Selection
from gpengine.tables.table import Table
from gpengine.tables.targets import row_listing


def unreplaced_warnings(
    earlier: Collection[str], table: Table, column: str, handled: Collection[int]
) -> list[Notice]:
    """`handled` numbers the rows of `table` that were used, or excluded on purpose."""
    whole, known = Selection.of(table), set(earlier)
    resent = np.array([read_id(cell) in known for cell in table.columns[column]], np.bool_)
    dropped = resent & ~np.isin(whole.rows, list(handled))
    if not dropped.any():
        return []
    message = (
        "The earlier row with the same id stays in the model, because the new one is left out: "
        f"{row_listing(whole.rows[dropped])}. To withdraw a result, fit again without it."
    )
    return [whole.notice("rows_not_replaced", message, dropped, column)]


def similar_id_warnings(
    earlier: Collection[str], ids: tuple[str, ...], new: Selection, column: str
) -> list[Notice]:
    """A spreadsheet turns 007 into 7, and then a resent row would count twice."""
    known, spellings = set(earlier), {_loose(each): each for each in earlier}
    similar = np.array([each not in known and _loose(each) in spellings for each in ids], np.bool_)
    if not similar.any():
        return []
    example = ids[int(similar.argmax())]
    message = (
        f"Added as new, though the id differs from an earlier one only in case, spacing or leading "
        f"zeros, as {quote(example)} does from {quote(spellings[_loose(example)])}: "
        f"{row_listing(new.rows[similar])}. To replace a row, type its id as before."
    )
    return [new.notice("similar_ids", message, similar, column)]


def _loose(identifier: str) -> str:
    return fold(identifier).lstrip("0")
