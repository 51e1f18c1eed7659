"""Reads a column of QC verdicts, error messages or remarks as a mark on each bad row."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpengine.tables import headers
from gpengine.tables.cells import fold
from gpengine.tables.column import Column
from gpengine.tables.numerals import BLANK_MARKERS, Status, read_number

MINORITY = 0.45

_NO = re.compile(r"0|no?|false")
_YES = re.compile(r"1|y(?:es)?|true|x|✓|✔")
_PASSED = r"ok(?:ay)?|pass(?:ed)?|no (?:error|warning|flag)s?|i\.?o\.?|bestanden|conforme"
_PLAINLY_FINE = re.compile(_PASSED)
_FINE = re.compile(
    _PASSED + r"|good|valid|accept(?:ed)?|approved|success(?:ful)?|complete[d]?|done|normal|none|"
    r"include[d]?|keep|p"
)
_PLAINLY_FAULT = re.compile(
    r"fail(?:ed)?\b.*|f|errors?|reject(?:ed)?|invalid|bad|outlier|abort(?:ed)?|not? ?ok|"
    r"exclude[d]?|n\.?i\.?o\.?|nicht bestanden|non conforme"
)
_FAULT = re.compile(r"fail|error|warn|flag|reject|invalid|\bbad\b|outlier|abort|\bnot? ?ok\b")
_SPOILED = re.compile(
    r"(?<!not )(?<!no )\b(?:fail(?:ed)?|contaminat|exclude|discard|outlier|invalid|ignore|"
    r"do not use|don't use|spill|(?:pipetting|instrument|dispensing) error)"
)


class Flags(NamedTuple):
    marked: NDArray[np.bool_]
    trusted_share: float
    """If it marks more of the rows than this, the column may be a factor of the study."""
    is_verdict: bool = False
    """Whether it only says pass or fail, which can also be about a specification."""


def read_flags(column: Column) -> Flags | None:
    """None if it isn't an error or QC column."""
    sense = headers.quality_sense(column.name)
    named = sense is not None
    if not named and not (column.numbers.status == Status.WORD).any():
        return None
    texts = [fold(level) for level in column.labels.levels]
    said = [text for text in texts if text not in BLANK_MARKERS]
    passes = any(map(_PLAINLY_FINE.fullmatch, said))
    verdicts = all(_FINE.fullmatch(text) or _PLAINLY_FAULT.fullmatch(text) for text in said)
    if sense is None:
        if not (passes and verdicts):
            return None
        sense = "status"
    numbers = [text for text in said if read_number(text).status is Status.NUMBER]
    if sense != "code" and set(numbers) - {"0", "1"}:
        return None  # a measurement, like a standard error
    fine = [bool(_FINE.fullmatch(text)) for text in said]
    judges = passes or all(fine) or any(map(_FAULT.search, said))
    if sense == "status" and not (judges or (any(fine) and "err" in fold(column.name))):
        return None  # a factor, like alive or dead
    if sense == "subject" and not (passes or verdicts):
        return None  # a study's arms, like normal and failure

    def is_fault(text: str) -> bool:
        if text in BLANK_MARKERS or _FINE.fullmatch(text):
            return False
        return not (_NO if sense in ("fault", "code") else _YES).fullmatch(text)

    marked = _by_row(column, list(map(is_fault, texts)))
    if sense == "check" and marked.all() and not any(map(_FAULT.search, said)):
        return None  # levels of a QC sample, like low and high
    if sense == "check" or (passes and named):
        return Flags(marked, 1.0, is_verdict=True)
    return Flags(marked, MINORITY if passes or sense != "subject" else 0.0, is_verdict=passes)


def read_remarks(column: Column) -> Flags | None:
    """The rows whose remark says that the run went wrong."""
    if not headers.names_remarks(column.name):
        return None
    spoiled = [bool(_SPOILED.search(fold(level))) for level in column.labels.levels]
    return Flags(_by_row(column, spoiled), 0.0)


def _by_row(column: Column, by_level: list[bool]) -> NDArray[np.bool_]:
    # Two spare places at the end take the negative codes of blank and invalid cells.
    return np.array([*by_level, False, False])[column.labels.codes]
