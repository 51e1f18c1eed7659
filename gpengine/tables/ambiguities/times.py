"""Dates and durations that may not mean what they say: 01/02/2024, 1:30, or a wrong year."""

from collections.abc import Iterator

import numpy as np

from gpengine.errors import Choice
from gpengine.tables.ambiguities.draft import Draft, at_first, with_rows, without_rows
from gpengine.tables.ambiguities.evidence import Variable
from gpengine.tables.ambiguities.findings import Finding, asked
from gpengine.tables.cells import quote
from gpengine.tables.infer import headers
from gpengine.tables.values.numerals import Status
from gpengine.tables.values.times import read_seconds

FEWEST_TIMES, FAR_SPANS = 3, 3
NEARLY_A_YEAR = 300  # days, as a mistyped year leaves


def day_or_month(draft: Draft) -> Iterator[Finding]:
    time = draft.declared.time
    columns = draft.columns | ({time: draft.column(draft.used.table, time)} if time else {})
    for name, column in columns.items():
        where = column.numbers.status == Status.DAY_OR_MONTH
        if where.any():
            cell = quote(column.cells[int(where.argmax())])
            message = f"Does {cell} in {quote(name)} have the day first, or the month?"
            yield asked(
                at_first(draft.used, where, "ambiguous_date", message, name),
                Choice("The day comes first", {"date_order": {name: "dmy"}}),
                Choice("The month comes first", {"date_order": {name: "mdy"}}),
            )


def hours_or_minutes(draft: Draft) -> Iterator[Finding]:
    """Ask about 1:30 in a column of times. Elsewhere it is as likely to be a ratio."""
    for name, column in draft.columns.items():
        is_numeric = draft.roles[name] == "numeric"
        is_time = headers.names_a_time(name)
        if name in draft.declared.units or not (is_numeric or (is_time and draft.is_open(name))):
            continue
        words = np.flatnonzero(column.numbers.status == Status.WORD).tolist()
        minutes = [read_seconds(column.cells[k], "min") for k in words]
        if not words or None in minutes:
            continue
        known = [each for each in minutes if each is not None]
        if not (is_numeric or headers.names_a_duration(name) or 4 * min(known) <= max(known)):
            continue  # times of day
        message = (
            f"Is {quote(column.cells[words[-1]])} in {quote(name)} hours and minutes, "
            "or minutes and seconds?"
        )
        where = np.arange(len(column.cells)) == words[-1]
        yield asked(
            at_first(draft.used, where, "ambiguous_cell", message, name),
            Choice("Hours and minutes", {"units": {name: "h"}}),
            Choice("Minutes and seconds", {"units": {name: "min"}}),
        )


def stray_times(draft: Draft) -> Iterator[Finding]:
    """Ask about a few times far from all the rest. One would pass for the latest, or the first."""
    if (name := draft.declared.time) is None or (times := draft.times) is None:
        return
    earlier = draft.earlier(name)
    every = np.sort(Variable(np.append(earlier, times)).known)
    if len(np.unique(every)) < FEWEST_TIMES:
        return
    at = int(np.diff(every).argmax()) + 1
    few, most = sorted((every[:at], every[at:]), key=len)
    gap, cells = every[at] - every[at - 1], draft.column(draft.used.table, name)
    is_a_year = gap > NEARLY_A_YEAR and (cells.dates.status == Status.NUMBER).any()
    is_far = is_a_year or (gap > FAR_SPANS * np.ptp(most) and len(np.unique(most)) >= FEWEST_TIMES)
    where = np.isin(times, few) & draft.open_rows(draft.used)
    if not (is_far and where.any()) or 4 * len(few) > len(most) or np.isin(few, earlier).any():
        return
    rows, cell = draft.used.rows[where], quote(cells.cells[int(where.argmax())])
    message = (
        f"{quote(name)} is {cell} in {draft.used.named(rows)}, far from every other. Is it a slip?"
    )
    notice = at_first(draft.used, where, "ambiguous_cell", message, name)
    yield asked(notice, *without_rows(draft, where), with_rows(rows))
