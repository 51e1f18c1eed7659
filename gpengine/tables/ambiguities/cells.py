"""Cells that stand for something else: `ND`, −999 and 3,199."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import Choice
from gpengine.tables.ambiguities.draft import Draft, at_first
from gpengine.tables.ambiguities.evidence import Array, Variable, evenly_spaced
from gpengine.tables.ambiguities.findings import Finding, asked
from gpengine.tables.cells import as_text, fold, quote
from gpengine.tables.table import Cells, Table
from gpengine.tables.values.labels import read_label
from gpengine.tables.values.meanings import meanings_of
from gpengine.tables.values.measurements import numeral_of, side_of_word
from gpengine.tables.values.numerals import Numbers, Reading, Status, read_number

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


def thousands_marks(draft: Draft) -> Iterator[Finding]:
    """Find the columns in which every mark could be a thousands mark or a decimal one."""
    table = draft.used.table
    for name in _numeric_columns(draft):
        cells = table.columns[name]
        if isinstance(cells, np.ndarray) or draft.column(table, name).numbers.dates:
            continue
        if _is_adorned(draft.column(table, name).numbers):
            cells = [numeral_of(cell) for cell in cells]
        if not (readings := _unsettled(cells)):
            continue
        unsure = {text: r for text, r in readings.items() if r.if_thousands is not None}
        marks = {reading.mark for reading in unsure.values()}
        if len(marks) != 1:
            continue
        [mark] = marks
        large = _suggests_thousands(cells, draft.earlier(name))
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


def _is_adorned(numbers: Numbers) -> bool:
    return not (numbers.unit is None and numbers.sides is None and numbers.errors is None)


def _suggests_thousands(cells: Cells, earlier: Array) -> bool:
    """Whether thousands make the column jump less, as with 3,199 by 345, but not 3,125 by 25."""
    readings = [read_number(cell) for cell in cells[:ROWS_SHOWING_MARKS]]
    sizes = [(r.value, r.if_thousands or r.value) for r in readings if r.status is Status.NUMBER]
    if earlier.any():
        sizes.insert(0, (typical := float(np.median(earlier[earlier != 0])), typical))
    both = np.abs([pair for pair in sizes if pair[0]]).reshape(-1, 2)
    bare = both[both[:, 0] == both[:, 1], 0]
    if not (bare >= 100).any() or len(both) + len(earlier) <= 3:
        return False
    as_decimals, as_thousands = np.abs(np.diff(np.log(both), axis=0)).sum(axis=0)
    return bool(as_thousands < as_decimals)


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
    """Ask whether `ND` or a dash among the results means zero, or no measurement."""
    for label, name, where, count in _result_words(draft, lambda label: fold(label) in NOTHING):
        message = (
            f"{_results_are(count)} {quote(label)}. Was nothing detected, or was nothing measured?"
        )
        readings = [
            Choice("Nothing was detected", _results_as(draft, label, 0)),
            Choice("Not measured", _results_as(draft, label, None)),
        ]
        if (limit := _limit_shown(draft, -1)) is not None:
            readings[0] = Choice(f"It is {limit}", _results_as(draft, label, limit))
        yield asked(at_first(draft.listed, where, "ambiguous_cell", message, name), *readings)


def unstated_limits(draft: Draft) -> Iterator[Finding]:
    """Ask what limit a word like BLQ or TNTC stands for."""
    for label, name, where, count in _result_words(draft, side_of_word):
        side, measured = side_of_word(label), Variable(draft.measurements.numbers.values).known
        if (draft.options.detection_limits or (None, None))[side > 0] is not None:
            continue  # the limit is given, and lacks only its unit
        measured = np.append(measured, draft.earlier(name))
        nearest = f"<{measured.min():.15g}" if side < 0 else f">{measured.max():.15g}"
        limit = _limit_shown(draft, side)
        why = "as in other rows" if limit else "past every other result"
        if limit is None and (unit := draft.measurements.numbers.unit):
            nearest += f" {unit}"
        message = (
            f"{_results_are(count)} {quote(label)}, but the table doesn't say what that limit is. "
            f"Give it in `detection_limits`, as {'[0.2, null]' if side < 0 else '[null, 300]'}."
        )
        yield asked(
            at_first(draft.listed, where, "censored_number", message, name),
            Choice(f"It is {limit or nearest}, {why}", _results_as(draft, label, limit or nearest)),
        )


def _result_words(
    draft: Draft, is_wanted: Callable[[str], object]
) -> Iterator[tuple[str, str, NDArray[np.bool_], int]]:
    """Words among numeric results: each with its first column, its rows there, and its count."""
    columns = [draft.column(draft.listed.table, name) for name in draft.result_columns]
    are_numbers = [column.numbers.status == Status.NUMBER for column in columns]
    earlier = draft.earlier(draft.target or "")
    if all(map(np.all, are_numbers)) or not (np.any(are_numbers) or len(np.unique(earlier)) > 2):
        return
    found: dict[str, list[tuple[str, str, NDArray[np.bool_]]]] = {}
    for column, is_number in zip(columns, are_numbers, strict=True):
        codes = column.labels.codes
        for code in np.unique(codes[~is_number & (codes >= 0)]).tolist():
            if is_wanted(label := column.labels.levels[code]):
                found.setdefault(fold(label), []).append((label, column.name, codes == code))
    for each in found.values():
        yield *each[0], sum(int(where.sum()) for *_, where in each)


def _results_as(draft: Draft, label: str, meaning: object) -> dict[str, Any]:
    fields = [draft.read_as(name, {label: meaning})["read_as"] for name in draft.result_columns]
    return {"read_as": {name: meanings for own in fields for name, meanings in own.items()}}


def _limit_shown(draft: Draft, side: int) -> str | None:
    """A cell like `<0.2`, if all the table's limits on this side are the same."""
    each = draft.measurements
    if each.numbers.sides is None:
        return None
    rows = np.flatnonzero(each.numbers.sides == side)
    if len(np.unique(each.numbers.values[rows])) != 1:
        return None
    return as_text(each.table.columns[each.columns.target][rows[0]]).strip()


