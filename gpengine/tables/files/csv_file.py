"""The bytes of a CSV or TSV file, as spreadsheets, instruments and people write one."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

import charset_normalizer

from gpengine.errors import InputError, LimitError, Notice
from gpengine.limits import Limits
from gpengine.tables.files.grids import find_grids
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
from gpengine.tables.files.plates import SEARCHED_ROWS, are_plates, plate_rows, plate_table
from gpengine.tables.files.ragged import Shape, swallows_rows
from gpengine.tables.files.sheet_cells import SheetRow
from gpengine.tables.files.side_by_side import refuse_several
from gpengine.tables.files.sought import Sought
from gpengine.tables.files.strays import refuse_strays
from gpengine.tables.table import Record, Table, Top, check_size
from gpengine.tables.values.numerals import writes_decimal_commas

DELIMITERS = "\t;|,"  # The first wins a tie: commas also turn up inside numbers and headers.
CONTROL_CHARACTERS = [chr(code) for code in range(9)]
NOT_TEXT = (
    "The file isn't text that can be read as a table. Save it as 'CSV UTF-8' or XLSX, or name its "
    "code page in `encoding`."
)
SAMPLED_TEXT = 200_000
LINE_END = re.compile(r"\r\n?|\n")
PIECE = 2**18
MOST_CELLS_IN_A_RECORD = 2**20


def read_csv(content: bytes, limits: Limits, sought: Sought, rows_each: int) -> Iterator[Table]:
    """The table in blocks that have the same columns. There is always at least one."""
    text = _decode(content, sought).lstrip("\ufeff").rstrip("\x1a")
    if any(character in text for character in CONTROL_CHARACTERS):
        raise InputError.of("unsupported_format", NOT_TEXT)
    samples = {delimiter: _sample(text, delimiter, sought.span) for delimiter in DELIMITERS}
    for delimiter, sample in samples.items():
        first_rows = list(map(_as_row, sample)) if delimiter in text[:SAMPLED_TEXT] else []
        if are_plates([("", find_grids(first_rows))], first_rows, sought):
            rows = plate_rows(map(_as_row, _records(text, delimiter)))
            refuse_strays(rows, grids := find_grids(rows))
            yield plate_table([("", grids)], sought, limits, delimiter)
            return
    starts = {d: [fields for _, fields in own[:SAMPLED_RECORDS]] for d, own in samples.items()}
    fits = {delimiter: _records_that_fit(start, sought) for delimiter, start in starts.items()}
    delimiter = max(DELIMITERS, key=fits.__getitem__) if any(fits.values()) else ","
    if sought.span is None:
        refuse_several(samples[delimiter])
    yield from _blocks(text, delimiter, starts[delimiter], limits, sought, rows_each)


def _blocks(
    text: str,
    delimiter: str,
    start: list[list[str]],
    limits: Limits,
    sought: Sought,
    rows_each: int,
) -> Iterator[Table]:
    above, whole = header_position(start, sought), partial(_records, text, delimiter, sought.span)

    def body() -> Iterator[Record]:
        return islice(whole(), above + 1, above + 2 + limits.max_rows)

    header_line, header = next(islice(whole(), above, None), (0, []))
    check_header(header, header_line, limits)
    header = header[: max(filled_width(header), limits.max_columns)]
    used = _used_columns(header, body())
    first_rows = (fields[: len(header)] for _, fields in islice(body(), ROWS_SHOWING_DECIMALS))
    decimal_comma = writes_decimal_commas(chain.from_iterable(first_rows), delimiter)
    facts = {"decimal_comma": decimal_comma, "delimiter": delimiter}

    titles = list(islice(whole(), above))
    top = Top(header_line, titles, heading_lines(list(islice(body(), ROWS_SHOWING_HEADINGS))))
    shape = Shape(header, start[above + 1 :], delimiter)
    records, done = body(), 0
    while True:
        lines, cells, overlong = _block(islice(records, rows_each), len(header), shape)
        check_size(done + len(lines), 0, limits)
        if done and not lines:
            return
        yield as_table(header, top, used, cells, lines, sought, misshapen=overlong, **facts)
        if len(lines) < rows_each:
            return
        done += rows_each


def _as_row(record: Record) -> SheetRow:
    return SheetRow(record[0], {j: cell for j, cell in enumerate(record[1]) if cell.strip()})


def _decode(content: bytes, sought: Sought) -> str:
    if sought.encoding is not None:
        try:
            return content.decode(sought.encoding)
        except UnicodeError as error:
            message = f"The file isn't text in {sought.encoding}. Check `encoding`."
            raise InputError.of("unsupported_format", message, field="encoding") from error
    # Judged on more than a character, a short header with µ or ° can rank the wrong encoding first.
    match = charset_normalizer.from_bytes(
        content,
        steps=1,
        chunk_size=1,
        threshold=100,
        cp_isolation=["utf_8", "utf_16", codecs.lookup(sought.code_page).name],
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


def _records(text: str, delimiter: str, span: range | None = None) -> Iterator[Record]:
    """The records that aren't empty, within a `span` of columns if there is one."""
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
            if span is not None:
                fields = fields[span.start : span.stop]
            if fields and (fields[0].strip() or "".join(fields).strip()):
                yield line, fields
            line = reader.line_num + 1
    except csv.Error as error:
        message = (
            f"Line {line} can't be split into cells ({error}). "
            'Look there for a stray or unclosed quote (").'
        )
        raise InputError.of("malformed_csv", message, line=line) from error


def _sample(text: str, delimiter: str, span: range | None) -> list[Record]:
    sample, start = [], text[:SAMPLED_TEXT]
    try:
        for record in islice(_records(start, delimiter, span), SEARCHED_ROWS):
            sample.append(record)
    except InputError as error:
        # The lines past a stray quote still show the delimiter, under which it is then reported.
        done = error.errors[0].line or 0
        rest = enumerate(LINE_END.split(start)[done:], done + 1)
        split = ((line, own.split(delimiter)) for line, own in rest if '"' not in own)
        sample += islice((r for r in split if filled_width(r[1])), SEARCHED_ROWS - len(sample))
    return sample


def _records_that_fit(sample: list[list[str]], sought: Sought) -> int:
    """How well a delimiter splits the file: the records that are as wide as their header."""
    table = sample[header_position(sample, sought) :]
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
