"""Cells as numbers, however they are written, and the reason when one isn't."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from enum import IntEnum
from numbers import Real
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpengine.tables.cells import FULL_WIDTH, LARGEST, is_null, unguarded
from gpengine.tables.table import Cells

BLANK_MARKERS = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nd", "n.d.", "null", "-", "--", "–", "—"]
)
LONGEST_NUMBER = 400

_EXPONENT = r"(?:e[+-]?\d+)?"
_POINT = re.compile(rf"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+){_EXPONENT}|inf|infinity)")
_COMMA = re.compile(rf"[+-]?\d*,\d+{_EXPONENT}")
_COMMA_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?")
_POINT_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?")
_SPACED_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(?:[ '’]\d{3})+(?:[.,]\d+)?")
_BOUND = re.compile(r"[<>≤≥]=? ?[+-]?[.,]?\d")
_TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", "\xa0": " ", "\u202f": " ", "\u2009": " "})


class Status(IntEnum):
    NUMBER = 0
    BLANK = 1
    WORD = 2
    AMBIGUOUS = 3
    CENSORED = 4
    TOO_LARGE = 5
    OTHER_UNIT = 6
    NO_UNIT = 7
    NOT_A_DATE = 8
    DAY_OR_MONTH = 9


class Reading(NamedTuple):
    """A cell's value. `1,234` and `1.234` mean two things, so they also have `if_thousands`."""

    status: Status
    value: float = math.nan
    percent: bool = False
    mark: str = ""
    """The decimal mark that `value` assumes."""
    grouped: bool = False
    if_thousands: float | None = None


_BLANK, _WORD = Reading(Status.BLANK), Reading(Status.WORD)


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers. `values` is NaN wherever `status` isn't NUMBER."""

    values: NDArray[np.float64]
    status: NDArray[np.int8]
    percent: NDArray[np.bool_]
    unit: str | None = None
    """What the values are in, if some cell has a unit of its own."""
    dates: Literal["ymd", "dmy", "mdy"] | None = None
    """If the values are days since 1970, the order in which the cells write a date."""
    sides: NDArray[np.float64] | None = None
    """If some results are limits: −1 where one lies below its value, 1 above, and otherwise 0."""
    errors: NDArray[np.float64] | None = None
    """If some cells state an error: each one's, or NaN."""
    factors: NDArray[np.float64] | float = 1.0
    """The size of the unit that each cell was written in, in `unit`."""


def read_number(cell: object) -> Reading:
    if isinstance(cell, str):
        return _read_text(cell)
    if is_null(cell):
        return _BLANK
    if isinstance(cell, bool | np.timedelta64) or not isinstance(cell, Real | Decimal):
        return _WORD
    try:
        return Reading(Status.NUMBER, float(cell))
    except (OverflowError, ValueError):
        return Reading(Status.TOO_LARGE)


def _read_text(cell: str) -> Reading:
    text = unguarded(cell).strip().lower()
    if text in BLANK_MARKERS:
        return _BLANK
    if len(text) > LONGEST_NUMBER or (text[0].isalpha() and not text.startswith("inf")):
        return _WORD
    percent = text.endswith("%")
    text = text.removesuffix("%").rstrip()
    if not text.isascii():
        text = text.translate(_TYPOGRAPHY).translate(FULL_WIDTH)
    if _SPACED_THOUSANDS.fullmatch(text):
        text = re.sub("[ '’]", "", text)
    for mark, plain, rival in ((".", _POINT, _POINT_THOUSANDS), (",", _COMMA, _COMMA_THOUSANDS)):
        if plain.fullmatch(text):
            whole = float(text.replace(mark, "")) if rival.fullmatch(text) else None
            value = float(text.replace(",", "."))
            return Reading(Status.NUMBER, value, percent, mark * (mark in text), False, whole)
    for mark, separator, grouped in ((".", ",", _COMMA_THOUSANDS), (",", ".", _POINT_THOUSANDS)):
        if grouped.fullmatch(text):
            value = float(text.replace(separator, "").replace(",", "."))
            return Reading(Status.NUMBER, value, percent, mark, True)
    return Reading(Status.CENSORED if _BOUND.match(text) else Status.WORD)


def read_numbers(cells: Cells, decimal_comma: bool = False) -> Numbers:
    values = _plain_values(cells, decimal_comma)
    if values is None:
        values, status, percent = _written_values(cells, decimal_comma)
    else:
        status, percent = np.zeros(len(values), np.int8), np.zeros(len(values), np.bool_)
    if np.count_nonzero(np.abs(values) <= LARGEST) < len(values):
        status[np.isnan(values) & (status == Status.NUMBER)] = Status.BLANK
        status[np.abs(values) > LARGEST] = Status.TOO_LARGE
        values[status != Status.NUMBER] = np.nan
    values += 0.0  # -0.0 becomes 0.0, so that equal rows have equal bytes
    return Numbers(values, status, percent)


def _plain_values(cells: Cells, decimal_comma: bool) -> NDArray[np.float64] | None:
    """The whole column at once, if no cell needs a closer look."""
    if isinstance(cells, np.ndarray):
        return cells.astype(np.float64)
    types = set(map(type, cells))
    with suppress(ValueError, OverflowError):
        if types <= {float, int, type(None)}:
            return np.array(cells, dtype=np.float64)
        # Python would read the label 1_2 as twelve.
        if types == {str} and not decimal_comma and "_" not in "".join(cells):
            return np.fromiter(map(float, cells), np.float64, len(cells))
    return None


def _written_values(
    cells: Cells, decimal_comma: bool
) -> tuple[NDArray[np.float64], NDArray[np.int8], NDArray[np.bool_]]:
    texts = {text: _read_text(text) for text in {cell for cell in cells if isinstance(cell, str)}}
    sure = [reading for reading in texts.values() if reading.if_thousands is None]
    marks = {reading.mark for reading in sure} - {""}
    grouped = any(reading.grouped for reading in sure)
    # The column's other cells settle 1,234 and 1.234, and failing them the file's habit does.
    marks = marks or {"," if decimal_comma else "."}
    for text, reading in texts.items():
        if reading.if_thousands is not None and reading.mark not in marks:
            thousands = reading._replace(value=reading.if_thousands)
            texts[text] = thousands if grouped else Reading(Status.AMBIGUOUS)
    readings = [texts[cell] if isinstance(cell, str) else read_number(cell) for cell in cells]
    return (
        np.array([reading.value for reading in readings], np.float64),
        np.array([reading.status for reading in readings], np.int8),
        np.array([reading.percent for reading in readings], np.bool_),
    )


def writes_decimal_commas(cells: Iterable[object], delimiter: str | None) -> bool:
    """Whether a file's first rows show decimal commas. A workbook has no `delimiter`."""
    shown, unsure = Counter[str](), set[str]()
    for text, count in Counter(cell for cell in cells if isinstance(cell, str)).items():
        reading = _read_text(text)
        if reading.if_thousands is None:
            shown[reading.mark] += count
        else:
            unsure.add(reading.mark)
    if delimiter in (",", None):
        # Here 1,2 is as often a list, so it only counts against reading 1.234 as a decimal.
        return "." in unsure and shown[","] > 0 and shown["."] == 0
    return delimiter == ";" if shown[","] == shown["."] else shown[","] > shown["."]