def missing_codes(draft: Draft) -> Iterator[Finding]:
    """Ask whether a number like −999, far from the rest of its column, means no value."""
    for name in _numeric_columns(draft):
        cells = draft.used.table.columns[name]
        numbers = draft.column(draft.used.table, name).numbers
        values = numbers.values
        coded = np.isin(values, CODES) & (numbers.sides is None or numbers.sides == 0)
        if not coded.any() or numbers.dates:
            continue
        answered = {
            read_number(meaning).value for meaning in meanings_of(name, draft.options).values()
        }
        for code in np.unique(values[coded]).tolist():
            where = values == code
            rest = values[~np.isnan(values) & ~where & ~(coded & (np.abs(values) > abs(code)))]
            rest = np.append(rest, draft.earlier(name))
            if code in (*answered, *rest) or not _stands_apart(code, int(where.sum()), rest):
                continue
            labels = {
                read_label(cells[i], draft.table.decimal_comma) or ""
                for i in np.flatnonzero(where).tolist()
            }
            blank: dict[str, Any] = draft.read_as(name, dict.fromkeys(sorted(labels)))
            if name not in draft.result_columns and draft.options.missing == "error":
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


def _stands_apart(code: float, count: int, others: Array) -> bool:
    rest = np.unique(others)
    # With one other value, it may be a design's second level.
    if len(rest) < (1 if 3 * count < len(others) else 2) or evenly_spaced(np.append(rest, code)):
        return False
    low, high = float(rest[0]), float(rest[-1])
    if code > 0:
        return code > 3 * high and code - high > 3 * (high - low)
    if code == -1:  # A reading less its blank can be −1, but not amid decimals or again and again.
        return low > 0 and len(rest) >= 5 and (count > 1 or bool((rest % 1).any()))
    return low >= 0 or (code < -9 and low - code > high - low)


def _numeric_columns(draft: Draft) -> list[str]:
    trials = draft.survey.target and draft.survey.target.trials
    results = [
        name for name in (*draft.result_columns, trials) if name and name in draft.table.columns
    ]
    return [*results, *(name for name, role in draft.roles.items() if role == "numeric")]


def _results_are(count: int) -> str:
    return "One result is" if count == 1 else f"{count:,} results are"
