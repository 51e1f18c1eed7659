"""Cells as dates and as durations."""

import datetime as dt
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal

import numpy as np

from gpengine.tables.cells import is_null
from gpengine.tables.table import Cells
from gpengine.tables.values.numerals import Numbers, Status, read_number

Order = Literal["ymd", "dmy", "mdy"]

EPOCH, DAY = dt.datetime(1970, 1, 1), dt.timedelta(days=1)
SHEET_EPOCH = dt.datetime(1899, 12, 31)  # from which a workbook shows 25:00:00 as a date
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
LAST_SHORT_YEAR = 68  # as in POSIX, 68 is 2068 and 69 is 1969

_NAME = rf"(?P<name>{'|'.join(MONTHS)})(?:r?uary?|ch|il|[eiy]|ust|t|t?ember|ober)?\.?"
_TIME = (
    r"(?:[ t,]+(?P<clock>\d\d?(?::\d\d){1,2}(?:\.\d+)?) ?(?P<half>[ap]m)?"
    r" ?(?P<zone>z|utc|[+-]\d\d(?::?\d\d)?)?)?"
)
_DATES = [
    re.compile(date + _TIME)
    for date in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4}|\d\d)",
        r"(?P<first>\d\d?)([-/])(?P<second>\d\d?)\2(?P<year>\d{4}|\d\d)",
        rf"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?{_NAME}[-/ ,]*(?P<year>\d{{4}}|\d\d)",
        rf"{_NAME} (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{{4}})",
    )
]
_DURATION = re.compile(
    r"(?:(?P<days>\d{1,5})(?:\.| ?d(?:ays?)?,? ))?(?P<hours>\d{1,5}):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:[.,]\d{1,9})?))?"
)
_BEFORE = re.compile(r"[-−](?:(?P<days>\d{1,5}) days?,? \+?)?(?P<rest>\d.*)")  # as -1 day, 23:55:00
_SPELLED = re.compile(r"(?:(\d{1,5}) ?h(?:rs?)? ?)?(\d{1,5}) ?m(?:in)?(?: ?(\d\d?) ?s(?:ec)?)?")


def read_dates(cells: Cells, order: Order | None, usual: Order | None = None) -> Numbers:
    """A column as days since 1970.

    `order` says whether 01/02/2024 is in February. Failing that the column's other cells do, and
    then the `usual` order.
    """
    texts = [_date_text(cell) for cell in cells]
    parts = _parts(texts)
    order = order or _order_shown(parts) or usual
    read = {text: _days(each, order) for text, each in parts.items()}
    for text in set(texts) - read.keys():
        is_blank = read_number(text).status is Status.BLANK
        read[text] = np.nan, Status.BLANK if is_blank else Status.NOT_A_DATE
    values = np.array([read[text][0] for text in texts], np.float64)
    status = np.array([read[text][1] for text in texts], np.int8)
    return Numbers(values, status, np.zeros(len(texts), np.bool_), dates=order or "ymd")


def order_in(cells: Cells) -> Literal["dmy", "mdy"] | None:
    """Which of the day and the month comes first, if some cell shows it and none contradicts it."""
    return _order_shown(_parts(cell.lower().strip() for cell in cells if isinstance(cell, str)))


def iso_date(days: float) -> str:
    """ISO 8601 text, with the time of day unless that is midnight."""
    first, last = ((end - EPOCH) / DAY for end in (dt.datetime.min, dt.datetime(9999, 12, 31)))
    moment = EPOCH + dt.timedelta(seconds=round(min(max(days, first), last) * 86_400))
    return moment.isoformat().removesuffix("T00:00:00")


def read_seconds(cell: object, first_part: str | None = None) -> float | None:
    """A duration in seconds. `1:30` needs the unit of its `first_part`: h or min."""
    if isinstance(cell, np.timedelta64):
        return float(cell / np.timedelta64(1, "s"))
    if isinstance(cell, dt.time):
        cell = dt.datetime.combine(SHEET_EPOCH, cell, None)
    if isinstance(cell, dt.datetime) and cell.year <= SHEET_EPOCH.year + 1:
        cell = cell.replace(tzinfo=None) - SHEET_EPOCH
    if isinstance(cell, dt.timedelta):
        return cell.total_seconds()
    if not isinstance(cell, str):
        return None
    if before := _BEFORE.fullmatch(cell.strip()):
        rest = read_seconds(before["rest"], first_part)
        days = 86_400 * int(before["days"] or 0)
        return None if rest is None else rest - days if days else -rest
    if (spelled := _SPELLED.fullmatch(cell.strip())) and (spelled[1] or spelled[3]):
        return 3600 * int(spelled[1] or 0) + 60 * int(spelled[2]) + int(spelled[3] or 0)
    if not (match := _DURATION.fullmatch(cell.strip())):
        return None
    minutes = (24 * int(match["days"] or 0) + int(match["hours"])) * 60 + int(match["minutes"])
    if match["seconds"]:
        return 60 * minutes + float(match["seconds"].replace(",", "."))
    return None if match["days"] else {"h": 60 * minutes, "min": minutes}.get(first_part or "")


def _date_text(cell: object) -> str:
    if is_null(cell) or (isinstance(cell, np.datetime64) and np.isnat(cell)):
        return ""
    if isinstance(cell, np.datetime64):
        cell = cell.astype("datetime64[s]")
    is_text = isinstance(cell, str | dt.date | np.datetime64)
    return " ".join(str(cell)[:60].lower().split()) if is_text else "?"


def _parts(texts: Iterable[str]) -> dict[str, dict[str, str]]:
    """The year, the month and so on of each text that is a date."""
    each = ((text, (pattern.fullmatch(text) for pattern in _DATES)) for text in set(texts))
    return {text: m.groupdict() for text, tried in each if (m := next(filter(None, tried), None))}


def _order_shown(parts: dict[str, dict[str, str]]) -> Literal["dmy", "mdy"] | None:
    dates = parts.values()
    days_first = any(int(each.get("first", 0)) > 12 for each in dates)
    months_first = any(int(each.get("second", 0)) > 12 for each in dates)
    return None if days_first == months_first else "dmy" if days_first else "mdy"


def _days(parts: dict[str, str], order: Order | None) -> tuple[float, Status]:
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year <= LAST_SHORT_YEAR else 1900
    if "first" not in parts:
        day = int(parts["day"])
        month = MONTHS.index(parts["name"]) + 1 if "name" in parts else int(parts["month"])
    elif order in ("dmy", "mdy") or parts["first"] == parts["second"]:
        day, month = (int(parts["first"]), int(parts["second"]))[:: -1 if order == "mdy" else 1]
    else:
        return np.nan, Status.DAY_OR_MONTH
    with suppress(ValueError):
        seconds = round((dt.datetime(year, month, day) - EPOCH).total_seconds() + _time(parts))
        return seconds / 86_400, Status.NUMBER
    return np.nan, Status.NOT_A_DATE


def _time(parts: dict[str, str]) -> float:
    """The seconds since the date's midnight in UTC, taking a time with no zone to be in UTC."""
    hours, minutes, seconds, *_ = map(float, f"{parts['clock'] or 0}:0:0".split(":"))
    dt.time(int(hours), int(minutes), int(seconds))  # which checks them
    if parts["half"]:
        hours = hours % 12 + 12 * (parts["half"] == "pm")
    zone = (parts["zone"] or "z").replace(":", "")
    ahead = 0 if zone.isalpha() else int(zone[0] + "1") * (60 * int(zone[1:3]) + int(zone[3:] or 0))
    return 3600 * hours + 60 * (minutes - ahead) + seconds
