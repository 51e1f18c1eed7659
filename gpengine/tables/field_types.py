"""The types of a request's fields, with the forms that each may be typed in and its limits."""

import codecs
import re
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    FailFast,
    Field,
    FiniteFloat,
)

from gpengine.tables.cells import LARGEST
from gpengine.tables.values.labels import read_id, read_label

MOST_ENTRIES = 10_000
MOST_DESCRIPTORS = 20_000
MOST_ROW_NUMBERS = 200_000
NO_CODE_PAGES = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "utf-7", "undefined")


def _as_tuple(value: object) -> object:
    if value is None:
        return ()
    return (value,) if isinstance(value, str | int) else value


def _with_ranges(value: object) -> object:
    """Row numbers, where a text such as `4-8, 17` gives several."""
    if not isinstance(each := _as_tuple(value), list | tuple):
        return each
    found: list[object] = []
    for item in each:
        if not isinstance(item, str):
            found.append(item)
            continue
        for part in re.sub(r" ?[-–] ?", "-", " ".join(re.split(r"[\s,;]+", item))).split():
            if not (ends := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", part)):
                raise ValueError("needs row numbers or ranges, like 4-8, 17")
            first, last = sorted(map(int, ends.groups(ends[1])))
            if len(found) + last - first >= MOST_ROW_NUMBERS:
                raise ValueError(f"may name at most {MOST_ROW_NUMBERS:,} rows")
            found += range(first, last + 1)
    return found


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("needs row numbers, not true or false")
    return value


def _a_codec(name: str) -> str:
    try:
        codec = codecs.lookup(name)
    except (LookupError, ValueError):
        codec = None
    if codec is None or not codec._is_text_encoding or codec.name in NO_CODE_PAGES:
        raise ValueError("needs the name of a text encoding, like cp1251, shift_jis or utf-8")
    return name


def _two_limits(value: object) -> object:
    """Take the ends as a list or, from a form or a shell, as text like `0.2,null`."""
    ends = value if isinstance(value, list | tuple) else [value]
    if len(ends) == 1 and isinstance(ends[0], str):
        ends = ends[0].strip("[] ").split(",", 2)
    if value is not None and len(ends) != 2:
        raise ValueError("needs [lowest, highest], where either may be null")
    return value and tuple(_limit(end) for end in ends)


def _limit(end: object) -> object:
    if isinstance(end, str):
        return None if end.strip().lower() in ("", "null", "none") else float(end)
    return end


def _in_order(ends: tuple[float | None, ...] | None) -> tuple[float | None, ...] | None:
    known = [end for end in ends or () if end is not None]
    if (len(known) == 2 and known[0] >= known[1]) or any(abs(end) > LARGEST for end in known):
        raise ValueError(f"the lowest must be below the highest, and both within ±{LARGEST:g}")
    return ends


def _not_a_swarm(value: object) -> object:
    """Refuse a huge list or mapping, since pydantic would make an error of each wrong entry.

    Matching a name to a column costs nearly as much.
    """
    if isinstance(value, dict | list | tuple) and len(value) > MOST_ENTRIES:
        raise ValueError(f"may have at most {MOST_ENTRIES:,} entries")
    return value


def few_descriptors(value: Any) -> Any:
    def size(node: Any) -> int:
        return 6 + sum(map(size, node.values())) if isinstance(node, dict) else 1

    if size(value) > MOST_DESCRIPTORS:
        raise ValueError(f"may hold about {MOST_DESCRIPTORS:,} numbers in all")
    return value or {}


FEW_ENTRIES = BeforeValidator(_not_a_swarm)
Columns = Annotated[tuple[str, ...], FailFast(), FEW_ENTRIES, BeforeValidator(_as_tuple)]
RowNumber = Annotated[int, Field(ge=1, le=10**9), BeforeValidator(_not_a_flag)]
RowNumbers = Annotated[tuple[RowNumber, ...], FailFast(), BeforeValidator(_with_ranges)]
OR_EMPTY = BeforeValidator(lambda value: {} if value is None else value)
Units = Annotated[dict[str, str], FEW_ENTRIES, OR_EMPTY]
Marks = Annotated[dict[str, Literal[".", ","]], FEW_ENTRIES, OR_EMPTY]
Meanings = Annotated[dict[str, str | int | FiniteFloat | None], FEW_ENTRIES]
Id = Annotated[
    str, BeforeValidator(lambda cell: read_id(cell) if type(cell) in (str, int) else cell)
]
Ids = Annotated[tuple[Id, ...], FailFast(), FEW_ENTRIES, BeforeValidator(_as_tuple)]
Label = Annotated[str, Field(min_length=1), BeforeValidator(lambda cell: read_label(cell) or None)]
Labels = Annotated[tuple[Label, ...], FailFast(), FEW_ENTRIES, BeforeValidator(_as_tuple)]
Size = Annotated[FiniteFloat, Field(ge=-LARGEST, le=LARGEST)]
OneLevel = Annotated[dict[str, Label], Field(max_length=1), FEW_ENTRIES]
Direction = Literal["auto", "increasing", "decreasing", "none"]
FreeText = Annotated[str, Field(max_length=2_000, pattern=r"^[^\x00]*$")] | None
Encoding = Annotated[str, Field(max_length=40), AfterValidator(_a_codec)]
DetectionLimits = Annotated[
    tuple[FiniteFloat | None, ...] | None, BeforeValidator(_two_limits), AfterValidator(_in_order)
]
