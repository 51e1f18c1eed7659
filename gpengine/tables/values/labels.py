"""Cells as labels: one spelling for each lab, drug or plate, however it was typed."""

import datetime
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from gpengine.tables.cells import as_text, fold, is_null, unguarded
from gpengine.tables.table import Cells

BLANK = -1
INVALID = -2

_WHOLE = re.compile(r"(-?(?:0|[1-9]\d*))\.0+")
_DECIMAL = re.compile(r"-?(?:0|[1-9]\d{0,20})\.\d{1,20}")
_COMMA_DECIMAL = re.compile(r"-?\d+,\d+")


def read_label(cell: object, decimal_comma: bool = False) -> str | None:
    """The label in a cell: "" if it is blank, and None if it can't be a label."""
    if isinstance(cell, str):
        text = unicodedata.normalize("NFC", unguarded(as_text(cell))).strip()
    elif is_null(cell):
        return ""
    elif isinstance(cell, bool | np.bool_):
        return "true" if cell else "false"
    elif isinstance(cell, float | np.floating) and math.isinf(cell):
        return None
    elif isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    elif isinstance(cell, Real | Decimal | datetime.date | datetime.time | np.datetime64):
        text = as_text(cell)
    else:
        return None
    if decimal_comma and _COMMA_DECIMAL.fullmatch(text):
        text = text.replace(",", ".")
    if whole := _WHOLE.fullmatch(text):
        return whole[1]
    return "" if text in ("NaN", "nan") else text


@dataclass(frozen=True)
class Labels:
    """A column read as labels. A code is an index into `levels`, BLANK or INVALID."""

    levels: tuple[str, ...]
    codes: NDArray[np.intp]
    respelled: dict[str, str]
    """Each rarer spelling, and the level that it was read as."""


def read_labels(cells: Cells, decimal_comma: bool = False, case_sensitive: bool = False) -> Labels:
    if isinstance(cells, np.ndarray):
        distinct, positions = np.unique(cells, return_inverse=True)
        labels = [read_label(cell) for cell in distinct]
    elif (types := set(map(type, cells))) <= {str, int, type(None)} or types == {float}:
        order = {cell: position for position, cell in enumerate(dict.fromkeys(cells))}
        positions = np.fromiter(map(order.__getitem__, cells), np.intp, len(cells))
        labels = [read_label(cell, decimal_comma) for cell in order]
    else:
        positions = np.arange(len(cells))
        labels = [read_label(cell, decimal_comma) for cell in cells]

    counts: Counter[str] = Counter()
    for label, count in zip(labels, np.bincount(positions).tolist(), strict=True):
        if label:
            counts[label] += count
    # The commonest spelling names the level. Ties go by the alphabet, never by row order.
    names: dict[str, str] = {}
    by_count = sorted(sorted(counts), key=counts.__getitem__, reverse=True)
    level_of = {label: names.setdefault(fold(label, case_sensitive), label) for label in by_count}
    levels = tuple(sorted(names.values()))
    code_of = {level: code for code, level in enumerate(levels)}
    codes = [
        code_of[level_of[label]] if label else INVALID if label is None else BLANK
        for label in labels
    ]
    respelled = {label: level for label, level in level_of.items() if label != level}
    return Labels(levels, np.array(codes, np.intp)[positions], respelled)


class LevelIndex:
    """Finds a label among a model's levels. Case counts if it tells two of them apart."""

    def __init__(self, levels: Sequence[str], case_sensitive: bool = False) -> None:
        self.exact = {level: code for code, level in enumerate(levels)}
        self.case_sensitive = case_sensitive or len(set(map(fold, levels))) < len(levels)
        self._folded = {
            fold(level, self.case_sensitive): code for level, code in self.exact.items()
        }
        # A file's 0.50 comes back from JSON as 0.5.
        for code, level in enumerate(levels):
            if _DECIMAL.fullmatch(level):
                self._folded.setdefault(str(float(level)), code)

    def find(self, label: str) -> int | None:
        return self._folded.get(fold(label, self.case_sensitive))


def read_id(cell: object) -> str:
    """Text as typed, and a number as a file would spell it, so that 7, 7.0 and "7" agree."""
    return unguarded(as_text(cell)).strip() if isinstance(cell, str) else read_label(cell) or ""
