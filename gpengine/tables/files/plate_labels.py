"""What tells grids of one name apart, and which map goes with which readings."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from gpengine.errors import InputError
from gpengine.tables.cells import fold, quote, shorten
from gpengine.tables.files.grid_names import Named, captions
from gpengine.tables.files.sought import Sought
from gpengine.tables.values.times import read_seconds
from gpengine.tables.values.written_units import converts

_OF_A_PLATE = re.compile(
    r"\b(?:rep(?:licate|eat)?|run|exp(?:eriment)?|plate)(?![a-z])|\d{4}-\d|\d[./]\d+[./]\d",
    re.IGNORECASE,
)
_KEY_AND_NUMBER = re.compile(r"(?P<key>[^\W\d]+)[ :=]*(?P<value>\d.*)")
_AMOUNT = re.compile(r"[\d.,]+ ?(?P<unit>[a-z]+)", re.IGNORECASE)


class Plate(NamedTuple):
    """One reading of one plate."""

    labels: dict[str, str]
    """By the names of their columns."""
    grids: dict[str, Named]


class Marks(NamedTuple):
    """What was written to tell some grids apart. Each list has an entry for every grid, or none."""

    plates: list[str]
    titles: list[str]
    sheets: list[str]
    key: str
    """The name of the condition that the titles give, if they give one."""


def plates_of(kinds: Mapping[str, list[Named]], sought: Sought) -> list[Plate]:
    most = max(kinds.values(), key=lambda own: (len(own), sought.is_target(own[0].name)))
    marks = _marks(most, sought)
    columns = _columns(most, marks, sought, any(map(sought.is_target, kinds)))
    plates = [Plate({name: own[k] for name, own in columns.items()}, {}) for k in range(len(most))]
    maps = [g for own in kinds.values() for g in own if _is_a_map(g, sought)]
    for name, grids in kinds.items():
        if grids is most:
            paired: Sequence[Named | None] = grids
        elif len(grids) == 1 and not sought.is_target(name):
            paired = [] if _is_one_plates(grids[0], most, maps) else grids * len(most)
        else:
            paired = _paired(grids, _marks(grids, sought), marks, len(most), sought.is_target(name))
        if not paired:
            message = (
                f"{quote(most[0].name)} is given for {len(most)} plates, but {quote(name)}, from "
                f"line {grids[0].grid.line}, isn't given for the same ones. Give each plate a "
                "grid, under a title like 'Plate 2'. A map for them all goes once, above the first."
            )
            raise InputError.of("plate_layout", message, line=grids[0].grid.line, column=name)
        for plate, each in zip(plates, paired, strict=True):
            plate.grids.update({name: each} if each else {})
    return plates


def _marks(grids: Sequence[Named], sought: Sought) -> Marks:
    plates, sheets = [each.plate or "" for each in grids], [each.sheet for each in grids]
    if not all(plates) or len(set(map(_plain, plates))) == 1 < len(grids):
        plates = []
    own_sheets = sheets if _are_distinct(sheets) and grids[1:] else []
    if not grids[1:]:
        key, titles = _known_condition(grids[0], sought)
        return Marks(plates, titles, [], key)
    if _are_distinct(plates):
        return Marks(plates, [], own_sheets, "")
    for texts in (*zip(*map(captions, grids), strict=False), sheets * (not own_sheets)):
        if all(texts) and len(set(texts)) > 1:
            key, values = _condition(texts)
            if not own_sheets or (key and all(value[0].isdigit() for value in values)):
                return Marks(plates, values, own_sheets, key)
    return Marks(plates, [], own_sheets, "")


def _condition(titles: Sequence[str]) -> tuple[str, list[str]]:
    """A name for what varies among titles like `pH 6` and `pH 7`, and its values."""
    if all(_OF_A_PLATE.search(title) for title in titles):
        return "", list(titles)
    bracketed = [title.rpartition("(")[2].removesuffix(")") for title in titles]
    if all(map(_is_a_duration, bracketed)):
        return "time", bracketed
    keyed = [match for title in titles if (match := _KEY_AND_NUMBER.fullmatch(title))]
    if len(keyed) == len(titles) and len({fold(match["key"]) for match in keyed}) == 1:
        return keyed[0]["key"], [match["value"] for match in keyed]
    words = [title.split() for title in titles]
    shared = len(list(takewhile(lambda own: len(set(own)) == 1, zip(*words, strict=False))))
    if shared and all(own[shared:] for own in words):
        key = " ".join(words[0][:shared]).strip(":= ")
        return shorten(key) or "condition", [" ".join(own[shared:]) for own in words]
    return "condition", list(titles)


def _known_condition(grid: Named, sought: Sought) -> tuple[str, list[str]]:
    """The condition in a lone grid's title, if it is one that a model needs."""
    for title in captions(grid) if sought.is_target(grid.name) else ():
        for key, value in _readings(title):
            if value and sought.names(key) and not sought.is_target(key):
                return key, [value]
    return "", []


