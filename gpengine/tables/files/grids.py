"""Finds the plate grids on a sheet: column numbers over rows that are lettered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import Any

from gpengine.tables.cells import as_text
from gpengine.tables.files.sheet_cells import SheetRow
from gpengine.tables.values.numerals import Status, read_number

ROWS_OF_PLATE = {3: 2, 4: 3, 6: 4, 8: 6, 12: 8, 24: 16, 48: 32}
"""By its columns, from 6 wells to 1,536."""
LETTERS = [*ascii_uppercase, *(f"A{letter}" for letter in "ABCDEF")]
FEWEST_COLUMNS, FEWEST_ROWS = 3, 2
MOST_COLUMNS = max(ROWS_OF_PLATE)
FEWEST_UNLETTERED = 12  # columns, for a grid with no row letters
TITLE_ROWS = 12
WIDE_ENOUGH = 6  # columns, for a grid that is alone, and for a stray row to be taken for a plate's

_NUMBERS: dict[Any, int] = {
    spelled: n
    for n in range(1, MOST_COLUMNS + 1)
    for spelled in (n, str(n), f"{n:02}", f"{n}.0", f"{n},0")
}
_LETTERS = {letter: index for index, letter in enumerate(LETTERS)}

Well = tuple[int, int]
"""Its row from 0, and its column's number."""


@dataclass
class Grid:
    line: int
    left: int
    """The sheet's column of its first wells. The letters are just before it."""
    numbers: range
    corner: str
    read: str = ""
    """What a plate reader wrote after each row, such as a wavelength."""
    titles: list[list[str]] = field(default_factory=list)
    """The cells of the lines above it, nearest first."""
    rows: dict[int, SheetRow] = field(default_factory=dict)
    """By the plate's row."""

    @property
    def right(self) -> int:
        return self.left + len(self.numbers)

    def cells(self) -> Iterator[tuple[Well, Any]]:
        for index, row in self.rows.items():
            for j, number in enumerate(self.numbers, self.left):
                if (cell := row.cells.get(j)) is not None:
                    yield (index, number), cell

    def place(self, well: Well) -> tuple[int, int]:
        """The line and the column of a well's cell, or of the header if the grid lacks its row."""
        row = self.rows.get(well[0])
        return row.line if row else self.line, self.left + well[1] - self.numbers.start


def find_grids(rows: Sequence[SheetRow]) -> list[Grid]:
    """The grids in reading order. `rows` are those that hold something."""
    grids: list[Grid] = []
    taken: dict[int, set[int]] = {}
    for at, row in enumerate(rows):
        start = 0
        for left, numbers in _runs(row):
            if left in taken.get(row.line, ()):
                continue
            corner = as_text(row.cells.get(left - 1, "")).strip()
            head = Grid(row.line, left, numbers, corner)
            for grid in (found := _lettered(head, rows, at) or _unlettered(head, rows, at, start)):
                grid.titles = _titles(rows, at, range(start, grid.right), taken)
            span = range(left - 1, head.right + 1)
            for line in {own.line for grid in found for own in (row, *grid.rows.values())}:
                taken.setdefault(line, set()).update(span)
            grids += found
            start = head.right if found else start
    return grids


def _runs(row: SheetRow) -> Iterator[tuple[int, range]]:
    """Each stretch of cells that count up by one, with no other number on either side."""
    cells = row.cells
    numbers = {j: n for j, cell in cells.items() if (n := _number(cell)) is not None}
    for left in sorted(j for j in numbers if j and numbers.get(j - 1) is None):
        size = 1
        while numbers.get(left + size) == numbers[left] + size:
            size += 1
        corner, after = cells.get(left - 1), cells.get(left + size)
        may_be_named = numbers[left] == 1 and size >= WIDE_ENOUGH  # by a wavelength
        is_apart = not (is_number(after) or (is_number(corner) and not may_be_named))
        if size >= FEWEST_COLUMNS and is_apart:
            yield left, range(numbers[left], numbers[left] + size)


