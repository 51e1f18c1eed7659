"""Several tables that stand side by side on one sheet."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from gpengine.errors import Choice, InputError
from gpengine.tables.cells import fold, listing, shorten
from gpengine.tables.files.layout import SAMPLED_RECORDS, filled_width, header_position, heads
from gpengine.tables.infer import headers
from gpengine.tables.table import Record

WIDEST = 1_000  # columns; a wider sheet is refused for that
MOST_OFFERED = 20


class Block(NamedTuple):
    columns: range
    line: int
    names: list[str]
    title: str
    lines: list[int]
    """Those of its rows."""


def refuse_several(sample: Sequence[Record]) -> None:
    """Raise an error that offers each table, unless they are plainly parts of one."""
    sample = [(line, fields[:WIDEST]) for line, fields in sample]
    rows = [fields for _, fields in sample]
    below = rows[header_position(rows[:SAMPLED_RECORDS]) :]
    spans = [part for span in _filled_spans(below) for part in _repeats(span, below[0])]
    blocks = [block for span in spans if spans[1:] and (block := _block(span, sample))]
    if len(blocks) < 2 or _are_one_table(blocks):
        return
    choices = [
        Choice(
            f"Columns {_letters(each.columns)}: {shorten(each.title or listing(each.names))}",
            {"sheet_columns": _letters(each.columns)},
        )
        for each in blocks[:MOST_OFFERED]
    ]
    if len({tuple(map(fold, block.names)) for block in blocks}) > 1:
        whole = range(spans[0].start, spans[-1].stop)
        choices.append(Choice("They are one table", {"sheet_columns": _letters(whole)}))
    message = (
        f"{len(blocks)} tables stand side by side, from line {blocks[0].line}. "
        "Name the columns of one in `sheet_columns`."
    )
    raise InputError.of("several_tables", message, line=blocks[0].line, choices=tuple(choices))


def _filled_spans(rows: Sequence[list[str]]) -> list[range]:
    """The stretches of columns between those that are empty all the way down."""
    width = max(map(filled_width, rows), default=0)
    is_filled = [any(j < len(row) and row[j].strip() for row in rows) for j in range(width)]
    runs = (list(run) for filled, run in groupby(range(width), is_filled.__getitem__) if filled)
    return [range(run[0], run[-1] + 1) for run in runs]


def _repeats(span: range, header: list[str]) -> list[range]:
    """The span, split where its headers start over, as dose, signal, dose, signal do."""
    names = [fold(name) for name in header[span.start : span.stop]]
    for size in range(2, len(span) // 2 + 1) if len(names) == len(span) else ():
        if len(span) % size == 0:
            parts = [names[start : start + size] for start in range(0, len(span), size)]
            if (names[0] and len({own[0] for own in parts}) == 1) or _are_alike(parts):
                return [span[start : start + size] for start in range(0, len(span), size)]
    return [span]


def _are_alike(parts: list[list[str]]) -> bool:
    """Whether they differ only by a word of each one's own, as dose WT, y WT, dose KO, y KO do."""
    stems = set()
    for names in parts:
        words = [set(re.findall(r"[^\W_]+", name[:200])) for name in names]
        stems.add(tuple(frozenset(own - set.intersection(*words)) for own in words))
    # Replicates, like WT 1, WT 2, KO 1, KO 2, have nothing but numbers left.
    are_named = all(own and not "".join(own).isdigit() for own in next(iter(stems)))
    is_summary = any(headers.names_a_statistic(name, name) for name in parts[0])
    return len(stems) == 1 and are_named and not is_summary


def _block(span: range, sample: Sequence[Record]) -> Block | None:
    own = [(line, fields[span.start : span.stop]) for line, fields in sample]
    own = [(line, fields) for line, fields in own if filled_width(fields)]
    rows = [fields for _, fields in own]
    at = header_position(rows[:SAMPLED_RECORDS])
    if len(rows) < at + 3 or not heads(rows[at], rows[at + 1 :]):
        return None
    title = " ".join(rows[at - 1]).strip() if at else ""
    names = [name.strip() for name in rows[at] if name.strip()]
    return Block(span, own[at][0], names, title, [line for line, _ in own[at + 1 :]])


def _are_one_table(blocks: Sequence[Block]) -> bool:
    """Whether empty columns only space out one table: its rows run across, under unlike names."""
    for one, other in pairwise(blocks):
        pairs = zip(one.names, other.names, strict=False)
        is_twin = len(one.names) == len(other.names) and all(
            headers.share_a_word(a, b) for a, b in pairs
        )
        shares = {*map(fold, one.names)} & {*map(fold, other.names)}
        fewer, more = sorted((one.lines, other.lines), key=len)
        runs_across = one.line == other.line and fewer[-1] == more[-1] and {*fewer} <= {*more}
        if is_twin or shares or not runs_across or (one.title and other.title):
            return False
    return True


def _letters(columns: range) -> str:
    from openpyxl.utils import get_column_letter

    return f"{get_column_letter(columns.start + 1)}:{get_column_letter(columns.stop)}"
