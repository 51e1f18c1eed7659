"""What a grid holds and which plate it is of, from its corner, its titles and its sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from gpengine.tables.cells import fold, shorten, unguarded
from gpengine.tables.files.grids import Grid
from gpengine.tables.files.sought import Sought

_PLATE = re.compile(
    r"(?<![a-z])(?:plate|platte|plaque|placa|barcode)(?: ?(?:id|no\.?|number|name|barcode))?"
    r"[ _:#-]*(?:plate ?)?(?!(?:96|384|1536)\b|\d+[ -]?well)"
    r"(?P<id>[a-z]{0,12}-?\d[a-z\d]{0,20}(?:-\d+)*|(?<=[ _])[a-z](?![a-z])|(?<=^plate: )\w+$)",
    re.IGNORECASE,
)
_NO_NAME = re.compile(
    r"[\W_]*|##.*|~end|plate|rows?(?: ?[/\\] ?col\w*)?|wells?|(?:sheet|tabelle|feuil|hoja) ?\d*"
)
_KEYED = re.compile(
    r"(?:(?:label|name|read) ?:?|(?:measurement|(?:plate )?(?:map|layout)) ?:) (?P<name>.+)",
    re.IGNORECASE,
)
_STAMP = re.compile(r"(?:time|t|zeit|days?|hours?|cycle)[ :=]*\d.{0,30}", re.IGNORECASE)
_MARKS = " :-–—_,;|()"


@dataclass
class Named:
    grid: Grid
    sheet: str
    name: str
    plate: str | None
    """The label that it has, or that a heading over it has."""


def named(sheets: Sequence[tuple[str, Sequence[Grid]]], sought: Sought) -> list[Named]:
    """Each sheet's grids with their names. One that has none is numbered within its plate."""
    found: list[Named] = []
    for title, grids in sheets:
        own, headings = title if sheets[1:] else "", list[tuple[int, int, str]]()
        unnamed = Counter[str | None]()
        for grid in grids:
            texts = [grid.corner, *(" ".join(cells) for cells in grid.titles)]
            if label := next(filter(None, map(_plate_in, texts)), None):
                headings.append((grid.line, grid.left, label))
            over = (label for _, left, label in reversed(headings) if left <= grid.left)
            plate = next(over, None) or _plate_in(own)
            if not (name := _name(grid, own if len(grids) == 1 else "", sought)):
                unnamed[plate] += 1
                name = f"grid {unnamed[plate]}"
            found.append(Named(grid, title, name, plate))
    return found


def captions(each: Named) -> list[str]:
    """A grid's titles, nearest first, but for its name, its plate's label and any settings."""
    texts = []
    for cells in each.grid.titles:
        text = _without_plate(" ".join(c for c in cells if fold(c) != fold(each.name)))
        is_plain = sum(not _plate_in(c) for c in cells) <= 1 and not _is_setting(text)
        if text and fold(text) != fold(each.name) and (is_plain or _STAMP.fullmatch(text)):
            texts.append(text)
    return texts


def _name(grid: Grid, sheet: str, sought: Sought) -> str:
    corner = _without_plate(grid.corner)
    keyed = (match["name"] for cells in grid.titles if (match := _KEYED.fullmatch(" ".join(cells))))
    lone = (cells[0] for cells in grid.titles if len(cells) == 1 and not _is_setting(cells[0]))
    beside = (cell for cells in grid.titles[:1] if any(map(_plate_in, cells)) for cell in cells)
    # A sheet's name tells its one grid from the other sheets', where their titles may be the same.
    texts = (grid.read, *keyed, sheet, *lone, *beside)
    names = [name for text in texts if (name := _without_plate(text))]
    name = corner or next(filter(sought.names, names), names[0] if names else "")
    return f"{corner} {grid.read}" if corner and grid.read and not sought.names(corner) else name


def _is_setting(text: str) -> bool:
    return ": " in _PLATE.sub("", text).strip(_MARKS)


def _plate_in(text: str) -> str | None:
    match = _PLATE.search(text[:200])
    return match["id"] if match else None


def _without_plate(text: str) -> str:
    text = unguarded(text)[:200]
    name = _PLATE.sub("", text).strip(_MARKS.removesuffix("()")).removesuffix("()").strip()
    return "" if _NO_NAME.fullmatch(fold(name)) else shorten(name)
