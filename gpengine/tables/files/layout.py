"""Where a file's header is, and how the records below it become columns."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count, pairwise
from statistics import median_high
from typing import Any

from gpengine.errors import Choice, InputError
from gpengine.limits import Limits
from gpengine.tables.cells import fold
from gpengine.tables.files.sought import Sought
from gpengine.tables.table import Cells, Record, Table, Top, check_size, column_names
from gpengine.tables.values.numerals import Status, read_number
from gpengine.tables.values.written_units import are_units

ORDINALS = {1: "st", 2: "nd", 3: "rd"}
ANY = Sought()
SAMPLED_RECORDS = 50
MOST_SETTINGS = 2  # wide records with numbers in them
ROWS_SHOWING_HEADINGS = 8
ROWS_SHOWING_DECIMALS = 200


def filled_width(fields: Sequence[str]) -> int:
    width = len(fields)
    while width and not fields[width - 1].strip():
        width -= 1
    return width


def header_position(sample: Sequence[Sequence[str]], sought: Sought = ANY) -> int:
    """How many titles, comments and settings stand above the header in a file's first records."""
    first = _first_wide_record(sample)
    for position in range(first + 1, len(sample) - 1):
        header, below = sample[position], sample[position + 1 :]
        if heads(header, below) and not _is_sought(sample[first:], header, sought):
            width, above = median_high(map(filled_width, below)), sample[first:position]
            is_named = any(map(sought.names, header))
            is_no_header = Status.NUMBER in _statuses(above[0])
            if (
                all(_is_preamble(fields, header, width) for fields in above)
                or ((is_named or _are_settings(above[0], header)) and not _has_rows(above))
                or (is_named and is_no_header and not any(map(sought.names, above[0])))
            ):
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
    sought: Sought,
    **facts: Any,
) -> Table:
    """The `used` columns, from the cells of all the rows in one list."""
    try:
        hint = top.hint(min(top.heading_lines, default=None))
        names = column_names(_numbered(header, sought), top.line, hint)
    except InputError as error:
        adjacent = {a.strip() for a, b in pairwise(header) if a.strip() == b.strip()}
        raise InputError(
            replace(e, choices=_readings(e.column or "", header, e.column in adjacent))
            for e in error.errors
        ) from None
    columns: dict[str, Cells] = {names[j]: cells[j :: len(header)] for j in used}
    typed = {name: title for name, title in zip(names, header, strict=True) if name in columns}
    return Table(columns, len(lines), lines, headers=typed, top=top, **facts)


def _readings(name: str, header: Sequence[str], are_adjacent: bool) -> tuple[Choice, ...]:
    """What columns of one name may be."""
    numbers = range(1, [*map(fold, header)].count(fold(name)) + 1)
    names = {f"{name} #{k}": f"{k}{ORDINALS.get(k, 'th')} {name}" for k in numbers}
    apart = Choice("They are different columns", {"rename": names})
    return (*as_replicates(name) * are_adjacent, *[apart] * bool(names))


def as_replicates(name: str) -> tuple[Choice]:
    return (Choice("They are replicates of the target", {"replicate_columns": [name]}),)


def _numbered(header: Sequence[str], sought: Sought) -> list[str]:
    """The header, with a number after each name that may repeat."""
    shared = {name: count(1) for name in map(fold, sought.replicates)}
    repeats = Counter(map(fold, header))
    return [
        f"{name.strip()} #{next(shared[key])}"
        if (key := fold(name)) in shared and repeats[key] > 1
        else name
        for name in header
    ]


def _first_wide_record(sample: Sequence[Sequence[str]]) -> int:
    for position, fields in enumerate(sample):
        width = filled_width(fields)
        comment = fields[0].startswith("#") and width < filled_width(sample[-1])
        if width > 1 and not comment:
            return 0 if _statuses(fields) == {Status.NUMBER} else position
    return 0


def _is_sought(records: Sequence[Sequence[str]], rival: Sequence[str], sought: Sought) -> bool:
    """Whether the first record is a header, with as many of the needed names as its rival."""
    fields, least = records[0], max(sum(map(sought.names, rival)), 1)
    is_named = sum(map(sought.names, fields)) >= least
    return is_named and heads(fields, records[1:]) and not _are_keyed(fields)


def _are_keyed(fields: Sequence[str]) -> bool:
    """Whether a record has a key like `Operator:`, or a setting like `T=37`."""
    return any(text.endswith(":") or ": " in text or "=" in text for text in _filled(fields))


def _are_settings(fields: Sequence[str], header: Sequence[str]) -> bool:
    """Whether a record as wide as the names under it is of settings: names among their values."""
    has_values = any(text[0].isdigit() for text in _filled(fields)) or _are_keyed(fields)
    return has_values and not are_units(header)


def _has_rows(above: Sequence[Sequence[str]]) -> bool:
    """Whether the records above a header are a table of their own, and too many for settings."""
    return sum(Status.NUMBER in _statuses(f) and len(_filled(f)) > 2 for f in above) > MOST_SETTINGS


def heads(header: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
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
