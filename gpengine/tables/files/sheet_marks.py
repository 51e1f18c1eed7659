"""What a workbook's XML says and openpyxl skips when it streams a sheet."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gpengine.tables.files.formulas import Formulas, Place

LEAST_VISIBLE_HEIGHT = 1.0  # points

_TRUE = ("1", "true")


@dataclass
class BookMarks:
    """What the other parts of a workbook say about its sheets."""

    stale: bool = False
    """Whether the program that saved the formulas left them for another to compute."""
    struck_strings: dict[int, bool] = field(default_factory=dict)
    """By index, whether a shared string is wholly struck through, if its own fonts decide."""


class Marks:
    """Collects hidden rows, merges, formulas and struck cells from the XML of one part."""

    def __init__(self, book: BookMarks) -> None:
        self.merged: list[str] = []
        self.hidden: set[int] = set()
        self.struck: dict[Place, bool] = {}
        """Whether a cell's rich text is wholly struck through, if its own fonts decide."""
        self._book = book
        self._line = self._strings = 0
        self._reference, self._cells_since = "", 0
        self._type, self._value = "n", ""
        self._formulas = Formulas()
        self._formula: Mapping[str, str] | None = None
        self._formula_text = ""
        self._strike: bool | None = None
        self._strikes: set[bool | None] = set()

    def uncomputed(self) -> dict[int, list[int]]:
        """The columns, by line, of formulas that were never computed."""
        return self._formulas.uncomputed(self._book.stale)

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if tag == "c":
            self._type, self._value, self._formula = attributes.get("t", "n"), "", None
            self._cells_since += 1
            if "r" in attributes:
                self._reference, self._cells_since = attributes["r"], 0
        elif tag == "row":
            self._line = int(float(attributes.get("r", self._line + 1)))
            self._reference, self._cells_since = "", 0
            flat = float(attributes.get("ht") or "inf") < LEAST_VISIBLE_HEIGHT
            # Filters and collapsed outlines hide their rows in the same way.
            if flat or attributes.get("hidden") in _TRUE:
                self.hidden.add(self._line)
        elif tag == "f":
            self._formula = attributes
        elif tag == "rPr":
            self._strike = False
        elif tag == "strike":
            self._strike = attributes.get("val", "1") in _TRUE
        elif tag == "mergeCell" and "ref" in attributes:
            self.merged.append(attributes["ref"])
        elif tag == "calcPr":
            manual = attributes.get("calcMode") == "manual"
            never = manual and attributes.get("calcOnSave", "1") not in _TRUE
            self._book.stale = never or attributes.get("fullCalcOnLoad") in _TRUE

    def end(self, tag: str, text: str) -> None:
        if tag == "v":
            self._value = text
        elif tag == "c":
            self._end_cell()
        elif tag == "f":
            self._formula_text = text
        elif tag == "t":
            if text.strip():
                self._strikes.add(self._strike)
            self._strike = None
        elif tag == "si":
            if (struck := self._wholly_struck()) is not None:
                self._book.struck_strings[self._strings] = struck
            self._strings += 1
        elif tag == "is" and (struck := self._wholly_struck()) is not None:
            self.struck[self._place] = struck

    def _end_cell(self) -> None:
        strings = self._book.struck_strings
        if strings and self._type == "s" and self._value and int(self._value) in strings:
            self.struck[self._place] = strings[int(self._value)]
        # A formula that came out as "" has the type of text.
        result = (self._value or None) if self._type == "n" else self._type
        if self._formula is not None:
            self._formulas.add(self._place, self._formula_text, self._formula, result)
        elif self._formulas.arrays:
            self._formulas.add_plain(self._place, result)

    @property
    def _place(self) -> Place:
        """A cell's position: its reference or, if it has none, after the cell before it."""
        from openpyxl.utils import coordinate_to_tuple

        column = coordinate_to_tuple(self._reference)[1] if self._reference else 0
        return self._line, column + self._cells_since - 1

    def _wholly_struck(self) -> bool | None:
        """Whether the string just read is all struck out, or None if the cell's font decides."""
        strikes, self._strikes = self._strikes, set()
        return False if False in strikes else True if strikes == {True} else None
