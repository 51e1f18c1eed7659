"""Where a file's header is, and how the records below it become columns."""

from collections.abc import Iterable, Sequence
from statistics import median_high
from typing import Any

from gpengine.errors import InputError
from gpengine.limits import Limits
from gpengine.tables.table import Cells, Record, Table, Top, check_size, column_names
from gpengine.tables.values.numerals import Status, read_number

SAMPLED_RECORDS = 50
ROWS_SHOWING_HEADINGS = 8
ROWS_SHOWING_DECIMALS = 200


def filled_width(fields: Sequence[str]) -> int:
    width = len(fields)
    while width and not fields[width - 1].strip():
        width -= 1
    return width


def header_position(sample: Sequence[Sequence[str]]) -> int:
    """How many titles, comments and settings stand above the header in a file's first records."""
    first = _first_wide_record(sample)
    for position in range(first + 1, len(sample) - 1):
        header, below = sample[position], sample[position + 1 :]
        if _heads(header, below):
            width = median_high(map(filled_width, below))
            if all(_is_preamble(fields, header, width) for fields in sample[first:position]):
                first = position
    return first


def heading_lines(first: Sequence[Record]) -> list[int]:
    """The lines of the rows just below a header that look like more of it."""
    statuses = [[read_number(field).status for field in fields[:1000]] for _, fields in first]
    numeric = {j for row in statuses for j, status in enumerate(row) if status is Status.NUMBER}
    lines = []
    for (line, _), row in zip(first, statuses, strict=True):
        if Status.NUMBER in row or not any(row[j] is Status.WORD for j in numeric if j < len(row)):
            break
        lines.append(line)
    return lines


def check_header(header: Sequence[str], line: int, limits: Limits) -> None:
    if not header:
        raise InputError.of("empty_file", "The file is empty. It needs a header and rows of data.")
    check_size(0, filled_width(header), limits)
    if _statuses(header) == {Status.NUMBER}:
        message = f"Line {line} holds numbers. Put a line of column names above it."
        raise InputError.of("no_header", message, line=line)


def as_table(
    header: Sequence[str],
    top: Top,
    used: Iterable[int],
    cells: list[Any],
    lines: list[int],
    **facts: Any,
) -> Table:
    """The `used` columns, from the cells of all the rows in one list."""
    names = column_names(header, top.line, top.hint(min(top.heading_lines, default=None)))
    columns: dict[str, Cells] = {names[j]: cells[j :: len(header)] for j in used}
    typed = {name: title for name, title in zip(names, header, strict=True) if name in columns}
    return Table(columns, len(lines), lines, headers=typed, top=top, **facts)


def _first_wide_record(sample: Sequence[Sequence[str]]) -> int:
    for position, fields in enumerate(sample):
        width = filled_width(fields)
        comment = fields[0].startswith("#") and width < filled_width(sample[-1])
        if width > 1 and not comment:
            return 0 if _statuses(fields) == {Status.NUMBER} else position
    return 0


def _heads(header: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a record is all names, with a number under one of them."""
    if len(_filled(header)) < 2 or _statuses(header) != {Status.WORD}:
        return False
    return any(Status.NUMBER in _statuses(fields) for fields in below[:3])


def _is_preamble(fields: Sequence[str], header: Sequence[str], table_width: int) -> bool:
    """Whether a record can't be the header, or a row, of the table that lies below it."""
    filled, names = _filled(fields), _filled(header)
    is_setting = filled[0].endswith(":") and not (len(filled) > 1 and filled[1].endswith(":"))
    is_comment = filled[0].startswith("# ") or (filled[0][0] == "#" and len(filled) != len(names))
    if is_setting or is_comment:
        return True
    if len(filled) >= len(names):
        return False
    return filled_width(fields) < table_width or 2 * len(filled) <= len(names)


def _filled(fields: Sequence[str]) -> list[str]:
    return [text for field in fields if (text := field.strip())]


def _statuses(fields: Sequence[str]) -> set[Status]:
    return {read_number(field).status for field in _filled(fields[:1000])}
