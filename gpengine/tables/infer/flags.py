"""Reads a column of QC verdicts, error messages or remarks as a mark on each bad row."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpengine.tables.cells import fold
from gpengine.tables.infer import headers
from gpengine.tables.values.column import Column
from gpengine.tables.values.numerals import BLANK_MARKERS, Status, read_number

MINORITY = 0.45

_NO = re.compile(r"0|no?|false|nein|non|falsch|faux|falso")
_YES = re.compile(r"1|y(?:es)?|true|x|\+|✓|✔|ja|oui|s[ií]|wahr|vrai|verdadero")
_PASSED = re.compile(
    r"(?:qc )?(?:ok(?:ay)?|pass(?:ed)?)\b.*|no (?:error|warning|flag)s?\.?|i\.?o\.?|bestanden|"
    r"conforme|aprobado|合格|(?:in|within) (?:spec|limits)"
)
_FINE = re.compile(
    r"good|gut|valid|accept(?:ed)?|approved|success(?:ful)?|complete[d]?|done|normal|none|ready|"
    r"include[d]?|keep|p"
)
_FAILED = re.compile(
    r"\b(?:fail(?:ed)?|errors?|warning|flagged|reject(?:ed)?|invalid|bad|outlier|abort(?:ed)?|"
    r"cancell?ed|crashed|not? ?ok|exclude[d]?|oos|out of (?:spec|limits)|fehler|schlecht|"
    r"nicht bestanden|durchgefallen|non conforme|rechazado)\b|^(?:f|ng|ko|✗|✘|n\.?i\.?o\.?)$|不合格"
)
_SPOILED = re.compile(
    r"(?<!not )(?<!no )\b(?:fail(?:ed)?|contaminat|exclude|discard|outlier|invalid|ignore|"
    r"kontamin|do not use|don't use|spill|(?:pipetting|instrument|dispensing) error)"
)


class Flags(NamedTuple):
    marked: NDArray[np.bool_]
    trusted_share: float
    """If it marks more of the rows than this, the column may be a factor of the study."""
    is_verdict: bool = False
    """Whether it only says pass or fail, which can also be about a specification."""


def read_flags(column: Column) -> Flags | None:
    """The rows that an error or QC column marks as bad, or None if it is no such column."""
    sense = headers.quality_sense(column.name)
    if not len(column.cells) or not (sense or (column.numbers.status == Status.WORD).any()):
        return None
    texts = [fold(level) for level in column.labels.levels]
    if "+" in texts:
        texts = ["no" if text in ("-", "−", "–") else text for text in texts]
    said = [text for text in texts if text not in BLANK_MARKERS]
    numbers = [text for text in said if read_number(text).status is Status.NUMBER]
    if sense != "code" and set(numbers) - {"0", "1"}:
        return None  # a measurement, like a standard error
    verdicts = {text: _is_fault(text, sense) for text in said}
    marked = _by_row(column, [verdicts.get(text, False) is not False for text in texts])
    passes = any(verdicts[text] is False and _PASSED.fullmatch(text) for text in said)
    known = [verdict for verdict in verdicts.values() if verdict is not None]
    if sense in (None, "subject"):
        fails = any(re.search(r"\bfail(?:ed)?\b", text) for text in said)
        if len(known) < len(said) and not (passes and sense):
            # Mostly OK, or else a study's arms, like normal and failure.
            is_mostly_ok = passes and marked.mean() < MINORITY and (column.labels.codes >= 0).all()
            return Flags(marked, 0.0) if is_mostly_ok else None
        if passes or fails:
            return Flags(marked, 1.0 if passes and sense else MINORITY, is_verdict=passes)
        # Accepted and rejected may be about a graft, and P and F may be initials.
        is_rare = 0 < marked.mean() < MINORITY and min(map(len, said)) > 1
        return Flags(marked, 0.0) if is_rare or (sense and said) else None
    if sense == "status" and not (True in known or passes or len(known) == len(said)):
        is_an_error = known and "err" in fold(column.name)
        return Flags(marked, MINORITY) if is_an_error else None  # a factor, like alive or dead
    if sense == "check" or (not known and marked.all() and len(said) == 2):
        return _checks(column, texts, marked, known, passes)
    return Flags(marked, 1.0 if passes else MINORITY, is_verdict=passes)


def _is_fault(text: str, sense: str | None) -> bool | None:
    """Whether a cell reports a fault, or None if it doesn't say."""
    if not text.startswith("no ") and _FAILED.search(text):
        return True
    if _PASSED.fullmatch(text) or _FINE.fullmatch(text):
        return False
    if sense not in (None, "subject") and (_YES.fullmatch(text) or _NO.fullmatch(text)):
        return bool(_YES.fullmatch(text)) == (sense in ("fault", "code"))
    return None


def _checks(
    column: Column, texts: list[str], marked: NDArray[np.bool_], known: list[bool], passes: bool
) -> Flags | None:
    """The marks of a column of checks. Where words don't show the bad rows, the rarer may be."""
    codes = column.labels.codes
    only_ticks = bool(texts) and all(map(_YES.fullmatch, texts)) and (codes < 0).any()
    if only_ticks or (not known and marked.all()):
        counts = np.bincount(codes + 2)
        rest = codes + 2 != counts.argmax()
        is_mark = only_ticks or 0 < rest.mean() < 1 / 3
        return Flags(rest, 0.0) if is_mark else None  # levels of a QC sample, like low and high
    # Yes and no may say whether a row is a QC sample.
    in_words = passes or any(map(_FAILED.search, texts))
    return Flags(marked, 1.0 if in_words else MINORITY, is_verdict=True)


def read_remarks(column: Column) -> Flags | None:
    """The rows whose remark says that the run went wrong."""
    if not headers.names_remarks(column.name):
        return None
    spoiled = [bool(_SPOILED.search(fold(level))) for level in column.labels.levels]
    return Flags(_by_row(column, spoiled), 0.0)


def _by_row(column: Column, by_level: list[bool]) -> NDArray[np.bool_]:
    # Two spare places at the end take the negative codes of blank and invalid cells.
    return np.array([*by_level, False, False])[column.labels.codes]
