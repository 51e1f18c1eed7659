"""The results in a table that a model should be scored on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import Notice
from gpengine.limits import Limits
from gpengine.tables.ambiguities import UNSOUND_ROWS, Addition, settle
from gpengine.tables.appending.new_rows import with_found
from gpengine.tables.dataset import Dataset
from gpengine.tables.options import ReadingOptions, TableOptions, with_answers
from gpengine.tables.table import Cells, Table


class ScoredRows(NamedTuple):
    rows: NDArray[np.intp]
    """Indices into the table: one for each result, so a row repeats for its replicates."""
    stacked: Cells | None
    """The results, if they were side by side."""
    warnings: list[Notice]


def scored_rows(held: Dataset, table: Table, options: TableOptions, limits: Limits) -> ScoredRows:
    """The table's results, less those that adding them would leave out or ask about."""
    request = with_answers(with_found(options, held.schema.target), ReadingOptions())
    draft = Addition(table, request, request, limits, held)
    if draft.target is None:
        return ScoredRows(np.arange(len(table)), None, [])
    settled = settle(draft, UNSOUND_ROWS).draft
    left, warnings = np.setdiff1d(draft.used.rows, settled.used.rows), []
    if len(left):
        message = (
            "Left out, because they look like failed runs, totals or codes for no value, or were "
            f"retracted: {draft.used.named(left)}."
        )
        warnings.append(
            Notice("rows_dropped", message, int(left[0]), table.line_of(left[0] - 1, None))
        )
    if len(settled.result_columns) < 2:
        return ScoredRows(np.delete(np.arange(len(table)), left - 1), None, warnings)
    each = settled.measurements
    return ScoredRows(
        settled.used.rows[each.of_row] - 1, each.table.columns[each.columns.target], warnings
    )
