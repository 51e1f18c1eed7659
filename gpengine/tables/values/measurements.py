"""Cells that hold more than a number: a unit, an error, or the limit that a result lies past."""

import re
from collections import Counter
from dataclasses import replace
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpengine.tables.cells import LARGEST, as_text, fold
from gpengine.tables.infer import headers
from gpengine.tables.table import Cells, Form
from gpengine.tables.values.numerals import Numbers, Status, read_number, read_numbers
from gpengine.tables.values.times import read_dates, read_seconds
from gpengine.tables.values.units import conversion, convert
from gpengine.tables.values.written_units import (
    bracketed_unit,
    converts,
    header_unit,
    known_unit,
    suits,
)

LONGEST_CELL = 100
MOST_UNITS = 20  # in a column; text with more endings than this is labels
DURATION = "duration"  # in place of a unit, for a cell whose number is in seconds
LARGEST_PERCENT = 150.0  # past it, 752 ± 5% is no percent, and its error is a share of it

NUMERAL = r"[+\-−–]?(?:\d[\d.,'’]*(?:[ \xa0\u202f]\d{3}(?!\d)[\d.,]*)*|[.,]\d+)(?:[eE][+-]?\d+)?"
_AMOUNT = re.compile(
    rf"(?P<numeral>{NUMERAL})(?: ?[x×*·] ?10(?:\^(?P<power>-?\d\d?)|(?P<raised>⁻?[⁰¹²³⁴-⁹]+)))?"
    r"(?P<unit>\s*(?:[^\W\d]|[%°º/‰×]).*)?"
)
_RAISED = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_SIDE = re.compile(r"(?:(?P<below>[<≤⩽＜])|[>≥⩾＞])=?\s*")
_RATIO = re.compile(r"[1-9]\d*:\d\d:\d\d")  # times start from 0
_NOTED = re.compile(r"(?P<word>[^()]+?) ?\([<>≤≥]? ?(?P<limit>[^()]+)\)")  # as in BLQ (<0.2)
_PLUS_MINUS = re.compile(r"\s*(?:±|\+/?[-−])\s*")
_LIMIT = r"(?:l?lo[dq]|l?ql|m?dl|rl|(?:the )?(?:detection |quantification )?limit(?: of \w+)?)"
_BELOW = re.compile(
    rf"(?:[<≤]=? ?|below |less than ){_LIMIT}|b\.?(?:lq|ql|loq|lod|ld|dl|d\.l)\.?|l?lo[dq]"
)
_ABOVE = re.compile(
    rf"(?:[>≥]=? ?|above |greater than )(?:{_LIMIT}|uloq|max|range)|a(?:lq|ql|loq)|uloq|tntc|tmtc"
    r"|ovrflw|over(?:flow| ?range)?|saturated"
)
_UNDETECTED = re.compile(r"n[./]?d\.?|not detected|undetect(?:ed|able)")
_TO_COME = re.compile(
    r"pending|t\.?b\.?[dac]\.?|to ?do|to be (?:done|determined|run|measured)|planned|queued|running"
    r"|in progress|not (?:yet )?run(?: yet)?|not yet|untried|awaiting(?: results?)?|ausstehend"
    r"|offen|geplant|en attente|à faire|pendiente"
)


class Parts(NamedTuple):
    numeral: str | float
    unit: str | None = None
    side: int = 0
    error: str | None = None
    is_terse: bool = False
    """Whether it could be a name or a ratio: 4g, or 10:10:10."""
    has_percent_error: bool = False
    """Whether only its error has a % sign."""


def read_measurements(cells: Cells, decimal_comma: bool, header: str, form: Form) -> Numbers:
    """A column as numbers in one unit: the form's, or else the header's or the commonest."""
    if form.is_time_axis:
        dates = read_dates(cells, form.date_order, form.usual_order)
        if form.usual_order or np.isin(dates.status, (Status.NUMBER, Status.DAY_OR_MONTH)).any():
            return dates
    plain = read_numbers(cells, decimal_comma)
    if isinstance(cells, np.ndarray) or not np.count_nonzero(plain.status):
        return plain
    rows = np.flatnonzero(plain.status).tolist()
    odd = Counter(_key(cells[k]) for k in rows)
    found = {cell: parts for cell in odd if (parts := _parts(cell, header, form))}
    found = _with_relative_errors(found, header, form)
    found, unit, is_stated = _in_one_family(found, odd, header, form)
    numbers = _read(cells, decimal_comma, found, unit, is_stated) if found else plain
    if form.is_result:
        words = {cell: _status_of_word(cell) for cell in odd.keys() - found.keys()}
        for k in rows:
            numbers.status[k] = words.get(_key(cells[k])) or numbers.status[k]
    return numbers


