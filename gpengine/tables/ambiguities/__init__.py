"""Tables that can be read in more than one way.

A check is a function from a draft to findings, each with its readings as request fields.
To add one, write it in the module for its subject and list it here.
"""

from gpengine.tables.ambiguities import (
    added_rows,
    blocks,
    cells,
    controls,
    derived_columns,
    marked_rows,
    repeated_rows,
    replicates,
    result_columns,
    spellings,
    summary_rows,
    target_kind,
    times,
    units_row,
    unused_columns,
)
from gpengine.tables.ambiguities.addition import Addition
from gpengine.tables.ambiguities.draft import Draft
from gpengine.tables.ambiguities.findings import Settled, settle

SHAPES = (units_row.units_row, replicates.replicates_across, replicates.stated_errors)
ROWS_AND_CELLS = (
    blocks.headings,
    controls.undosed_controls,
    blocks.labels_given_once,
    cells.thousands_marks,
    times.day_or_month,
    times.hours_or_minutes,
    summary_rows.summary_rows,
    marked_rows.hidden_rows,
    marked_rows.flagged_rows,
    cells.unstated_limits,
    cells.nothing_detected,
    cells.missing_codes,
    times.stray_times,
    spellings.labels_apart_by_case,
    repeated_rows.pasted_twice,
)
FIRST_TABLE = (
    *ROWS_AND_CELLS,
    spellings.stray_marks,
    target_kind.doubtful_total,
    target_kind.percent_or_fraction,
    target_kind.stray_percents,
    unused_columns.row_counters,
    result_columns.named_results,
    result_columns.restated_target,
    derived_columns.derived_columns,
    result_columns.other_readouts,
    unused_columns.telling_columns,
)
ADDED_ROWS = (
    *SHAPES,
    added_rows.renamed_columns,
    repeated_rows.retracted_rows,
    *ROWS_AND_CELLS,
    added_rows.respelled_labels,
    added_rows.labels_in_another_case,
    added_rows.respelled_ids,
    added_rows.misplaced_groups,
    added_rows.other_scale,
    added_rows.far_values,
    repeated_rows.repeated_rows,
)
UNSOUND_ROWS = (
    repeated_rows.retracted_rows,
    summary_rows.summary_rows,
    marked_rows.flagged_rows,
    cells.missing_codes,
)
"""For results that are only scored, where nothing can be asked."""

__all__ = [
    "ADDED_ROWS",
    "FIRST_TABLE",
    "SHAPES",
    "UNSOUND_ROWS",
    "Addition",
    "Draft",
    "Settled",
    "settle",
]
