"""Labels that differ only in case, or by a stray mark."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

import numpy as np

from gpengine.errors import Choice
from gpengine.tables.ambiguities.draft import Draft, at_first
from gpengine.tables.ambiguities.evidence import Variable, effect_on
from gpengine.tables.ambiguities.findings import Finding, asked
from gpengine.tables.cells import fold, listing, quote
from gpengine.tables.values.labels import read_labels
from gpengine.tables.values.meanings import meanings_of

_STRAY = ".,;:\"'`´’*?!_ "
_JOINS = re.compile(r"(?<=[^\W\d_])[-‐‑–_. ]+(?=[^\W_])|(?<=\d)[-‐‑–_ ]+(?=[^\W\d_])")
_HYPHENS = str.maketrans("‐‑–−", "----")
SHORT = 4
"""Up to this many letters, case often is the meaning: Aa, Co, mM."""


def bare(label: str, keep_case: bool = False) -> str:
    """A label without marks at its ends or between its words. Signs, and marks in numbers, stay."""
    text = fold(label, keep_case).translate(_HYPHENS)
    text = text.rstrip(_STRAY).lstrip(_STRAY.replace(".", "").replace(",", ""))
    return _JOINS.sub("", text) or label


def labels_apart_by_case(draft: Draft) -> Iterator[Finding]:
    """Ask about labels that differ only in case, if their results differ or they are symbols."""
    for name, role in draft.roles.items():
        column = draft.columns[name]
        if role in (None, "numeric") or not column.labels.respelled or column.case_sensitive:
            continue
        exact = read_labels(column.cells, draft.table.decimal_comma, case_sensitive=True)
        if len(exact.levels) == len(column.labels.levels):
            continue
        counts = np.bincount(exact.codes[exact.codes >= 0])
        alike = defaultdict(list)
        for code, label in enumerate(exact.levels):
            alike[fold(label)].append(code)
        sets = [codes for codes in alike.values() if len(codes) > 1]
        designed = any(
            1 < len(exact.levels[codes[0]]) <= SHORT
            and counts[codes].min() >= max(2, counts[codes].max() / 3 * (len(codes) == 2))
            for codes in sets
        )
        apart = Variable(exact.codes.astype(np.float64), "categorical")
        is_short = all(len(exact.levels[codes[0]]) <= SHORT for codes in sets)
        chance = effect_on(draft.response, [apart], draft.others()).chance
        if not designed and chance > (0.01 if is_short else 1e-3):
            continue
        merged = {
            exact.levels[code]: exact.levels[max(codes, key=counts.__getitem__)]
            for codes in sets
            for code in codes
        }
        spellings = listing([quote(label) for label in merged])
        message = f"Labels of {quote(name)} differ only in case: {spellings}. Are they different?"
        where = np.isin(exact.codes, [code for codes in sets for code in codes])
        yield asked(
            at_first(draft.used, where, "ambiguous_label", message, name),
            Choice("They are different", {"case_sensitive": [name]}),
            Choice("They are the same", draft.read_as(name, merged)),
        )


def stray_marks(draft: Draft) -> Iterator[Finding]:
    for name, role in draft.roles.items():
        if role not in (None, "numeric"):
            yield from near_spellings(draft, name)


def near_spellings(draft: Draft, name: str, known: Collection[str] = ()) -> Iterator[Finding]:
    """Labels that match a `known` one, or a commoner one, but for a mark."""
    column = draft.columns[name]
    labels, keep_case = column.labels, column.case_sensitive
    counts = np.bincount(labels.codes[labels.codes >= 0])
    order = sorted(range(len(counts)), key=lambda k: (-counts[k], len(labels.levels[k])))
    settled = {fold(label, keep_case) for label in (*known, *meanings_of(name, draft.options))}
    usual = {bare(label, keep_case): label for label in known}
    for code in order:
        label = labels.levels[code]
        meant = usual.setdefault(bare(label, keep_case), label)
        if meant != label and fold(label, keep_case) not in settled:
            message = (
                f"{quote(name)} has both {quote(label)} and {quote(meant)}. Are they the same?"
            )
            yield asked(
                at_first(draft.used, labels.codes == code, "ambiguous_label", message, name),
                Choice(f"It is {quote(meant)}", draft.read_as(name, {label: meant})),
                Choice("They are different", draft.read_as(name, {label: label})),
            )
