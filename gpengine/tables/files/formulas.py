"""Finds the formulas that were saved without being computed.

openpyxl saves no result for a formula. XlsxWriter saves 0 unless it is given one, and marks the
workbook to be computed when it is opened.
"""

import re
from collections.abc import Mapping

Place = tuple[int, int]
"""A line from 1, and a column from 0."""

MOST_ARRAY_COLUMNS = 256

_NUMBER = re.compile(r"\d+")


class Formulas:
    """A sheet's formulas, gathered in runs to tell which were never computed.

    A run is one formula filled down a column. One of its results may be 0, but not all.
    """

    def __init__(self) -> None:
        self._valueless: list[Place] = []
        self._zeros: dict[tuple[int, int], list[int]] = {}
        self._computed: set[tuple[int, int]] = set()
        self.arrays: dict[int, tuple[int, int]] = {}
        """By column, the last line and the shape of the array formula that spills into it."""

    def add(
        self, place: Place, formula: str, attributes: Mapping[str, str], result: str | None
    ) -> None:
        """Note a cell that holds a formula."""
        # Only the first cell of a shared formula has its text.
        shape = 0 if attributes.get("t") == "shared" else hash(_NUMBER.sub("", formula))
        first, _, last = attributes.get("ref", "").partition(":")
        if attributes.get("t") == "array" and last not in ("", first):
            from openpyxl.utils import coordinate_to_tuple

            bottom, right = coordinate_to_tuple(last)
            columns = range(place[1], right)[:MOST_ARRAY_COLUMNS]
            self.arrays.update(dict.fromkeys(columns, (bottom, shape)))
            if result not in ("0", None):
                return  # XlsxWriter takes a result for the first cell only, and pads with zeros.
        self._note(place, shape, result)

    def add_plain(self, place: Place, result: str | None) -> None:
        """Note a cell that has no formula of its own, but may lie in an array's range."""
        bottom, shape = self.arrays.get(place[1], (0, 0))
        if place[0] <= bottom and result is not None:
            self._note(place, shape, result)

    def uncomputed(self, stale: bool) -> dict[int, list[int]]:
        """The columns of uncomputed formulas, by line. Zeros count only in a stale workbook."""
        places = list(self._valueless)
        for run, lines in self._zeros.items() if stale else ():
            if run not in self._computed:
                places += [(line, run[0]) for line in lines]
        found: dict[int, list[int]] = {}
        for line, column in sorted(places):
            found.setdefault(line, []).append(column)
        return found

    def _note(self, place: Place, shape: int, result: str | None) -> None:
        line, column = place
        if result is None:
            self._valueless.append(place)
        elif result == "0":
            self._zeros.setdefault((column, shape), []).append(line)
        else:
            self._computed.add((column, shape))