def _lettered(head: Grid, rows: Sequence[SheetRow], at: int) -> list[Grid]:
    """The grid under a header: or one for each read, where every letter has several rows."""
    has_reads = not {head.right, head.right + 1} & rows[at].cells.keys()
    own: list[tuple[int, str, SheetRow]] = []
    for k in range(at + 1, len(rows)):
        row, last = rows[k], own[-1][0] if own else -1
        mark, read = row.cells.get(head.left - 1), row.cells.get(head.right) if has_reads else None
        index = last if mark is None and read is not None and own else letter_of(mark)
        if last == 25 and mark == "a":  # some readers go on from Z to a
            index = 26
        elif last > 25 and index is not None and index < 6:
            index += 26
        if index is None or (index <= last and mark is not None):
            break
        is_empty = not any(j in row.cells for j in range(head.left, head.right))
        if index > last + 1 and (is_empty or any(left <= head.left for left, _ in _runs(row))):
            break  # the title or the corner of the next grid, such as y
        own.append((index, "" if read is None else as_text(read).strip(), row))
    letters = sorted({index for index, *_ in own})
    if len(letters) < FEWEST_ROWS or letters[1] != letters[0] + 1:
        return []
    if letter_of(head.corner) == letters[0] - 1:  # a row whose readings happen to count up
        return []
    reads = [read for index, read, _ in own if index == letters[0]]
    if len(set(reads)) < len(reads) or [read for _, read, _ in own] != reads * len(letters):
        if len(own) > len(letters):
            return []
        own, reads = [(index, "", row) for index, _, row in own], [""]
    each = {read: Grid(head.line, head.left, head.numbers, head.corner, read) for read in reads}
    for index, read, row in own:
        each[read].rows[index] = row
    return list(each.values())


def _unlettered(head: Grid, rows: Sequence[SheetRow], at: int, start: int) -> list[Grid]:
    """A whole plate with no letters, as some readers write it. Nothing else names its rows."""
    count = ROWS_OF_PLATE.get(len(head.numbers), 0)
    if (
        head.numbers.start != 1
        or is_number(head.corner)
        or len(head.numbers) < FEWEST_UNLETTERED
        or not count
    ):
        return []
    span, below = range(head.left, head.right), rows[at + 1 : at + 2 + count]
    are_filled = [2 * sum(j in row.cells for j in span) > len(span) for row in below]
    are_named = [any(j in row.cells for j in range(start, head.left)) for row in below[1:count]]
    is_more = are_filled[count:] == [True] and not any(_runs(below[count]))
    if are_filled[:count] != [True] * count or any(are_named) or is_more:
        return []
    is_named = head.left - 1 not in below[0].cells  # else it heads a temperature or a time
    corner, own = head.corner * is_named, dict(enumerate(below[:count]))
    return [Grid(head.line, head.left, head.numbers, corner, rows=own)]


def _titles(
    rows: Sequence[SheetRow], at: int, span: range, taken: dict[int, set[int]]
) -> list[list[str]]:
    titles = []
    for row in reversed(rows[max(at - TITLE_ROWS, 0) : at]):
        if not taken.get(row.line, set()).isdisjoint(span):
            break
        cells = [row.cells[j] for j in span if j in row.cells]
        if cells and as_text(cells[0]).strip().lower() == "plate:":  # with its settings after it
            cells = cells[:2]
        if cells and sum(map(is_number, cells)) < FEWEST_COLUMNS:
            titles.append(list(dict.fromkeys(as_text(cell).strip() for cell in cells)))
    return titles


def _number(cell: object) -> int | None:
    is_plain = type(cell) in (str, int, float)
    return _NUMBERS.get(cell.strip() if isinstance(cell, str) else cell) if is_plain else None


def letter_of(cell: object) -> int | None:
    return _LETTERS.get(cell.strip().upper()) if isinstance(cell, str) else None


def is_number(cell: object) -> bool:
    return read_number(cell).status is Status.NUMBER
