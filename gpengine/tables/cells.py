"""Rules for any one cell or header: when it is blank, when two match, and how to show it."""

import difflib
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

LARGEST = 1e100
"""Squares and products of numbers up to this size stay finite."""

LONGEST_SHOWN = 80
MOST_LISTED = 20
DEEPEST_KEPT = 20
FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
"""From the letters and digits that East Asian keyboards type to ASCII."""

_GUARDED = re.compile(r"'\s*[=+\-@]")


class Percent(str):
    """A workbook's number that is shown as a percent. It reads as that text does in a CSV."""

    __slots__ = ()

    @classmethod
    def of(cls, fraction: float) -> "Percent":
        return cls(f"{fraction * 100:.15g}%")

    @property
    def fraction(self) -> float:
        return float(f"{float(self[:-1]) / 100:.15g}")


def is_null(cell: object) -> bool:
    """None, NaN, or the missing value of pandas, which is known here only by its name."""
    if isinstance(cell, float | np.floating):
        return math.isnan(cell)
    return cell is None or type(cell).__name__ in ("NAType", "NaTType", "MaskedConstant")


def encodable(text: str) -> str:
    """The text without lone surrogates, which JSON can bring in but UTF-8 can't send back."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def as_text(cell: object) -> str:
    """Like `str`, but safe for containers of any depth and integers of any length."""
    if isinstance(cell, list | tuple | set | np.ndarray):
        return "[…]"
    if isinstance(cell, dict):
        return "{…}"
    if isinstance(cell, int) and cell.bit_length() > 1000:
        return f"about 1e{math.log10(abs(cell)):.0f}"
    return encodable(str(cell))


def unguarded(text: str) -> str:
    """Without the apostrophe that a CSV reply puts before text that looks like a formula."""
    return text[1:] if _GUARDED.match(text) else text


def fold(text: str, keep_case: bool = False) -> str:
    """What is left of a name or label once case, spacing and Unicode spelling are set aside."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(FULL_WIDTH)
    return " ".join((text if keep_case else text.casefold()).split())


def json_value(cell: object, depth: int = 0) -> Any:
    """The cell as it was given, as far as JSON can say it."""
    if is_null(cell):
        return None
    if isinstance(cell, np.bool_ | np.floating | np.integer) and cell.dtype.kind != "m":
        cell = float(cell) if isinstance(cell, np.floating) else cell.item()
    if isinstance(cell, float) and math.isfinite(cell):
        return cell
    if isinstance(cell, int) and cell.bit_length() <= 1000:
        return cell
    if isinstance(cell, list | tuple) and depth < DEEPEST_KEPT:
        return [json_value(item, depth + 1) for item in cell]
    if isinstance(cell, dict) and depth < DEEPEST_KEPT:
        return {as_text(key): json_value(item, depth + 1) for key, item in cell.items()}
    return as_text(cell)


def notice_value(cell: object) -> str | float | bool | None:
    """The cell as a short JSON scalar."""
    value = json_value(cell, DEEPEST_KEPT)
    if isinstance(value, str) or (isinstance(value, int) and abs(value) >= 2**63):
        return shorten(str(value))
    return value


def shorten(text: str) -> str:
    return text if len(text) <= LONGEST_SHOWN else text[: LONGEST_SHOWN - 1] + "…"


def quote(cell: object) -> str:
    return f"'{shorten(as_text(cell).strip())}'"


def listing(items: Sequence[object]) -> str:
    shown = ", ".join(shorten(str(item)) for item in items[:MOST_LISTED])
    hidden = len(items) - MOST_LISTED
    return f"{shown} and {hidden} more" if hidden > 0 else shown


def suggestion(text: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing if none is near."""
    spellings = {fold(shorten(name)): name for name in known}
    nearest = difflib.get_close_matches(fold(shorten(text)), spellings, n=1)
    return f" Did you mean {quote(spellings[nearest[0]])}?" if nearest else ""
