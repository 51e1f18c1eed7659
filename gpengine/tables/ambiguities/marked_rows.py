"""Rows that someone marked as bad: by a QC column, a remark, or by hiding or striking them."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import Choice
from gpengine.tables.ambiguities.draft import Draft, at_first, use
from gpengine.tables.ambiguities.evidence import Variable, effect_on
from gpengine.tables.ambiguities.findings import Finding, asked, taken
from gpengine.tables.cells import quote
from gpengine.tables.flags import Flags, read_flags, read_remarks
from gpengine.tables.targets import row_listing


def hidden_rows(draft: Draft) -> Iterator[Finding]:
    """People hide rows to be rid of them, and also just to look at the others."""
    table, listed = draft.table, draft.listed
    read = {draft.target, *(name for name, role in draft.roles.items() if role)}
    struck = set[int]().union(*(lines for name, lines in table.struck.items() if name in read))
    if not (table.hidden or struck) or draft.options.hidden_rows == "use":
        return
    where = np.isin(listed.table.lines or (), [*table.hidden, *struck]) & _undecided(draft)
    if not where.any():
        return
    how = " or ".join(["hidden"] * bool(table.hidden) + ["struck out"] * bool(struck))
    rows = row_listing(listed.rows[where])
    if draft.options.hidden_rows == "exclude":
        notice = listed.notice("rows_hidden", f"Left out for being {how}: {rows}.", where)
        yield taken(notice, {"exclude_rows": listed.rows[where].tolist()}, _use("hidden_rows"))
    else:
        message = f"Some of the sheet is {how}: {rows}. Should they be left out?"
        notice = at_first(listed, where, "ambiguous_rows", message, None)
        yield asked(notice, _exclude("hidden_rows"), _use("hidden_rows"))


def flagged_rows(draft: Draft) -> Iterator[Finding]:
    if draft.options.flagged_rows == "use":
        return
    listed, trials = draft.listed, draft.survey.target and draft.survey.target.trials
    for name in listed.table.columns:
        if draft.roles.get(name) or name in (draft.target, draft.declared.id_column, trials):
            continue
        column = draft.column(listed.table, name)
        flags = read_flags(column) or read_remarks(column)
        if flags is None or not (where := flags.marked & _undecided(draft)).any():
            continue
        rows, example = row_listing(listed.rows[where]), column.cells[int(where.argmax())]
        if draft.options.flagged_rows == "exclude" or _are_failures(draft, flags):
            message = (
                f"Left out, because {quote(name)} marks them, as with {quote(example)}: {rows}."
            )
            notice = listed.notice("rows_flagged", message, where, name)
            yield taken(notice, {"exclude_rows": listed.rows[where].tolist()}, _use("flagged_rows"))
            continue
        message = (
            f"{quote(name)} marks {rows}, as with {quote(example)}. "
            "Did those runs go wrong, or are their results sound?"
        )
        is_full = name in draft.roles and (column.labels.codes >= 0).all()
        yield asked(
            at_first(listed, where, "ambiguous_rows", message, name),
            _exclude("flagged_rows"),
            _use("flagged_rows"),
            *([use(name, "categorical")] if is_full else []),
        )


def _are_failures(draft: Draft, flags: Flags) -> bool:
    """Not a study's arm, and not a specification that sound results can miss."""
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
    """A row with `ND` for a result counts, so that it isn't asked about after all."""
    listed, vouched = draft.listed, np.isin(draft.listed.rows, draft.options.include_rows)
    if draft.target is None:
        return ~vouched
    return ~vouched & (draft.column(listed.table, draft.target).labels.codes >= 0)


def _use(field: Literal["hidden_rows", "flagged_rows"]) -> Choice:
    return Choice("Use these rows", {field: "use"})


def _exclude(field: Literal["hidden_rows", "flagged_rows"]) -> Choice:
    return Choice("Leave these rows out", {field: "exclude"})
