"""Which format of a table the `Accept` header prefers (RFC 9110, section 12.5.1)."""

import functools
import re
from typing import Literal

from fastapi import Request

from gpengine_service.errors import NotAcceptableError

FileFormat = Literal["csv", "tsv", "xlsx"]
Format = Literal["json"] | FileFormat

MEDIA_TYPES: dict[Format, str] = {
    "json": "application/json",
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
VARY = {"Vary": "Accept"}
_OTHER_SPELLINGS = {"*": "*/*", "application/csv": "text/csv", "text/tsv": MEDIA_TYPES["tsv"]}
_QUALITY = re.compile(r";\s*q\s*=\s*([01](?:\.[0-9]*)?|\.[0-9]+)")


def preferred_format(request: Request, default: Format) -> Format:
    accept = [value for name, value in request.scope["headers"] if name == b"accept"]
    return _preferred(b",".join(accept), default)


@functools.lru_cache(maxsize=64)
def _preferred(accept: bytes, default: Format) -> Format:
    ranges = _ranges(accept.decode("latin-1")) or {"*/*": (1.0, 0)}

    def merit(format: Format) -> tuple[float, int, int, bool]:
        """The most specific range gives the quality. Ties go to it, then to the first listed."""
        exact = MEDIA_TYPES[format]
        for vagueness, pattern in enumerate((exact, exact.partition("/")[0] + "/*", "*/*")):
            if pattern in ranges:
                quality, place = ranges[pattern]
                return quality, -vagueness, -place, format == default
        return 0.0, 0, 0, False

    best = max(MEDIA_TYPES, key=merit)
    if merit(best)[0] == 0:
        offered = ", ".join(MEDIA_TYPES.values())
        raise NotAcceptableError("not_acceptable", f"Accept must allow one of: {offered}.")
    return best


def _ranges(accept: str) -> dict[str, tuple[float, int]]:
    """Each media range's quality, and its place in the header."""
    ranges: dict[str, tuple[float, int]] = {}
    for place, entry in enumerate(accept.lower().split(",")):
        if pattern := entry.partition(";")[0].strip():
            quality = float(given[1]) if (given := _QUALITY.search(entry)) else 1.0
            ranges.setdefault(_OTHER_SPELLINGS.get(pattern, pattern), (min(quality, 1.0), place))
    return ranges
