"""The bytes of a CSV file, as spreadsheets, instruments and people write one."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import charset_normalizer

from gpengine.errors import MOST_PROBLEMS, InputError, Notice
from gpengine.limits import Limits
from gpengine.tables.numerals import Status, read_number, writes_decimal_commas
from gpengine.tables.table import Table, check_size, column_names

Record = tuple[int, list[str]]
"""A line number, and the fields of the record that starts there."""

DELIMITERS = "\t;|,"  # The first wins a tie: commas also turn up inside numbers and headers.
SAMPLED_RECORDS = 50
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
CONTROL_CHARACTER = re.compile(r"[\x00-\x08]")


def read_csv(content: bytes, limits: Limits) -> Table:
    text = _decode(content)
    samples = {delimiter: _sample(text, delimiter) for delimiter in DELIMITERS}
    delimiter = max(DELIMITERS, key=lambda each: _records_that_fit(samples[each]))
    if not _records_that_fit(samples[delimiter]):
        delimiter = ","
    records = islice(_records(text, delimiter), _title_count(samples[delimiter]), None)
    header_line, header = next(records, (0, []))
    if not header:
        raise InputError.of("empty_file", "The file is empty. It needs a header and rows of data.")
    if _all_numbers(header):
        message = f"Line {header_line} holds numbers. Put a line of column names above it."
        raise InputError.of("no_header", message, line=header_line)
    check_size(0, _filled_width(header), limits)

    header = header[: max(_filled_width(header), limits.max_columns)]
    lines, rows = _body(records, len(header), limits)
    cells = list(zip(*rows, strict=True)) if rows else [() for _ in header]
    columns = {
        name: column
        for name, title, column in zip(
            column_names(header, header_line), header, cells, strict=True
        )
        if title.strip() or "".join(column).strip()
    }
    decimal_comma = delimiter != "," and writes_decimal_commas(cells, likely=delimiter == ";")
    return Table(columns, len(rows), lines, decimal_comma)


def _decode(content: bytes) -> str:
    if content.startswith(WORKBOOK_SIGNATURES):
        message = "This is an Excel workbook or a zip file. Save the sheet as CSV and use that."
        raise InputError.of("unsupported_format", message)
    # Offered every code page, the detector reads a short Windows header with µ or ° as Chinese.
    matches = charset_normalizer.from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        threshold=100,
        preemptive_behaviour=False,
    )
    # Its ranking can put Windows-1252 first, which would turn a valid UTF-8 µ into Âµ.
    match = min(matches, key=lambda each: "utf_8" not in each.could_be_from_charset, default=None)
    if match is None or CONTROL_CHARACTER.search(text := str(match)):
        message = "The file isn't text that can be read as a table. Save it as 'CSV UTF-8'."
        raise InputError.of("unsupported_format", message)
    return text.lstrip("\ufeff").rstrip("\x1a")


def _records(text: str, delimiter: str) -> Iterator[Record]:
    """The records that aren't empty."""
    # Unless it is strict, the reader lets an unclosed quote swallow the rest of the file.
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for fields in reader:
            if "".join(fields).strip():
                yield line, fields
            line = reader.line_num + 1
    except csv.Error as error:
        message = (
            f"Line {line} can't be split into cells ({error}). "
            'Look there for a stray or unclosed quote (").'
        )
        raise InputError.of("malformed_csv", message, line=line) from error


def _sample(text: str, delimiter: str) -> list[list[str]]:
    sample = []
    with suppress(InputError):
        for _, fields in islice(_records(text[:200_000], delimiter), SAMPLED_RECORDS):
            sample.append(fields)
    return sample


def _title_count(sample: list[list[str]]) -> int:
    """How many titles and comments stand above the header."""
    for count, fields in enumerate(sample):
        width = _filled_width(fields)
        comment = fields[0].startswith("#") and width < _filled_width(sample[-1])
        if width > 1 and not comment:
            return 0 if _all_numbers(fields) else count
    return 0


def _records_that_fit(sample: list[list[str]]) -> int:
    """How well a delimiter splits the file: the records that are as wide as their header."""
    table = sample[_title_count(sample) :]
    if not table or len(table[0]) < 2:
        return 0
    return sum(len(fields) > 1 and _filled_width(fields) <= len(table[0]) for fields in table)


def _filled_width(fields: list[str]) -> int:
    width = len(fields)
    while width and not fields[width - 1].strip():
        width -= 1
    return width


def _all_numbers(fields: list[str]) -> bool:
    filled = (field for field in fields if field.strip())
    return all(read_number(field).status is Status.NUMBER for field in filled)


def _body(
    records: Iterator[Record], width: int, limits: Limits
) -> tuple[list[int], list[list[str]]]:
    rows: list[list[str]] = []
    lines, overlong = [], []
    for line, fields in islice(records, limits.max_rows + 1):
        if len(fields) != width:
            if (filled := _filled_width(fields)) > width:
                overlong.append((len(rows) + 1, line, filled))
            fields = (fields + [""] * width)[:width]
        lines.append(line)
        rows.append(fields)
    check_size(len(rows), 0, limits)
    if overlong:
        notices = [
            Notice(
                "too_many_cells",
                f"Line {line} has {filled} cells, but the header has {width}. Name every column, "
                "and put quotes around a cell that holds the separator, such as a decimal comma.",
                row=row,
                line=line,
            )
            for row, line, filled in overlong[:MOST_PROBLEMS]
        ]
        raise InputError(notices, len(overlong))
    return lines, rows
