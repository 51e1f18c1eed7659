"""The units that people write in a cell or a header, where other text may look like one."""

import re
from collections.abc import Iterable
from functools import lru_cache

from gpengine.errors import InputError
from gpengine.tables.cells import as_text
from gpengine.tables.infer import headers
from gpengine.tables.values.numerals import Status, read_number
from gpengine.tables.values.units import absolute_zero, conversion

_BRACKETED = re.compile(r"[(\[]([^()\[\]]+)[)\]]")
_NO_UNIT = re.compile(r"[-–—/1]*|n/?a|none|unitless|dimensionless|units?:?", re.IGNORECASE)
_READING = re.compile(
    r"a\.? ?u\.?|r[fl]u|cp[ms]|ratio|fold|od ?\d*|% .*|\w*g/\d+ ?\w+", re.IGNORECASE
)
"""Written where a unit would be, though there is nothing to convert."""


def known_unit(text: str, header: str = "") -> str | None:
    """The unit that the text names, if any. The header may make `C` Celsius, or `m` minutes."""
    text = text.strip()
    if text.upper() in ("C", "F") and headers.names_a_temperature(header):
        return f"°{text.upper()}"
    if text == "m" and headers.names_a_time(header):
        return "min"
    try:
        absolute_zero(text)
    except InputError:
        return None
    return text


@lru_cache(maxsize=256)
def header_unit(header: str) -> str | None:
    """The unit in a header like `Conc (nM)`, `dose_uM` or `hours`."""
    header = header[:200]
    last = re.split(r"[ _,]", header.strip())[-1]
    texts = _BRACKETED.findall(header)[-1:] or [last] * (last != header or len(last) > 2)
    return next((known_unit(text, header) for text in texts), None)


def bracketed_unit(header: str) -> str | None:
    """The header's unit, if it is plainly one, and not just its last word."""
    return header_unit(header) if _BRACKETED.search(header[:200]) else None


def suits(unit: str, header: str) -> bool:
    """Whether the header speaks for a unit of one letter: 4g and 2K are names as often as not."""
    if converts(unit, "s"):
        return unit == "h" or headers.names_a_time(header)
    if converts(unit, "K"):
        return headers.names_a_temperature(header)
    return headers.names_a_quantity(header) and not headers.names_a_time(header)


def converts(given: str, wanted: str) -> bool:
    try:
        conversion(given, wanted)
    except InputError:
        return False
    return True


def are_units(cells: Iterable[object], at_all: bool = False) -> bool:
    """Whether a row's cells are mostly units or, with `at_all`, whether any of them may be."""
    cells = list(cells)
    numbers = (cell for cell in cells if read_number(cell).status is Status.NUMBER)
    if [as_text(cell).strip() for cell in numbers] not in ([], ["1"]):  # a pure number's unit
        return False
    texts = [text for cell in cells if isinstance(cell, str) and (text := cell.strip())]
    said = [text for text in texts if not _NO_UNIT.fullmatch(text.strip("()[]"))]
    if at_all:
        return bool(said)
    units = [t for t in said if _BRACKETED.fullmatch(t) or _READING.fullmatch(t) or _is_a_unit(t)]
    return 2 * len(units) >= max(len(said), 1)


def _is_a_unit(text: str) -> bool:
    return known_unit(text, header="temperature") is not None
