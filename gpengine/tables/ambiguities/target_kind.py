"""Targets whose kind is in doubt: a count out of a total or not, a percent or a fraction."""

from collections.abc import Iterator

import numpy as np

from gpengine.errors import Choice, Notice
from gpengine.tables.ambiguities.draft import Draft, at_first
from gpengine.tables.ambiguities.findings import Finding, asked
from gpengine.tables.cells import quote
from gpengine.tables.infer import headers
from gpengine.tables.infer.column_units import RELATIVE
from gpengine.tables.infer.kinds import likeliest_total, not_a_total

MOST_SLIPS = 0.2
"""Of the rows. A target that exceeds a column more often than this is no count out of it."""
FAR_PERCENT = 200.0


def doubtful_total(draft: Draft) -> Iterator[Finding]:
    target, used = draft.survey.target, draft.used
    if target is None or target.trials is not None or draft.options.kind != "auto":
        return
    total = likeliest_total(draft.measurements, draft.options, draft.declared)
    if total is None or total.exceeded.sum() > max(1, MOST_SLIPS * len(total.exceeded)):
        return
    exceeded = np.isin(np.arange(len(used.rows)), draft.measurements.of_row[total.exceeded])
    name, out_of = quote(target.column), quote(total.column)
    otherwise = not_a_total(total.column, draft.declared)
    if not total.exceeded.any():
        message = (
            f"{name} holds whole numbers that never exceed {out_of}. Is it a count out of that "
            "total, to be forecast as a fraction of it?"
        )
        counted = Choice(f"{name} is a count out of {out_of}", {"trials": total.column})
        yield asked(Notice("ambiguous_column", message, column=total.column), otherwise, counted)
    elif total.plain:
        rows = used.rows[exceeded]
        message = (
            f"{name} looks like a count out of {out_of}, but exceeds it in {used.named(rows)}. "
            "Correct the cell, or say which is meant."
        )
        without = {"trials": total.column, "exclude_rows": rows.tolist()}
        yield asked(
            at_first(used, exceeded, "ambiguous_cell", message, target.column),
            Choice(f"It is a count out of {out_of}: leave out {used.named(rows)}", without),
            otherwise,
        )


def percent_or_fraction(draft: Draft) -> Iterator[Finding]:
    """Ask about a `Viability %` that runs up to 0.98, but not about an impurity of 0.3%."""
    target, y = draft.survey.target, draft.results.known
    if target is None or target.kind != "percent" or draft.options.kind != "auto" or not len(y):
        return
    marked = draft.measurements.numbers.percent.any()
    if (
        not marked
        and y.min() >= 0
        and 0.5 < y.max() <= 1
        and headers.suggests_a_percent(target.column)
    ):
        message = f"{quote(target.column)} has a % sign, but no value is above 1. Does 1 mean 100%?"
        yield asked(
            Notice("ambiguous_column", message, column=target.column),
            Choice("1 means 100%", {"kind": "fraction"}),
            Choice("1 means 1%", {"kind": "percent"}),
        )


def stray_percents(draft: Draft) -> Iterator[Finding]:
    """Ask about a few percents far past all the rest, such as 870 for 87.0."""
    target, used = draft.survey.target, draft.used
    if target is None or target.reason != RELATIVE:
        return
    sizes = np.abs(draft.measurements.numbers.values)
    far = sizes > FAR_PERCENT
    if far.all() or far.sum() > max(1, MOST_SLIPS * len(far) / 2) or not far.any():
        return
    where = np.isin(np.arange(len(used.rows)), draft.measurements.of_row[far])
    where &= draft.open_rows(used)
    if where.any() and sizes[far].min() > 2 * np.nanmax(sizes[~far], initial=0):
        rows = used.rows[where]
        message = (
            f"{quote(target.column)} is a percent, but reaches {sizes[far].max():g} in "
            f"{used.named(rows)}, far past the rest. Correct the cell, or say which is meant."
        )
        yield asked(
            at_first(used, where, "ambiguous_cell", message, target.column),
            Choice(f"Leave out {used.named(rows)}", {"exclude_rows": rows.tolist()}),
            Choice("It is right as it is", {"include_rows": rows.tolist()}),
        )
