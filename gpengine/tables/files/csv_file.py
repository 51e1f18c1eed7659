"""The bytes of a CSV or TSV file, as spreadsheets, instruments and people write one."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice

import charset_normalizer

from gpengine.errors import InputError, LimitError, Notice
from gpengine.limits import Limits
from gpengine.tables.files.layout import (
    ROWS_SHOWING_DECIMALS,
    ROWS_SHOWING_HEADINGS,
    SAMPLED_RECORDS,
    as_table,
    check_header,
    filled_width,
    header_position,
    heading_lines,
)
from gpengine.tables.files.ragged import Shape, swallows_rows
from gpengine.tables.table import Record, Table, Top, check_size
from gpengine.tables.values.numerals import writes_decimal_commas

DELIMITERS = "\t;|,"  # The first wins a tie: commas also turn up inside numbers and headers.
CONTROL_CHARACTERS = [chr(code) for code in range(9)]
NOT_TEXT = "The file isn't text that can be read as a table. Save it as 'CSV UTF-8' or XLSX."
LINE_END = re.compile(r"\r\n?|\n")
PIECE = 2**18
MOST_CELLS_IN_A_RECORD = 2**20


def read_csv(content: bytes, limits: Limits, rows_each: int) -> Iterator[Table]:
    """The table in blocks that have the same columns. There is always at least one."""
    text = _decode(content).lstrip("\ufeff").rstrip("\x1a")
    if any(character in text for character in CONTROL_CHARACTERS):
        raise InputError.of("unsupported_format", NOT_TEXT)
    samples = {delimiter: _sample(text, delimiter) for delimiter in DELIMITERS}
    fits = {delimiter: _records_that_fit(sample) for delimiter, sample in samples.items()}
    delimiter = max(DELIMITERS, key=fits.__getitem__) if any(fits.values()) else ","
    above = header_position(samples[delimiter])

    def body() -> Iterator[Record]:
        return islice(_records(text, delimiter), above + 1, above + 2 + limits.max_rows)

    header_line, header = next(islice(_records(text, delimiter), above, None), (0, []))
    check_header(header, header_line, limits)
    header = header[: max(filled_width(header), limits.max_columns)]
    used = _used_columns(header, body())
    first_rows = (fields[: len(header)] for _, fields in islice(body(), ROWS_SHOWING_DECIMALS))
    decimal_comma = writes_decimal_commas(chain.from_iterable(first_rows), delimiter)
    facts = {"decimal_comma": decimal_comma, "delimiter": delimiter}

    titles = list(islice(_records(text, delimiter), above))
    top = Top(header_line, titles, heading_lines(list(islice(body(), ROWS_SHOWING_HEADINGS))))
    shape = Shape(header, samples[delimiter][above + 1 :], delimiter)
    records, done = body(), 0
    while True:
        lines, cells, overlong = _block(islice(records, rows_each), len(header), shape)
        check_size(done + len(lines), 0, limits)
        if done and not lines:
            return
        yield as_table(header, top, used, cells, lines, misshapen=overlong, **facts)
        if len(lines) < rows_each:
            return
        done += rows_each


def _decode(content: bytes) -> str:
    # Judged on more than a character, a short header with µ or ° can rank the wrong encoding first.
    match = charset_normalizer.from_bytes(
        content,
        steps=1,
        chunk_size=1,
        threshold=100,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError.of("unsupported_format", NOT_TEXT)
    return str(match)


def _pieces(text: str) -> Iterator[str]:
    """Whole lines, a few at a time, since a StringIO takes four bytes for each character."""
    start = 0
    while start < len(text):
        line_end = LINE_END.search(text, start + PIECE)
        end = line_end.end() if line_end else len(text)
        yield text[start:end]
        start = end


def _records(text: str, delimiter: str) -> Iterator[Record]:
    """The records that aren't empty."""
    line = 1

    def pieces() -> Iterator[io.StringIO]:
        """The text's lines, refusing any record that is too long.

        The reader splits a whole record before any limit on columns can be checked.
        """
        cells, counted_line = 0, line
        for piece in _pieces(text):
            cells = piece.count(delimiter) + (cells if line == counted_line else 0)
            counted_line = line
            if cells > MOST_CELLS_IN_A_RECORD:
                message = "One line holds far too many cells. Check the file's line ends."
                raise LimitError.of("too_many_columns", message)
            yield io.StringIO(piece, newline="")

    # Unless it is strict, the reader lets an unclosed quote swallow the rest of the file.
    reader = csv.reader(
        chain.from_iterable(pieces()), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    try:
        for fields in reader:
            if reader.line_num > line and swallows_rows(fields, delimiter):
                raise csv.Error(f"a quoted cell takes in the rows down to line {reader.line_num}")
            if fields and (fields[0].strip() or "".join(fields).strip()):
                yield line, fields
            line = reader.line_num + 1
    except csv.Error as error:
        message = (
            f"Line {line} can't be split into cells ({error}). "
            'Look there for a stray or unclosed quote (").'
        )
        raise InputError.of("malformed_csv", message, line=line) from error


def _sample(text: str, delimiter: str) -> list[list[str]]:
    sample, start = [], text[:200_000]
    try:
        for _, fields in islice(_records(start, delimiter), SAMPLED_RECORDS):
            sample.append(fields)
    except InputError as error:
        # The lines past a stray quote still show the delimiter, under which it is then reported.
        rest = LINE_END.split(start)[error.errors[0].line or 0 :]
        split = (line.split(delimiter) for line in rest if '"' not in line)
        sample += islice(filter(filled_width, split), SAMPLED_RECORDS - len(sample))
    return sample


def _records_that_fit(sample: list[list[str]]) -> int:
    """How well a delimiter splits the file: the records that are as wide as their header."""
    table = sample[header_position(sample) :]
    if not table or len(table[0]) < 2:
        return 0
    return sum(len(fields) > 1 and filled_width(fields) <= len(table[0]) for fields in table)


def _used_columns(header: list[str], body: Iterator[Record]) -> list[int]:
    """The columns that have a name, or a value anywhere in the file."""
    unused = {j for j, title in enumerate(header) if not title.strip()}
    while unused and (record := next(body, None)):
        fields = record[1]
        unused = {j for j in unused if j >= len(fields) or not fields[j].strip()}
    return [j for j in range(len(header)) if j not in unused]


def _block(
    records: Iterator[Record], width: int, shape: Shape
) -> tuple[list[int], list[str], dict[int, Notice]]:
    # A list kept for each row would double the time, through the garbage collector.
    cells: list[str] = []
    lines, overlong = list[int](), {}
    for line, fields in records:
        if len(fields) != shape.plain_length:
            if fault := shape.fault(line, fields):
                overlong[len(lines)] = fault
            fields = (fields + [""] * width)[:width]
        lines.append(line)
        cells += fields
    return lines, cells, overlong
