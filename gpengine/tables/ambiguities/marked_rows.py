"""Rows that someone marked as bad: by a QC column, a remark, or by hiding or striking them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import Choice
from gpengine.tables.ambiguities.draft import Draft, at_first, use
from gpengine.tables.ambiguities.evidence import Variable, effect_on
from gpengine.tables.ambiguities.findings import Finding, asked, taken
from gpengine.tables.cells import quote
from gpengine.tables.infer.flags import Flags, read_flags, read_remarks
from gpengine.tables.values.labels import read_label

USE, LEAVE_OUT = "Use these rows", "Leave these rows out"
MOST_KEPT_MARKS = 20


def hidden_rows(draft: Draft) -> Iterator[Finding]:
    """Ask about hidden and struck-out rows, since people also hide rows just to see the others."""
    table, listed = draft.table, draft.listed
    read = {*draft.result_columns, *(name for name, role in draft.roles.items() if role)}
    struck = set[int]().union(*(lines for name, lines in table.struck.items() if name in read))
    policy = draft.options.hidden_rows
    # An answer about a filter is kept for later sheets, and says nothing about a struck-out row.
    hidden = () if policy == "use" else table.hidden
    if not (hidden or struck):
        return
    where = np.isin(listed.table.lines or (), [*hidden, *struck]) & _undecided(draft)
    if not where.any():
        return
    how = " or ".join(["hidden"] * bool(hidden) + ["struck out"] * bool(struck))
    rows = listed.named(listed.rows[where])
    back: dict[str, Any] = {"hidden_rows": "use"} if hidden else {}
    if (crossed := where & np.isin(listed.table.lines or (), [*struck])).any():
        back["include_rows"] = listed.rows[crossed].tolist()
    if policy == "exclude":
        notice = listed.notice("rows_hidden", f"Left out for being {how}: {rows}.", where)
        yield taken(notice, {"exclude_rows": listed.rows[where].tolist()}, Choice(USE, back))
    else:
        message = f"Some of the sheet is {how}: {rows}. Should they be left out?"
        notice = at_first(listed, where, "ambiguous_rows", message, None)
        yield asked(notice, Choice(LEAVE_OUT, {"hidden_rows": "exclude"}), Choice(USE, back))


def flagged_rows(draft: Draft) -> Iterator[Finding]:
    if draft.options.flagged_rows == "use":
        return
    listed, trials = draft.listed, draft.survey.target and draft.survey.target.trials
    for name in listed.table.columns:
        own = (draft.target, *draft.result_columns, draft.declared.id_column, trials)
        if draft.roles.get(name) or name in own:
            continue
        column = draft.column(listed.table, name)
        flags = read_flags(column) or read_remarks(column)
        if flags is None or not (where := flags.marked & _undecided(draft)).any():
            continue
        rows, example = listed.named(listed.rows[where]), column.cells[int(where.argmax())]
        numbers = listed.rows[where].tolist()
        if draft.options.flagged_rows == "exclude" or _are_failures(draft, flags):
            message = (
                f"Left out, because {quote(name)} marks them, as with {quote(example)}: {rows}."
            )
            notice = listed.notice("rows_flagged", message, where, name)
            yield taken(notice, {"exclude_rows": numbers}, Choice(USE, {"include_rows": numbers}))
            continue
        message = (
            f"{quote(name)} marks {rows}, as with {quote(example)}. "
            "Did those runs go wrong, or are their results sound?"
        )
        # These marks are fine from now on, and any others still count.
        marks = [read_label(column.cells[k]) or "" for k in np.flatnonzero(where).tolist()]
        fine = dict.fromkeys(marks, "OK")
        recurs = len(fine) <= MOST_KEPT_MARKS
        is_full = name in draft.roles and (column.labels.codes >= 0).all()
        yield asked(
            at_first(listed, where, "ambiguous_rows", message, name),
            Choice(LEAVE_OUT, {"flagged_rows": "exclude"}),
            Choice(USE, draft.read_as(name, fine) if recurs else {"include_rows": numbers}),
            *([use(name, "categorical")] if is_full else []),
        )


def _are_failures(draft: Draft, flags: Flags) -> bool:
    """Whether the marks are failed runs, and not a study's arm or a missed specification."""
    marked = flags.marked[np.isin(draft.listed.rows, draft.used.rows)]
    if not marked.any():
        return True
    if marked.mean() > flags.trusted_share:
        return False
    if not flags.is_verdict:
        return True
    y = draft.response.values
    bad, good = Variable(y[marked]).known, Variable(y[~marked]).known
    if min(len(bad), len(good)) < 3 or not (bad.max() < good.min() or bad.min() > good.max()):
        return True
    # The results split at a limit. Failed runs stand out from their conditions, and low ones don't.
    effect = effect_on(draft.response, [Variable(marked.astype(np.float64))], draft.others())
    return effect.beats(0.5, 1e-3)


def _undecided(draft: Draft) -> NDArray[np.bool_]:
    """The rows that have a result, even `ND`, and that `include_rows` doesn't vouch for."""
    listed, vouched = draft.listed, np.isin(draft.listed.rows, draft.options.include_rows)
    if draft.target is None:
        return ~vouched
    return ~vouched & (draft.column(listed.table, draft.target).labels.codes >= 0)
