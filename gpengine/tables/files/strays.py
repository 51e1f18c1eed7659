"""Cells on a sheet of plates that look like data, but lie in no grid."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from gpengine.errors import InputError
from gpengine.tables.cells import as_text, fold, quote
from gpengine.tables.files.grids import MOST_COLUMNS, WIDE_ENOUGH, Grid, is_number, letter_of
from gpengine.tables.files.sheet_cells import SheetRow
from gpengine.tables.infer import headers

TALL_ENOUGH = 4  # lines, for cells to be taken for a plate's

Lines = dict[int, dict[int, Any]]
"""Cells by line and column."""


def refuse_strays(rows: Sequence[SheetRow], grids: Sequence[Grid]) -> None:
    """Raise an error for the first such cells, so that none are lost unseen."""
    rest = _outside(rows, grids)
    found = (*_rows(rows, grids), *_edges(rest, grids), *_blocks(rest))
    for line, message in found:
        raise InputError.of("plate_layout", message, line=line)


def _outside(rows: Sequence[SheetRow], grids: Sequence[Grid]) -> Lines:
    rest = {row.line: dict(row.cells) for row in rows}
    for grid in grids:
        for line in (grid.line, *(row.line for row in grid.rows.values())):
            for j in range(grid.left - 1, grid.right + bool(grid.read)):
                rest[line].pop(j, None)
    return rest


def _rows(rows: Sequence[SheetRow], grids: Sequence[Grid]) -> Iterator[tuple[int, str]]:
    """A plate's row that lies in no grid, or that runs past its own."""
    inside = {(row.line, grid.left - 1): grid for grid in grids for row in grid.rows.values()}
    width = min([WIDE_ENOUGH, *(len(grid.numbers) for grid in grids)])
    by_line, corners = {r.line: r for r in rows}, {(grid.line, grid.left - 1) for grid in grids}
    for row in rows:
        for j, cell in row.cells.items():
            if (grid := inside.get((row.line, j))) is not None:
                past = row.cells.get(grid.right)
                if not grid.read and grid.right not in by_line[grid.line].cells and is_number(past):
                    message = (
                        f"Line {row.line} has {quote(past)} after the plate's last column, "
                        f"{grid.numbers[-1]}, so its cells may be out of place. Look for a "
                        "decimal comma, or head that column."
                    )
                    yield row.line, message
            elif letter_of(cell) is not None and all(j + k + 1 in row.cells for k in range(width)):
                before = (inside.get((row.line, k)) for k in range(j - MOST_COLUMNS - 1, j))
                if (row.line, j) in corners or any(own and own.right >= j for own in before):
                    continue  # a grid's name, or a map's own label
                message = (
                    f"Line {row.line} looks like the row {quote(cell)} of a plate, but isn't in a "
                    "grid. A grid has its column numbers in order (1, 2, 3…) and, right under "
                    "them, its rows in order (A, B, C…)."
                )
                yield row.line, message


def _edges(rest: Lines, grids: Sequence[Grid]) -> Iterator[tuple[int, str]]:
    """A value for each of a grid's columns or rows, unless it is a summary, or is mapped too."""
    mapped = {fold(g.corner or (g.titles[0][0] if g.titles else "")) for g in grids} - {""}
    for grid in grids:
        lines, span = [row.line for row in grid.rows.values()], range(grid.left, grid.right)
        edges = [
            (line, own.get(grid.left - 1), [own.get(j) for j in span])
            for line in (grid.line - 1, max(lines) + 1)
            if (own := rest.get(line)) and len(span) >= WIDE_ENOUGH
        ]
        edges += [
            (grid.line, rest[grid.line].get(j), [rest[line].get(j) for line in lines])
            for j in (grid.left - 2, grid.right)
            if len(lines) >= TALL_ENOUGH
        ]
        for line, head, cells in edges:
            name = "" if head is None else as_text(head).strip()
            if (
                None in cells
                or len(set(cells)) == 1
                or all(letter_of(c) is not None for c in cells)
            ):
                continue
            if fold(name) not in mapped and not headers.names_a_statistic(name, ""):
                message = (
                    f"From line {line}, {quote(name) if name else 'a line of values'} runs along "
                    "a grid's edge, where it can't be read. Give it as a grid of its own, with a "
                    "value for each well, or move it off the edge if it isn't needed."
                )
                yield line, message


def _blocks(rest: Lines) -> Iterator[tuple[int, str]]:
    """Lines of bare numbers one under another, as a grid that lost its labels leaves."""
    for is_bare, run in groupby(rest, lambda line: _has_bare_numbers(rest[line])):
        if is_bare and len(lines := list(run)) >= TALL_ENOUGH:
            message = (
                f"Lines {lines[0]} to {lines[-1]} look like a plate, but aren't a grid. Put the "
                "column numbers (1, 2, 3…) above them, and the row letters (A, B, C…) before them."
            )
            yield lines[0], message


def _has_bare_numbers(cells: dict[int, Any]) -> bool:
    starts = (j for j in cells if j - 1 not in cells)
    return any(all(is_number(cells.get(j + k)) for k in range(WIDE_ENOUGH)) for j in starts)