def side_of_word(cell: object) -> int:
    """−1 for a word like BLQ, 1 for one like TNTC, and otherwise 0."""
    text = fold(cell[:LONGEST_CELL]) if isinstance(cell, str) else ""
    return -1 if _BELOW.fullmatch(text) else int(bool(_ABOVE.fullmatch(text)))


def is_to_come(cell: object) -> bool:
    """Whether a result's cell says that the run is still to be done."""
    return isinstance(cell, str) and bool(_TO_COME.fullmatch(fold(cell[:LONGEST_CELL])))


def numeral_of(cell: Any) -> Any:
    """The cell without any unit, error or sign of a limit."""
    parts = _split(cell) if isinstance(cell, str) else None
    return parts.numeral if parts else cell


def with_unit(cell: Any, unit: str | None) -> Any:
    """The cell with this unit written after it, if it is a number that has none."""
    if unit is None or read_number(cell).status is Status.BLANK:
        return cell
    parts = _split(text := as_text(cell))
    return f"{text} {unit}" if parts and not parts.unit else cell


def _key(cell: Any) -> Any:
    """The cell, if it is of a type that can hold more than a number."""
    return cell if isinstance(cell, str | datetime | time | timedelta | np.timedelta64) else None


def _status_of_word(cell: object) -> Status | None:
    return Status.BLANK if is_to_come(cell) else Status.CENSORED if side_of_word(cell) else None


def _parts(cell: object, header: str, form: Form) -> Parts | None:
    if not isinstance(cell, str):
        seconds = read_seconds(cell)
        return None if seconds is None or np.isnan(seconds) else Parts(seconds, DURATION)
    text = cell.strip()
    if form.is_result and len(text) <= LONGEST_CELL:
        if (noted := _NOTED.fullmatch(text)) and (side := side_of_word(noted["word"])):
            return (parts := _split(noted["limit"])) and parts._replace(side=side)
        side = side_of_word(text) or -bool(_UNDETECTED.fullmatch(fold(text)))
        if side and (limit := form.limits[side > 0]) is not None:
            return Parts(limit, None, side)
    parts = _duration(text, header, form) or _split(text)
    return None if parts is None or (parts.side and not form.is_result) else parts


def _duration(text: str, header: str, form: Form) -> Parts | None:
    (text, side), first = _sided(text), None
    if ":" in text:
        unit = form.unit or (header_unit(header) if headers.names_a_time(header) else None)
        if unit is not None and converts(unit, "min"):
            first = "h" if conversion(unit, "min")[0] > 1 else "min"
    seconds, is_terse = read_seconds(text, first), bool(_RATIO.fullmatch(text))
    return None if seconds is None else Parts(seconds, DURATION, side, is_terse=is_terse)


def _sided(text: str) -> tuple[str, int]:
    """The text without any sign of a limit, and the side that the sign gives."""
    sign = _SIDE.match(text)
    return (text[sign.end() :], -1 if sign["below"] else 1) if sign else (text, 0)


def _split(cell: str) -> Parts | None:
    text, side = _sided(cell.strip())
    if len(text) > LONGEST_CELL or text[:1].isalpha():
        return None
    text = re.sub(r"^\(([^()±]*?) ?±([^()]*)\) ?([eE][+-]?\d+)?", r"\1\3 ±\2\3", text)
    amounts = [_AMOUNT.fullmatch(half) for half in _PLUS_MINUS.split(text, 1)]
    found = [amount for amount in amounts if amount]
    units = {amount["unit"].strip() for amount in found if amount["unit"]}
    if len(found) < len(amounts) or len(units) > 1:
        return None
    powers = [(a["power"] or a["raised"] or "").translate(_RAISED) for a in found]
    if powers[1:] and powers[1] and not powers[0]:
        powers[0] = powers[1]  # as in (1.2 ± 0.3) × 10⁶
    numeral, *error = (a["numeral"] + (p and f"e{p}") for a, p in zip(found, powers, strict=True))
    unit, ending = min(units, default=None), found[0]["unit"] or ""
    parts = Parts(numeral, unit, side, error[0] if error else None, len(ending) == 1)
    if unit == "%":
        return parts._replace(numeral=numeral + unit, unit=None, has_percent_error=not ending)
    return parts


