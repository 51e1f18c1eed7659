"""Controls whose dose is left blank, or given as a word."""

from collections.abc import Iterator

import numpy as np

from gpengine.errors import Choice
from gpengine.numerics import Mask
from gpengine.tables.ambiguities.draft import Draft, at_first
from gpengine.tables.ambiguities.findings import Finding, taken
from gpengine.tables.cells import as_text, quote
from gpengine.tables.infer import headers
from gpengine.tables.infer.doses import NO_DOSE, names_a_control, words_of
from gpengine.tables.values.meanings import meanings_of
from gpengine.tables.values.numerals import Status

MOST_WORDS = 5


def undosed_controls(draft: Draft) -> Iterator[Finding]:
    """Take as 0 a dose like `vehicle`, or a blank one whose row is labelled as a control."""
    for name, role in draft.roles.items():
        if role != "numeric" or not headers.names_a_dose(name, draft.columns[name].numbers.unit):
            continue
        column = draft.column(draft.listed.table, name)
        status, answered = column.numbers.status, meanings_of(name, draft.options)
        words = {as_text(column.cells[k]) for k in np.flatnonzero(status == Status.WORD).tolist()}
        cells = [w for w in sorted(words)[:MOST_WORDS] if NO_DOSE.fullmatch(words_of(w).strip())]
        blank = status == Status.BLANK
        if blank.any() and _are_controls(draft, blank):
            cells.append("")
        for cell in (each for each in cells if each not in answered):
            where = blank if not cell else np.array([as_text(own) == cell for own in column.cells])
            what = quote(cell) if cell else "blank only for controls"
            message = f"{quote(name)} is {what}, which is taken as a dose of 0."
            yield taken(
                at_first(draft.listed, where, "control_dose", message, name),
                draft.read_as(name, {cell: 0}),
                Choice("It is missing", draft.read_as(name, {cell: None})),
            )


def _are_controls(draft: Draft, rows: Mask) -> bool:
    names = (name for name, role in draft.roles.items() if role == "categorical")
    factors = (draft.column(draft.listed.table, name).labels for name in names)
    return any(
        all(
            code >= 0 and names_a_control(own.levels[code])
            for code in set(own.codes[rows].tolist())
        )
        for own in factors
    )
