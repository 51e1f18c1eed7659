"""Cells that stand for something else: `ND`, −999, 3,199, and a label given once for its block."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gpengine.errors import Choice
from gpengine.tables import headers
from gpengine.tables.ambiguities.draft import Draft, at_first, leave_out
from gpengine.tables.ambiguities.evidence import Array, evenly_spaced
from gpengine.tables.ambiguities.findings import Finding, asked
from gpengine.tables.cells import fold, quote
from gpengine.tables.flags import read_flags
from gpengine.tables.labels import BLANK, read_label
from gpengine.tables.meanings import meanings_of
from gpengine.tables.numerals import Reading, Status, read_number
from gpengine.tables.table import Cells, Table, match_columns

NOTHING = frozenset(
    {"nd", "n.d.", "n.d", "n/d", "-", "--", "---", "–", "—", "−", "nil", "none", "nr", "n.r."}
    | {"not detected", "undetected", "undetectable", "no product", "no reaction", "no growth"}
)
"""What labs write both for a result of zero and for no result."""
CODES = np.array(
    [-1.0, -9.0]
    + [sign * (10**n - 1) for sign in (1, -1) for n in range(2, 10)]
    + [-88, -888, -8888, -77, -777, -7777, -998, -9998, -32768, -999.25, 9.9e37, 1e30, -1e30]
    + [sign * value for sign in (1, -1) for value in (999.9, 9999.9, 999.99, 9999.99)]
    + [-99.9, -99.99]
)
"""What instruments and statistics packages write for a missing number."""
ROWS_SHOWING_MARKS = 200
MARK_NAMES = {",": "comma", ".": "point"}


def labels_given_once(draft: Draft) -> Iterator[Finding]:
    """A value on the first row of each block, with blanks under it."""
    table, options = draft.table, draft.options
    for name, role in draft.roles.items():
        column = draft.column(table, name)
        if (role and options.missing != "error") or not column.numbers.status.any():
            continue
        if name in match_columns(options.fill_down, table.columns).values():
            continue
        if headers.names_remarks(name) or headers.names_a_statistic(name, draft.target or ""):
            continue
        codes = column.labels.codes
        blank = codes == BLANK
        starts = np.flatnonzero(~blank)
        if blank[0] or len(starts) < 2 or blank.mean() < 0.4 or read_flags(column):
            continue
        if np.append(blank, False)[starts + 1].mean() < 0.6:
            continue
        listed = blank[draft.listed.rows - 1]
        if not listed.any():
            continue
        message = (
            f"{quote(name)} is given in {len(starts):,} rows, with blanks under each. "
            "Does a blank repeat the value above it?"
        )
        nothing = 0 if role == "numeric" else "none"
        others = [Choice(f"A blank is {nothing}", draft.read_as(name, {"": nothing}))]
        if draft.is_open(name):
            others.append(leave_out(name))
        yield asked(
            at_first(draft.listed, listed, "ambiguous_cell", message, name),
            Choice("A blank repeats the value above", {"fill_down": [name]}),
            *others,
        )


def thousands_marks(draft: Draft) -> Iterator[Finding]:
    """A column whose only marks are followed by three digits, so that none settles the rest."""
    table = draft.used.table
    for name in _numeric_columns(draft):
        cells = table.columns[name]
        if isinstance(cells, np.ndarray) or not (readings := _unsettled(cells)):
            continue
        unsure = {text: r for text, r in readings.items() if r.if_thousands is not None}
        marks = {reading.mark for reading in unsure.values()}
        if len(marks) != 1:
            continue
        [mark] = marks
        bare = [abs(r.value) for r in readings.values() if not r.mark and r.value]
        bare += [abs(cell) for cell in cells if type(cell) is int and cell]
        small = float(np.median([abs(reading.value) for reading in unsure.values()]))
        # 3,199 beside 345 is a count, and 3,199 beside 2 a reading.
        large = (
            bool(bare)
            and len(bare) + len(unsure) > 3
            and max(bare) >= 100
            and float(np.median(bare)) > 10 * small
        )
        usual = (mark == ",") == table.decimal_comma
        if usual and not large and (mark == "." or _shows_decimal_commas(table)):
            continue
        where = np.array([isinstance(cell, str) and cell in unsure for cell in cells])
        example = unsure[text := cells[int(where.argmax())]]
        message = (
            f"{quote(text)} in {quote(name)} is {example.if_thousands:.0f} if the "
            f"{MARK_NAMES[mark]} separates thousands, and {example.value:.3f} if it is a decimal "
            "mark. Which is it?"
        )
        thousands = Choice(f"It is {example.if_thousands:.0f}", {"thousands_mark": {name: mark}})
        decimal = Choice(f"It is {example.value:.3f}", {"decimal_mark": {name: mark}})
        likelier_thousands = large or not usual
        yield asked(
            at_first(draft.used, where, "ambiguous_number", message, name),
            *((thousands, decimal) if likelier_thousands else (decimal, thousands)),
        )


def _unsettled(cells: Cells) -> dict[str, Reading]:
    """The numbers among a column's texts, unless one of them shows which mark is which."""
    readings = {}
    for cell in cells:
        if isinstance(cell, str) and cell not in readings:
            readings[cell] = reading = read_number(cell)
            if reading.mark and reading.if_thousands is None:
                return {}
    return {text: each for text, each in readings.items() if each.status is Status.NUMBER}


