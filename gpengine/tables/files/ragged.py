"""Records whose cells are out of place, through a separator or a quote that wasn't meant."""

import re
from collections.abc import Sequence
from itertools import pairwise

from gpengine.errors import Notice
from gpengine.tables.cells import quote
from gpengine.tables.files.layout import filled_width
from gpengine.tables.infer import headers
from gpengine.tables.values.numerals import Status, read_number

LINES_COMPARED = 20
_SPLIT_NUMBER = re.compile(r"[+\-−]?\d+,(?:\d+(?:[eE][+-]?\d+)?|\d{3}\.\d+) ?%?\s*")


class Shape:
    """What a file's header and first records lead one to expect of each record."""

    def __init__(self, header: list[str], first: Sequence[list[str]], delimiter: str) -> None:
        self._width, self._commas = len(header), delimiter == ","
        lengths, named = [len(fields) for fields in first], filled_width(header)
        # Many programs end every line with a separator, so only a line longer than the rest is odd.
        self._usual = max(len(header), min((n for n in lengths if n >= named), default=0))
        self._ends_early = any(n < len(header) for n in lengths)
        self._wordy = [j for j in range(2, len(header)) if j >= named or _heads_notes(header[j])]
        self.plain_length = None if self._ends_early and self._wordy else len(header)
        """A record of this length needs no closer look."""

    def fault(self, line: int, fields: list[str]) -> Notice | None:
        if (filled := filled_width(fields)) > self._width:
            message = (
                f"Line {line} has {filled} cells, but the header has {self._width}, which leaves "
                f"over {quote(', '.join(fields[self._width : filled]))}. Name every column, and "
                "put quotes around a cell that holds the separator, such as a decimal comma."
            )
        elif self._commas and (numbers := self._split_numbers(fields[:filled], len(fields))):
            suspects = " or ".join(map(quote, numbers[:3]))
            message = (
                f"Line {line} seems to have a cell too many: {suspects} "
                "may be one number with a decimal comma, which would shift the cells after it. If "
                "so, write it with a point. If not, give every line as many commas as the header."
            )
        else:
            return None
        return Notice("too_many_cells", message, line=line)

    def _split_numbers(self, filled: list[str], length: int) -> list[str]:
        """The numbers of a record that a decimal comma may have split.

        A shift that pushes out only a blank leaves a longer line, or a number among notes.
        """
        if length <= self._usual:
            spilled = [j for j in self._wordy if j < len(filled) and _is_number(filled[j])]
            if not spilled:
                return []
            filled = filled[: spilled[0] + 1]
        return [text for text in map(",".join, pairwise(filled)) if _SPLIT_NUMBER.fullmatch(text)]


def swallows_rows(fields: list[str], delimiter: str) -> bool:
    """Whether a record of several lines is really rows that lie between two stray quotes."""
    seen: set[int] = set()
    for text in delimiter.join(fields).splitlines()[:LINES_COMPARED]:
        cells = text.split(delimiter)
        if len(cells) >= max(len(fields), 2):
            numbers = {j for j, cell in enumerate(cells[:1000]) if _is_number(cell)}
            if seen & numbers:
                return True
            seen |= numbers
    return False


def _heads_notes(title: str) -> bool:
    return headers.names_remarks(title) and not headers.quality_sense(title)


def _is_number(text: str) -> bool:
    return read_number(text).status is Status.NUMBER
