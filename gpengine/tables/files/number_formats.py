"""What a workbook's number format says about the meaning of a number."""

import operator
import re
from functools import lru_cache
from typing import NamedTuple

from gpengine.tables.cells import LARGEST, Percent

LONGEST_FORMAT = 255  # Excel's own limit

_TOKEN = re.compile(
    r"""
      "(?P<quoted>[^"]*)" | \\(?P<escaped>.) | \[\$(?P<symbol>[^\]-]*)[^\]]*\]
    | \[(?P<test><=|>=|<>|<|>|=)\s*(?P<bound>[+-]?\d*\.?\d+(?:e[+-]?\d+)?)\s*\]
    | \[[^\]]*\] | [_*].    # colours and padding, which show no text
    | (?P<digits>general|e[+-]|[0\#?]) | (?P<code>.)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_TESTS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}


class _Section(NamedTuple):
    condition: tuple[str, float] | None
    percent_unit: float
    """The fraction that 1 stands for if the number is shown as a percent, and otherwise 0."""
    padded_digits: int


def as_shown(number: float, number_format: str) -> float | str:
    """A number as its format means it, such as a percent. It is never rounded."""
    if number_format == "General" or not abs(number) <= LARGEST:
        return number
    for condition, percent_unit, digits in _sections(number_format):
        if condition and not _TESTS[condition[0]](number, condition[1]):
            continue
        if percent_unit:
            return Percent.of(number * percent_unit)
        if digits and number % 1 == 0 and 0 <= number < 10 ** (digits - 1):
            return f"{int(number):0{digits}}"
        break
    return number


@lru_cache(maxsize=256)
def _sections(number_format: str) -> list[_Section]:
    """The format's sections that show a number. The last also takes words, like "<0.1%"."""
    groups: list[list[re.Match[str]]] = [[]]
    for token in _TOKEN.finditer(number_format[:LONGEST_FORMAT]):
        if token["code"] == ";":
            groups.append([])
        else:
            groups[-1].append(token)
    sections = [_section(tokens) for tokens in groups if any(t["digits"] for t in tokens)]
    return [*sections[:-1], sections[-1]._replace(condition=None)] if sections else []


def _section(tokens: list[re.Match[str]]) -> _Section:
    condition = next(((t["test"], float(t["bound"])) for t in tokens if t["test"]), None)
    code = "".join(t["digits"] or t["code"] or "" for t in tokens)
    if "%" in code:
        return _Section(condition, 1.0, 0)
    # A literal sign doesn't scale. Alone it marks a percent, and beside a word it is in a unit.
    sides = [""]
    for t in tokens:
        if t["digits"]:
            sides.append("")
        sides[-1] += t["quoted"] or t["escaped"] or t["symbol"] or t["code"] or ""
    if any("%" in side and not any(map(str.isalpha, side)) for side in sides):
        return _Section(condition, 0.01, 0)
    return _Section(condition, 0.0, len(code) if re.fullmatch("0{2,30}", code) else 0)
