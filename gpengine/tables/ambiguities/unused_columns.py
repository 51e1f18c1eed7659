"""Columns that only count or name the rows, and columns left out that turn out to matter."""

from collections.abc import Iterator

import numpy as np

from gpengine.errors import Choice, Notice
from gpengine.tables.ambiguities.draft import Draft, leave_out, use
from gpengine.tables.ambiguities.evidence import Residuals, Variable, effect_on
from gpengine.tables.ambiguities.findings import Finding, asked, taken
from gpengine.tables.cells import quote
from gpengine.tables.infer import headers
from gpengine.tables.infer.roles import DATES, FLAGS, FORECAST, likeliest_role, repeats
from gpengine.tables.schema import Role
from gpengine.tables.values.column import Column
from gpengine.tables.values.labels import BLANK
from gpengine.tables.values.numerals import Status

MOST_SCREENED = 30
FEWEST_COUNTED = 6
"""With fewer rows, a label or a number that is different in each may well be a setting."""


def row_counters(draft: Draft) -> Iterator[Finding]:
    """Find columns that only number the rows: 1 to n in any order, or a label for each row."""
    counters = [name for name in draft.inputs if draft.is_open(name) and _counts_rows(draft, name)]
    if not counters or not (rest := draft.others(*counters)):
        return
    left = Residuals(draft.response, rest)
    for name in counters:
        variable = draft.inputs[name]
        role = variable.role
        if role == "group" and not draft.columns[name].numbers.status.any():
            variable, role = Variable(draft.columns[name].numbers.values), "numeric"
        if draft.inputs[name].role == "group" or headers.names_an_order(name):
            if variable.is_numeric and left.are_explained_by(variable):
                message = f"{quote(name)} seems to number the rows, but the results drift along it."
                yield _telling(name, role, message)
                continue
        elif _may_be_a_setting(draft, name, left, rest):
            continue
        message = f"{quote(name)} is left out, because it only numbers or names the rows."
        yield taken(
            Notice("column_ignored", message, column=name), {"ignore": [name]}, use(name, role)
        )


def _counts_rows(draft: Draft, name: str) -> bool:
    variable, rows = draft.inputs[name], len(draft.used.rows)
    if len(variable.distinct) < max(rows, FEWEST_COUNTED):
        return False
    if not variable.is_numeric:
        return variable.role == "group"
    if headers.names_an_order(name):
        return variable.is_whole
    low, high, size = variable.distinct[0], variable.distinct[-1], draft.table.n_rows
    return (
        variable.is_whole and low >= 0 and (high <= size or (low % 100 == 1 and high < low + size))
    )


def _may_be_a_setting(draft: Draft, name: str, left: Residuals, rest: list[Variable]) -> bool:
    """Whether a column of 1 to n could be a setting such as a day, and not a counter."""
    if headers.names_a_quantity(name) or headers.names_a_setting(name):
        return True
    variable = draft.inputs[name]
    matters = left.effect_of([variable]).chance < 0.01 or _wanders(left, variable)
    return matters or not effect_on(draft.response, rest).beats(0.3, 1e-3)


def _wanders(left: Residuals, along: Variable) -> bool:
    """Whether neighbours have like residuals, as on a curve too wiggly for a cubic."""
    ordered = left.values[np.argsort(along.sample)]
    return bool(ordered[1:] @ ordered[:-1] > 2.5 * (ordered @ ordered) / np.sqrt(len(ordered)))


def telling_columns(draft: Draft) -> Iterator[Finding]:
    """Ask about a column that would be left out, but explains what the inputs don't."""
    unused = [
        column
        for column, (role, reason) in draft.survey.verdicts.items()
        if role is None and reason not in (FLAGS, FORECAST)
    ]
    if not unused or not draft.response.varies:
        return
    left = Residuals(draft.response, draft.others())
    for column in unused:
        if finding := _telling_dates(draft, column, left):
            yield finding
            continue
        role = likeliest_role(column)
        if role != "numeric" and len(column.labels.levels) > draft.limits.max_levels:
            continue
        variable = Variable.of(column, role)
        if _is_a_screen(draft, column):
            message = (
                f"{quote(column.name)} is different in every row, but it may be what was tried."
            )
            yield _telling(column.name, "categorical", message)
        if not left.are_explained_by(variable):
            continue
        message = (
            f"{quote(column.name)} doesn't look like an input, but it explains much of "
            f"{quote(draft.target)} that the other columns don't."
        )
        gaps = role != "numeric" and (column.labels.codes == BLANK).any()
        yield _telling(
            column.name, role, message, draft.read_as(column.name, {"": "none"}) if gaps else {}
        )


def _telling_dates(draft: Draft, column: Column, left: Residuals) -> Finding | None:
    """Ask about dates along which the results move. Jumps from day to day are a group's."""
    if not _holds_dates(draft.survey.verdicts[column].reason, column):
        return None
    along, by_day = Variable(column.dates.values), Variable.of(column, "group")
    if not left.are_explained_by(along):
        return None
    name = column.name
    readings = [as_time_axis(name), *([use(name, "group")] if repeats(column) else [])]
    if left.effect_of([by_day]).share > 0.5 + left.effect_of([along]).share / 2:
        readings.reverse()
    if draft.declared.time is None:
        readings.append(Choice(f"Follow a drift along {quote(name)}", {"time": name}))
    message = (
        f"{quote(name)} holds dates, and {quote(draft.target)} clearly changes along them. "
        "Should it be used? To make it a time axis, name it in `numeric`."
    )
    return asked(Notice("ambiguous_column", message, column=name), *readings, leave_out(name))


def as_time_axis(column: str) -> Choice:
    return Choice(f"Use {quote(column)} as a time axis", {"numeric": [column]})


def _holds_dates(reason: str, column: Column) -> bool:
    return reason == DATES and bool((column.dates.status == Status.NUMBER).mean() > 0.5)


def _is_a_screen(draft: Draft, column: Column) -> bool:
    """Whether each row tries another treatment, with no descriptors to stand in for them."""
    is_named = headers.names_a_treatment(column.name) and not headers.names_an_id(column.name)
    if not (is_named and len(column.labels.levels) == len(column.cells) <= MOST_SCREENED):
        return False
    return not effect_on(draft.response, draft.others()).beats(0.5, 0.01)


def _telling(name: str, role: Role, message: str, more: dict[str, object] | None = None) -> Finding:
    wanted = use(name, role)
    return asked(
        Notice("ambiguous_column", f"{message} Should it be used?", column=name),
        Choice(wanted.label, wanted.fields | (more or {})),
        leave_out(name),
    )


def ignored_warning(column: Column, reason: str) -> Notice:
    message = f"{quote(column.name)} is left out, because {reason}."
    filled = (column.numbers.status != Status.BLANK).any()
    choices: tuple[Choice, ...] = (use(column.name, likeliest_role(column)),) if filled else ()
    if _holds_dates(reason, column):
        message += " To use it as a time axis, name it in `numeric`."
        choices = (as_time_axis(column.name), *choices)
    return Notice("column_ignored", message, column=column.name, choices=choices)
