"""Labels given once for a block of rows: on its first row, or as a heading above it."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import Choice
from gpengine.tables.ambiguities.draft import Draft, at_first, leave_out
from gpengine.tables.ambiguities.findings import Finding, asked
from gpengine.tables.cells import quote
from gpengine.tables.infer import headers
from gpengine.tables.infer.flags import read_flags
from gpengine.tables.table import match_columns
from gpengine.tables.values.column import Column
from gpengine.tables.values.labels import BLANK
from gpengine.tables.values.meanings import alone_in, meanings_of
from gpengine.tables.values.numerals import Status

Mask = NDArray[np.bool_]


def headings(draft: Draft) -> Iterator[Finding]:
    """Ask about words that stand alone on their rows, each with several results under it."""
    table, listed = draft.table, draft.listed
    if draft.target is None or draft.options.headings_in:
        return
    is_result = draft.column(table, draft.target).numbers.status == Status.NUMBER
    for name in list(table.columns)[:2] if not is_result.all() else ():
        words = draft.column(table, name).numbers.status == Status.WORD
        if not (words & ~is_result).any() or match_columns(draft.options.fill_down, [name]):
            continue
        alone = alone_in(table, name) & words
        over_results = alone[:-2] & is_result[1:-1] & is_result[2:]
        where = np.isin(listed.rows, np.flatnonzero(over_results) + 1)
        if where.sum() < 2:
            continue
        rows = listed.rows[where]
        message = (
            f"These look like headings: {listed.named(rows)}. Does each name the rows under it?"
        )
        is_shared = (draft.column(table, name).labels.codes[~alone] != BLANK).any()
        field = "headings_in" if is_shared else "fill_down"
        yield asked(
            at_first(listed, where, "ambiguous_rows", message, name),
            Choice("Each names the rows under it", {field: [name]}),
            Choice("They make no difference", {"exclude_rows": rows.tolist()}),
        )


def labels_given_once(draft: Draft) -> Iterator[Finding]:
    """Ask about a value that starts each block, with blanks or a word like `same` under it."""
    table, options = draft.table, draft.options
    for name, role in draft.roles.items():
        column = draft.column(table, name)
        if not column.numbers.status.any() or match_columns(options.fill_down, [name]):
            continue
        if headers.names_remarks(name) or headers.names_a_statistic(name, draft.target or ""):
            continue
        word, filler = _filler(column)
        answers = meanings_of(name, options)
        if word in (*answers, *answers.values()) or not filler[draft.listed.rows - 1].any():
            continue
        is_plain = not (word or filler[0] or (role and options.missing != "error"))
        if not _marks_blocks(filler, evenly=not is_plain) or read_flags(column):
            continue
        called = quote(word) if word else "a blank"
        message = (
            f"{quote(name)} is given in {(~filler).sum():,} rows, with {called} in the rows "
            f"between. Does {called} repeat the value above it?"
        )
        repeats = {"fill_down": [name]} | (draft.read_as(name, {word: None}) if word else {})
        nothing = word or (0 if role == "numeric" else "none")
        others = [Choice(f"It is {nothing}", draft.read_as(name, {word: nothing}))]
        if not word and options.missing != "error":
            others.append(Choice("It is missing", draft.read_as(name, {"": None})))
        if draft.is_open(name):
            others.append(leave_out(name))
        yield asked(
            at_first(draft.listed, filler[draft.listed.rows - 1], "ambiguous_cell", message, name),
            Choice("It repeats the value above", repeats),
            *others,
        )


def _filler(column: Column) -> tuple[str, Mask]:
    """The cell that fills the blocks, and its rows: a blank, or the one label that repeats."""
    codes = column.labels.codes
    if codes.min(initial=0) >= 0 and ((counts := np.bincount(codes)) > 1).sum() == 1:
        code = int(counts.argmax())
        if codes[0] != code and len(counts) > 3:
            return column.labels.levels[code], codes == code
    return "", codes == BLANK


def _marks_blocks(filler: Mask, evenly: bool) -> bool:
    """Whether the other cells look like the starts of blocks: of one size, if `evenly`."""
    starts = np.flatnonzero(~filler)
    if len(starts) < 2 or filler.mean() < 0.4:
        return False
    if evenly:
        size = starts[1] - starts[0]
        ends = max(starts[0] + 1, len(filler) - starts[-1])
        return bool(size > 2 and (np.diff(starts) == size).all() and ends <= size)
    return bool(np.append(filler, False)[starts + 1].mean() >= 0.6)
