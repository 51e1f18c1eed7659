"""Which format of a table the `Accept` header prefers (RFC 9110, section 12.5.1)."""

from contextlib import suppress
from functools import lru_cache
from operator import itemgetter
from typing import Literal

import mimeparse  # type: ignore[import-untyped]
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
_OTHER_SPELLINGS = {"application/csv": MEDIA_TYPES["csv"], "text/tsv": MEDIA_TYPES["tsv"]}
# mimeparse takes quadratic time over an entry's parameters.
LONGEST_ACCEPT = 2000


def preferred_format(request: Request, default: Format) -> Format:
    """The format with the highest `q`, then the most specific range, then the first listed."""
    return _preferred(",".join(request.headers.getlist("accept"))[:LONGEST_ACCEPT].lower(), default)


@lru_cache(maxsize=64)
def _preferred(accept: str, default: Format) -> Format:
    for spelling, media_type in _OTHER_SPELLINGS.items():
        accept = accept.replace(spelling, media_type)
    ranges = []
    for entry in (accept.strip(", ") or "*/*").split(","):
        with suppress(mimeparse.MimeTypeParseException):
            ranges.append(mimeparse.parse_media_range(entry))

    # Not `mimeparse.best_match`, which ignores the header's order.
    def rank(format: Format) -> tuple[float, float, int, bool]:
        fits = [mimeparse.quality_and_fitness_parsed(MEDIA_TYPES[format], [r]) for r in ranges]
        quality, specificity = closest = max(fits, key=itemgetter(1))
        return quality, specificity, -fits.index(closest), format == default

    if ranges and rank(best := max(MEDIA_TYPES, key=rank))[0] > 0:
        return best
    offered = ", ".join(MEDIA_TYPES.values())
    raise NotAcceptableError("not_acceptable", f"Accept must allow one of: {offered}.")
