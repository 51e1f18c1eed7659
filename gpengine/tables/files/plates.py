"""Plate grids as one table: a row for each well, and a column for each kind of grid."""

from collections.abc import Container, Iterable, Sequence
from itertools import pairwise
from typing import Any

from gpengine.errors import InputError, LimitError, Notice
from gpengine.limits import Limits
from gpengine.tables.cells import fold, listing, quote
from gpengine.tables.files.grid_names import Named, named
from gpengine.tables.files.grids import LETTERS, ROWS_OF_PLATE, WIDE_ENOUGH, Grid, Well
from gpengine.tables.files.layout import ROWS_SHOWING_DECIMALS
from gpengine.tables.files.plate_labels import Plate, plates_of
from gpengine.tables.files.sheet_cells import SheetRow
from gpengine.tables.files.sought import Sought
from gpengine.tables.table import Table, check_size, column_names
from gpengine.tables.values.numerals import Status, read_number, writes_decimal_commas

Sheets = Sequence[tuple[str, Sequence[Grid]]]

SEARCHED_ROWS = 200  # for a first grid, which a plate reader may put under a long report
MOST_CELLS = 3_000_000
STRUCK = "excluded (struck out)"


def are_plates(sheets: Sheets, first_rows: Sequence[SheetRow], sought: Sought) -> bool:
    """Whether these grids are the file's data, and not a coincidence or a map beside a table."""
    grids = [grid for _, own in sheets for grid in own]
    if not grids or sought.replicates or sought.columns:
        return False
    if any(sought.names(each.name) for each in named(sheets, sought)):
        return True
    for header, row in pairwise(first_rows):
        under = (row.cells.get(j) for j, cell in header.cells.items() if sought.names(cell))
        if len(header.cells) > 1 and any(read_number(c).status is Status.NUMBER for c in under):
            return False
    return len(grids) > 1 or len(grids[0].numbers) >= WIDE_ENOUGH


def plate_rows(rows: Iterable[SheetRow], cells: int = 0) -> list[SheetRow]:
    """The rows that hold something. `cells` have been read from other sheets already."""
    kept = []
    for row in rows:
        if (cells := cells + len(row.cells)) > MOST_CELLS:
            message = f"The plates have more than {MOST_CELLS:,} cells in all. Send fewer."
            raise LimitError.of("too_many_rows", message, max=MOST_CELLS)
        kept += [row] * bool(row.cells)
    return kept


def plate_table(
    sheets: Sheets,
    sought: Sought,
    limits: Limits,
    delimiter: str | None = None,
    struck: Container[tuple[str, int, int]] = (),
) -> Table:
    """`struck` holds the sheet, line and column of each cell that is struck through."""
    by_name: dict[str, list[Named]] = {}
    for each in named(sheets, sought):
        by_name.setdefault(fold(each.name), []).append(each)
    kinds = {own[0].name: own for own in by_name.values()}
    check_size(0, len(kinds) + 1, limits)
    plates = plates_of(kinds, sought)
    target = next(filter(sought.is_target, kinds), None)
    wells, unmapped = _wells(plates, target, limits)

    names = [*plates[0].labels, "well"]
    columns: dict[str, list[Any]] = {name: [] for name in (*names, *kinds)}
    column_names([*names, *kinds])  # which refuses a grid that is named like one of the others
    lines: dict[str, list[int]] = {name: [] for name in kinds}
    marks = []
    for plate, own in zip(plates, wells, strict=True):
        grids = {name: plate.grids.get(name) for name in kinds}
        cells = {name: dict(each.grid.cells()) if each else {} for name, each in grids.items()}
        first = next(iter(plate.grids.values()))
        for well in own:
            for name, cell in (*plate.labels.items(), ("well", _well_name(well))):
                columns[name].append(cell)
            places = []
            for name, given in grids.items():
                places.append(((given or first).sheet, *(given or first).grid.place(well)))
                columns[name].append(cells[name].get(well))
                lines[name].append(places[-1][1])
            marks.append(STRUCK if struck and any(place in struck for place in places) else None)
    if any(marks):
        columns.setdefault("flag", marks)
    first_cells = (cell for own in columns.values() for cell in own[:ROWS_SHOWING_DECIMALS])
    return Table(
        columns,
        len(marks),
        lines[target or list(kinds)[-1]],
        writes_decimal_commas(first_cells, delimiter),
        delimiter=delimiter,
        cell_lines=lines,
        warnings=tuple(unmapped),
    )


def _wells(
    plates: Sequence[Plate], target: str | None, limits: Limits
) -> tuple[list[list[Well]], list[Notice]]:
    """Each plate's wells in order, and a warning for those that are read but in no map."""
    wells, unmapped, count = [], list[str](), 0
    for labels, plate in plates:
        _refuse_other_sizes(list(plate.values()))
        filled = {name: {well for well, _ in each.grid.cells()} for name, each in plate.items()}
        read = filled.pop(target or "", set())
        mapped = set[Well]().union(*filled.values()) if filled else read
        wells.append(sorted(mapped))
        check_size(count := count + len(mapped), 0, limits)
        prefix = "".join(f"{label} " for label in labels.values())
        unmapped += [prefix + _well_name(well) for well in sorted(read - mapped)]
    message = f"These wells have a reading, but no map says what is in them: {listing(unmapped)}."
    return wells, [Notice("wells_unmapped", f"{message} They are left out.")] * bool(unmapped)


def _refuse_other_sizes(grids: Sequence[Named]) -> None:
    """Refuse whole plates of two formats, such as a map of 96 wells beside 384 readings."""
    whole = [
        each
        for each in grids
        if each.grid.numbers.start == 1
        and len(each.grid.rows) == ROWS_OF_PLATE.get(len(each.grid.numbers))
    ]
    for each in whole:
        sizes = [len(own.grid.rows) * len(own.grid.numbers) for own in (each, whole[0])]
        if sizes[0] != sizes[1]:
            message = (
                f"{quote(each.name)}, from line {each.grid.line}, has {sizes[0]} wells, but "
                f"{quote(whole[0].name)} has {sizes[1]}. A plate's grids must be of one size."
            )
            raise InputError.of("plate_layout", message, line=each.grid.line, column=each.name)


def _well_name(well: Well) -> str:
    return f"{LETTERS[well[0]]}{well[1]}"