def _in_one_family(
    found: dict[Any, Parts], odd: Counter[Any], header: str, form: Form
) -> tuple[dict[Any, Parts], str | None, bool]:
    """The cells whose units count, the column's unit, and whether something else states that."""
    written = {parts.unit for parts in found.values() if parts.unit}
    bare = {cell: parts for cell, parts in found.items() if not parts.unit}
    if not written or len(written) > MOST_UNITS:
        return bare, None, False
    names = {text: "s" if text == DURATION else known_unit(text, header) for text in written}
    known = {
        c: p._replace(unit=names[p.unit or ""]) for c, p in found.items() if names.get(p.unit or "")
    }
    counts = Counter[str]()
    for cell, parts in known.items():
        counts["h" if found[cell].unit == DURATION else parts.unit or ""] += odd[cell]
    if not counts:
        return bare, None, False
    usual = max(sorted(counts), key=counts.__getitem__)
    akin = {unit for unit in names.values() if unit and converts(unit, usual)}
    family = {cell: parts for cell, parts in known.items() if parts.unit in akin}
    if not (form.is_result or form.is_numeric or form.unit):
        others = [cell for cell in odd if cell not in bare and cell not in family]
        words = [c for c in others if c is None or read_number(c).status is not Status.BLANK]
        # A word that repeats is a level, like placebo. One alone among many amounts is a slip.
        if len(family) <= 2 * len(words) or any(odd[word] > 1 for word in words):
            return bare, None, False
        is_time = found[next(iter(family))].unit == DURATION
        is_suited = headers.names_a_time(header) if is_time else suits(usual, header)
        if all(parts.is_terse for parts in family.values()) and not is_suited:
            return bare, None, False
    headed = header_unit(header)
    stated = form.unit or (headed if headed and converts(usual, headed) else bracketed_unit(header))
    return bare | known, stated or usual, stated is not None


def _with_relative_errors(found: dict[Any, Parts], header: str, form: Form) -> dict[Any, Parts]:
    """Take 752 ± 5% for 752 ± 37.6, unless the column may well hold percents, as in 80 ± 5%."""
    marked = {cell: parts for cell, parts in found.items() if parts.has_percent_error}
    if not marked or headers.names_a_share(header) or form.unit == "%":
        return found
    numerals = [text for p in marked.values() for text in (str(p.numeral)[:-1], p.error)]
    values, errors = read_numbers(numerals).values.reshape(-1, 2).T
    if not (form.unit or headers.names_a_quantity(header) or values.max() > LARGEST_PERCENT):
        return found
    sizes = (np.abs(values) * errors / 100).tolist()
    return found | {
        cell: Parts(str(parts.numeral)[:-1], None, parts.side, f"{size:.12e}")
        for (cell, parts), size in zip(marked.items(), sizes, strict=True)
    }


def _read(
    cells: Cells, decimal_comma: bool, found: dict[Any, Parts], unit: str | None, is_stated: bool
) -> Numbers:
    each, n = [found.get(_key(cell)) or Parts(cell) for cell in cells], len(cells)
    # Errors are read with the results, since either may show which mark is the decimal one.
    both = read_numbers([p.numeral for p in each] + [p.error for p in each], decimal_comma)
    values, errors, status = both.values[:n], both.values[n:], both.status[:n]
    is_faulty = (status == Status.NUMBER) & (both.status[n:] > Status.BLANK)
    status[is_faulty] = both.status[n:][is_faulty]
    status[errors < 0] = Status.WORD
    sides = np.array([parts.side for parts in each], np.float64)
    numbers = Numbers(values, status, both.percent[:n], unit=unit)
    if unit is not None:
        units = np.array([parts.unit or "" for parts in each])
        numbers = replace(numbers, factors=_convert(numbers, units, sides, is_stated))
        errors *= numbers.factors
    values[status != Status.NUMBER] = np.nan
    return replace(
        numbers,
        sides=sides if sides.any() else None,
        errors=None if np.isnan(errors).all() else errors,
    )


def _convert(
    numbers: Numbers, units: NDArray[np.str_], sides: NDArray[np.float64], is_stated: bool
) -> NDArray[np.float64]:
    """Put the values in the column's unit, or mark them if they can't be. Gives their factors."""
    values, status, unit = numbers.values, numbers.status, numbers.unit or ""
    is_number, written = status == Status.NUMBER, set(units.tolist()) - {""}
    factors = np.ones(len(values))
    bare = is_number & (units == "") & (values != 0)
    # Where few cells have a unit, they may have it just because the others are in another.
    is_plain = all(converts(u, unit) and conversion(u, unit) == (1, 0) for u in written)
    if not (is_stated or (is_plain and (bare & (sides == 0)).sum() <= (units != "").sum())):
        status[bare] = Status.NO_UNIT
    if numbers.percent.any() and not converts("%", unit):
        status[is_number & numbers.percent] = Status.OTHER_UNIT
    for given in written:
        where = is_number & (units == given)
        if converts(given, unit):
            values[where] = convert(values[where], given, unit)
            factors[where] = conversion(given, unit)[0]
        else:
            status[where] = Status.OTHER_UNIT
    status[np.abs(values) > LARGEST] = Status.TOO_LARGE
    return factors
