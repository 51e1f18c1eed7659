"""A sheet's merged ranges, whose value is saved in the first cell but meant for all."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from gpengine.errors import InputError, LimitError
from gpengine.tables.cells import as_text, quote, shorten
from gpengine.tables.files.layout import ROWS_SHOWING_HEADINGS, as_replicates, heading_lines
from gpengine.tables.files.sheet_cells import SheetRow
from gpengine.tables.files.sought import Sought
from gpengine.tables.infer.headers import replicate_stem
from gpengine.tables.table import match_columns

MOST_MERGED_CELLS = 2_000_000
MOST_HEADER_LINES = 3


class Merge(NamedTuple):
    """Lines count from 1 and columns from 0, and both ends are included."""

    top: int
    bottom: int
    left: int
    right: int
    value: Any


def read_merges(
    areas: Iterable[tuple[int, int, int, int]], rows: Sequence[SheetRow]
) -> list[Merge]:
    cells = {row.line: row.cells for row in rows}
    return [Merge(*area, cells.get(area[0], {}).get(area[2])) for area in areas]


def header_rows(top: SheetRow, rows: Sequence[SheetRow], merges: Sequence[Merge]) -> list[SheetRow]:
    """The row of names, with those next to it that merges show to be part of the header."""
    merges = [m for m in merges if m.value is not None and m.bottom - m.top < MOST_HEADER_LINES]
    crossing = [m for m in merges if m.top <= top.line <= m.bottom]
    lines = {top.line, *(m.top for m in crossing), *(m.bottom for m in crossing)}
    below = [(row.line, row.texts) for row in _after(rows, top.line)[:ROWS_SHOWING_HEADINGS]]
    if any(m.right > m.left for m in crossing):
        lines.update(heading_lines(below)[:1])
    repeats = len(set(map(as_text, top.cells.values()))) < len(top.cells)
    for m in (m for m in merges if m.bottom == top.line - 1 and m.right > m.left):
        under = (as_text(cell) for j, cell in top.cells.items() if m.left <= j <= m.right)
        if repeats or {*map(replicate_stem, under)} == {""}:
            lines.add(top.line - 1)
    first, last = min(lines), max(lines)
    return [row for row in rows if first <= row.line <= last]


def header_names(
    rows: Sequence[SheetRow], used: Sequence[int], merges: Sequence[Merge], sought: Sought
) -> list[str]:
    """A name that spans several columns is added where their own repeat, or only number them."""
    texts = [{j: as_text(cell) for j, cell in row.cells.items()} for row in rows]
    shared: list[dict[int, str]] = [{} for _ in rows]
    for merge, indices, columns in _covered(merges, rows, used):
        if len(columns) > 1 and merge.value is not None:
            texts[indices[0]].pop(merge.left, None)
            shared[indices[0]].update(dict.fromkeys(columns, as_text(merge.value)))
    own, spanning = (
        [" ".join(line[j] for line in lines if j in line) for j in used]
        for lines in (texts, shared)
    )
    counts = Counter(own)
    names = [
        f"{over} {name}".strip()
        if over and (counts[name] > 1 or not name or replicate_stem(name) == "")
        else name
        for over, name in zip(spanning, own, strict=True)
    ]
    for name, count in Counter(names).items():
        if count > 1 and name and name in spanning and not match_columns(sought.replicates, [name]):
            message = f"The header {quote(name)} is merged over {count} columns. Name each one."
            where = {"line": rows[0].line, "column": shorten(name)}
            raise InputError.of("duplicate_column", message, **where, choices=as_replicates(name))
    return names


def fill(
    body: Sequence[SheetRow], used: Sequence[int], merges: Sequence[Merge]
) -> dict[int, set[int]]:
    """Give each cell its range's value. Returns, by column, the lines that repeat a row above."""
    repeats: dict[int, set[int]] = {}
    for merge, indices, columns in _covered(merges, body, used):
        for index in indices:
            body[index].cells.update(dict.fromkeys(columns, merge.value))
        for j in columns if merge.value is not None else ():
            repeats.setdefault(j, set()).update(body[index].line for index in indices[1:])
    return repeats


def spread(
    marked: dict[int, set[int]],
    body: Sequence[SheetRow],
    used: Sequence[int],
    merges: Sequence[Merge],
) -> None:
    """Mark every cell of a range whose first cell is marked. `marked` holds lines by column."""
    whole = [merge for merge in merges if merge.top in marked.get(merge.left, ())]
    for _, indices, columns in _covered(whole, body, used):
        for j in columns:
            marked.setdefault(j, set()).update(body[index].line for index in indices)


def _after(rows: Sequence[SheetRow], line: int) -> Sequence[SheetRow]:
    return rows[bisect_right(rows, line, key=lambda row: row.line) :]


def _covered(
    merges: Iterable[Merge], rows: Sequence[SheetRow], used: Sequence[int]
) -> Iterator[tuple[Merge, range, Sequence[int]]]:
    """Each range that starts among these rows, with the rows and columns that it covers."""
    lines, cells = [row.line for row in rows], 0
    for merge in merges:
        indices = range(bisect_left(lines, merge.top), bisect_right(lines, merge.bottom))
        columns = used[bisect_left(used, merge.left) : bisect_right(used, merge.right)]
        if not (indices and columns) or merge.top < lines[0]:
            continue
        if (cells := cells + len(indices) * len(columns)) > MOST_MERGED_CELLS:
            message = f"Merged ranges cover more than {MOST_MERGED_CELLS:,} cells. Unmerge them."
            raise LimitError.of("workbook_too_large", message)
        yield merge, indices, columns