def _readings(title: str) -> Iterator[tuple[str, str]]:
    key, (value,) = _condition([title])
    yield key, value
    first, _, rest = title.partition(" ")
    yield first.strip(":="), rest
    yield "condition", title


def _is_a_duration(text: str) -> bool:
    amount = _AMOUNT.fullmatch(text)
    return read_seconds(text) is not None or bool(amount and converts(amount["unit"], "s"))


def _columns(
    grids: Sequence[Named], marks: Marks, sought: Sought, has_readings: bool
) -> dict[str, list[str]]:
    """The columns that say which plate each grid is of, and under what condition."""
    condition = {marks.key: marks.titles} if marks.key else {}
    plates, is_needed = marks.plates, sought.names("plate")
    if not plates and not (marks.key and _are_distinct(marks.titles) and not is_needed):
        plates = next(filter(_are_distinct, (marks.titles * (not marks.key), marks.sheets)), [])
        if not plates and is_needed and has_readings:
            message = (
                f"The model tells its plates apart, but the grid from line {grids[0].grid.line} "
                "has no label. Put a title like 'Plate 3' above each plate's readings."
            )
            raise InputError.of("plate_layout", message, line=grids[0].grid.line, column="plate")
        if not plates and grids[1:] and not is_needed:
            plates = [str(k) for k in range(1, len(grids) + 1)]
    seen = set[tuple[str, str]]()
    for k, each in enumerate(grids if marks.plates else ()):
        if (own := (_plain(plates[k]), "".join(marks.titles[k : k + 1]))) in seen:
            message = (
                f"Plate {shorten(plates[k])} has a second grid of {quote(each.name)}, from line "
                f"{each.grid.line}. Give each a title that tells them apart, such as '48 h'."
            )
            raise InputError.of("plate_layout", message, line=each.grid.line, column=each.name)
        seen.add(own)
    return ({"plate": plates} if plates[1:] or (plates and is_needed) else {}) | condition


def _paired(
    grids: Sequence[Named], own: Marks, theirs: Marks, count: int, are_readings: bool
) -> Sequence[Named | None]:
    """The grid for each of `count` plates, or nothing if these are of other plates."""
    both = [
        (list(map(_plain, a)), list(map(_plain, b)))
        for a, b in zip(own[:3], theirs[:3], strict=True)
    ]
    shared = [(a, b) for a, b in both if set(a) & set(b)]
    if not shared:
        return grids if len(grids) == count and not (own.plates and theirs.plates) else []
    while shared[1:] and len(set(zip(*(a for a, _ in shared[:-1]), strict=True))) == len(grids):
        shared.pop()
    by_marks = dict(zip(zip(*(a for a, _ in shared), strict=True), grids, strict=True))
    wanted = list(zip(*(b for _, b in shared), strict=True))
    paired = [by_marks.get(marks) for marks in wanted]
    is_whole = sum(map(bool, paired)) == len(grids) if are_readings else all(paired)
    are_used = len(by_marks) == len(grids) and by_marks.keys() <= set(wanted)
    return paired if is_whole and are_used else []


def _is_a_map(grid: Named, sought: Sought) -> bool:
    return not (sought.is_target(grid.name) or grid.grid.read)


def _is_one_plates(grid: Named, most: Sequence[Named], maps: Sequence[Named]) -> bool:
    """Whether a lone map stands with one plate, while another plate has maps of its own."""
    homes = {_home(each) for each in most}
    return _home(grid) in homes and bool({_home(each) for each in maps} & homes - {_home(grid)})


def _home(grid: Named) -> str:
    return _plain(grid.plate) if grid.plate else f"sheet {grid.sheet}"


def _plain(label: str) -> str:
    return re.sub(r"(?<![\d.,:])0+(?=\d)", "", fold(label))


def _are_distinct(labels: Sequence[str]) -> bool:
    return len(set(map(_plain, labels))) == len(labels) > 0
