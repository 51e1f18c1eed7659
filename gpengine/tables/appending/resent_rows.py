"""Rows that come again under an earlier id, but are left out of the batch."""

import numpy as np

from gpengine.errors import Notice
from gpengine.tables.ambiguities import Addition, Settled
from gpengine.tables.dataset import Dataset
from gpengine.tables.infer.selection import Selection
from gpengine.tables.values.labels import read_id


def resent_rows(held: Dataset, settled: Settled[Addition]) -> tuple[set[str], list[Notice]]:
    """The earlier ids that have now failed QC, and warnings about those and about ids that stay."""
    draft, column = settled.draft, held.schema.id_column
    if column is None:
        return set(), []
    whole, known = Selection.of(draft.table), set(held.ids or ())
    ids = np.array([read_id(cell) for cell in draft.table.columns[column]], object)
    replaced = set(ids[draft.used.rows - 1].tolist())  # A failed run may come with its repeat.
    resent = np.array([each in known and each not in replaced for each in ids], np.bool_)
    failed = resent & np.isin(whole.rows, settled.rows_left_out("rows_flagged"))
    blank = resent & np.isin(whole.rows, draft.listed.rows)
    warnings = []
    if failed.any():
        message = (
            "The earlier row with the same id is taken out too, because it has now failed QC: "
            f"{whole.named(whole.rows[failed])}."
        )
        warnings.append(whole.notice("rows_withdrawn", message, failed, column))
    if blank.any():
        message = (
            "The earlier row with the same id stays in the model, because the new one is left out: "
            f"{whole.named(whole.rows[blank])}. To withdraw a result, fit again without it."
        )
        warnings.append(whole.notice("rows_not_replaced", message, blank, column))
    return set(ids[failed].tolist()), warnings