def _shows_decimal_commas(table: Table) -> bool:
    readings = (
        read_number(cell) for cells in table.columns.values() for cell in cells[:ROWS_SHOWING_MARKS]
    )
    return any(each.mark == "," and each.if_thousands is None for each in readings)


def nothing_detected(draft: Draft) -> Iterator[Finding]:
    """`ND` or a dash in the target."""
    if (name := draft.target) is None:
        return
    column = draft.column(draft.listed.table, name)
    status = column.numbers.status
    if (status == Status.NUMBER).all() or not (status == Status.NUMBER).any():
        return
    for code, label in enumerate(column.labels.levels):
        if fold(label) in NOTHING:
            where = column.labels.codes == code
            message = (
                f"{_results_are(int(where.sum()))} {quote(label)}. "
                "Was nothing detected, or was nothing measured?"
            )
            yield asked(
                at_first(draft.listed, where, "ambiguous_cell", message, name),
                Choice("Nothing was detected", draft.read_as(name, {label: 0})),
                Choice("Not measured", draft.read_as(name, {label: None})),
            )


def missing_codes(draft: Draft) -> Iterator[Finding]:
    """A number like −999, far from the rest of its column."""
    for name in _numeric_columns(draft):
        cells = draft.used.table.columns[name]
        values = (
            draft.results.values if name == draft.target else draft.columns[name].numbers.values
        )
        coded = np.isin(values, CODES)
        if not coded.any():
            continue
        answered = {
            read_number(meaning).value for meaning in meanings_of(name, draft.options).values()
        }
        for code in np.unique(values[coded]).tolist():
            where = values == code
            rest = values[~np.isnan(values) & ~where & ~(coded & (np.abs(values) > abs(code)))]
            if code in answered or not _stands_apart(code, int(where.sum()), np.unique(rest)):
                continue
            labels = {
                read_label(cells[i], draft.table.decimal_comma) or ""
                for i in np.flatnonzero(where).tolist()
            }
            blank: dict[str, Any] = draft.read_as(name, dict.fromkeys(sorted(labels)))
            if name != draft.target and draft.options.missing == "error":
                blank["missing"] = "drop"
            message = (
                f"{quote(name)} is {code:g} in {int(where.sum()):,} of the rows, and otherwise "
                f"{rest.min():g} to {rest.max():g}. Is {code:g} a code for no value?"
            )
            yield asked(
                at_first(draft.used, where, "ambiguous_cell", message, name),
                Choice("It stands for no value", blank),
                Choice(f"It is {code:g}", draft.read_as(name, dict.fromkeys(sorted(labels), code))),
            )


def _stands_apart(code: float, count: int, rest: Array) -> bool:
    if len(rest) < 2 or evenly_spaced(np.append(rest, code)):
        return False
    low, high = float(rest[0]), float(rest[-1])
    if code > 0:
        return code > 3 * high and code - high > 3 * (high - low)
    if (
        code > -10
    ):  # A blank-subtracted reading can be −1, but not amid decimals or again and again.
        return low > 0 and len(rest) >= 5 and (count > 1 or bool((rest % 1).any()))
    return low >= 0 or low - code > high - low


def _numeric_columns(draft: Draft) -> list[str]:
    names = [name for name, role in draft.roles.items() if role == "numeric"]
    return names if draft.target is None else [draft.target, *names]


def _results_are(count: int) -> str:
    return "One result is" if count == 1 else f"{count:,} results are"
