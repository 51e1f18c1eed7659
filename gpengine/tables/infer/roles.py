"""Infers whether a column is numeric, a group, a factor, or of no use to a model."""

import datetime
import re
from typing import NamedTuple

import numpy as np

from gpengine.tables.cells import as_text
from gpengine.tables.infer import headers
from gpengine.tables.infer.flags import read_flags
from gpengine.tables.schema import Role
from gpengine.tables.values.column import Column
from gpengine.tables.values.numerals import Status

SAMPLED_CELLS = 200
FLAGS, FORECAST = "it holds error or QC flags", "it belongs to an earlier forecast"
DATES = "it holds dates or times"
LATEST_START = 0.25  # of the longest time, for a column of durations; times of day start later
REPEATED_IDS = "Its ids repeat, so each stands for something that was measured several times."

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE = re.compile(
    r"(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d{4}|\d\d)"
    rf"|\d\d?[-/ ]?{_MONTH}[-/ ,]*\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})(?:[ t,]+\d\d?:\d\d.*)?"
    r"|\d\d?:\d\d:\d\d.*|\d\d?:\d\d ?[ap]m",
    re.IGNORECASE,
)
_TIME_TYPES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)


class Verdict(NamedTuple):
    role: Role | None
    """None leaves the column out."""
    reason: str


def infer_role(column: Column, wanted: bool, most_levels: int) -> Verdict:
    """A column's role, and the reason. One that is `wanted` in `features` is never left out."""
    name, status = column.name, column.numbers.status
    blank = status == Status.BLANK
    lab_like = headers.names_a_lab(name)
    if not wanted:
        if blank.all() and not (lab_like and column.labels.levels):
            return Verdict(None, "it is empty")
        if headers.names_a_forecast(name, column.beside):
            return Verdict(None, FORECAST)
        if read_flags(column) is not None:
            return Verdict(None, FLAGS)

    numeric = holds_numbers(column) and (wanted or not _holds_times_of_day(column))
    whole = numeric and not (column.numbers.values % 1 > 0).any()
    if not wanted and headers.names_a_position(name) and (whole or not numeric):
        return Verdict(None, "it numbers wells or replicates")
    if lab_like and (whole or not numeric):
        return Verdict("group", "It holds labels or whole numbers under a lab-like header.")
    if not wanted and (headers.names_an_id(name) or (whole and headers.names_a_counter(name))):
        if not (repeats(column) and len(column.labels.levels) <= most_levels):
            return Verdict(None, "it seems to identify the rows or samples")
        if headers.names_a_treatment(name):
            return Verdict("categorical", "Its ids repeat, and name what was tried.")
        if whole or not numeric:
            return Verdict("group", REPEATED_IDS)
    if numeric:
        return Verdict("numeric", "It holds numbers.")
    if wanted:
        return Verdict("categorical", "It holds labels, and is named in `features`.")

    filled = _sample(column)
    if _are_dates(filled):
        return Verdict(None, DATES)
    wordy = sum(len(as_text(cell).split()) for cell in filled) >= 3 * len(filled)
    if headers.names_remarks(name) or (wordy and (column.labels.codes < 0).mean() > 0.5):
        return Verdict(None, "it holds free text")
    n_levels, n_labels = len(column.labels.levels), int((column.labels.codes >= 0).sum())
    if n_levels == n_labels or n_levels > max(20, 0.8 * n_labels):
        return Verdict(None, "its text seldom or never repeats, like ids or free text")
    return Verdict("categorical", "It holds labels that repeat.")


def repeats(column: Column) -> bool:
    """Whether a column has several labels, and most rows share theirs with another."""
    labels = column.labels
    return 1 < len(labels.levels) <= 2 / 3 * (labels.codes >= 0).sum()


def likeliest_role(column: Column) -> Role:
    """The role that a column which is left out would have, if it were wanted after all."""
    if holds_numbers(column) and (column.numbers.unit or not repeats(column)):
        return "numeric"
    is_factor = read_flags(column) is not None or headers.names_remarks(column.name)
    return "categorical" if is_factor else "group"


def holds_numbers(column: Column) -> bool:
    """Whether the words in a column, if any, are slips among numbers."""
    status = column.numbers.status
    words = status == Status.WORD
    if not words.any():
        return True
    numbers = ~words & (status != Status.BLANK)
    if numbers.sum() >= words.sum():
        return True
    if not numbers.any():
        return False
    # Doses of 1, 10 and "control" are numbers with a slip, however many the controls are.
    codes = column.labels.codes
    return len(np.unique(codes[numbers])) > len(np.unique(codes[words]))


def _holds_times_of_day(column: Column) -> bool:
    """Whether cells like 14:30:00 say when, and not for how long."""
    if column.numbers.unit != "h" or not _are_dates(cells := _sample(column)):
        return False
    hours = column.numbers.values
    is_typed = any(isinstance(cell, datetime.timedelta | np.timedelta64) for cell in cells)
    is_late = LATEST_START * np.nanmax(hours) < np.nanmin(hours) and 4 < np.nanmax(hours) < 24
    return bool(is_late) and not (is_typed or headers.names_a_duration(column.name))


def _sample(column: Column) -> list[object]:
    filled = np.flatnonzero(column.numbers.status != Status.BLANK)
    return [column.cells[i] for i in filled[:SAMPLED_CELLS]]


def _are_dates(cells: list[object]) -> bool:
    return sum(map(_is_date, cells)) > len(cells) / 2


def _is_date(cell: object) -> bool:
    if isinstance(cell, str):
        return _DATE.fullmatch(cell.strip()[:60]) is not None
    return isinstance(cell, _TIME_TYPES)
