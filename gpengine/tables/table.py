"""A table as it was given: named columns of cells that have no types yet."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import InputError, LimitError, Notice
from gpengine.limits import Limits
from gpengine.tables.cells import as_text, fold, quote, shorten, unguarded

Cells = Sequence[Any] | NDArray[Any]


Record = tuple[int, list[str]]
"""A line number, and the fields of the record that starts there."""


class Form(NamedTuple):
    """What is known about a column before its cells are read as numbers."""

    unit: str | None = None
    """That of a bare number. Cells that have their own are converted to it."""
    is_numeric: bool = False
    is_time_axis: bool = False
    """Whether any dates in it are numbers."""
    date_order: Literal["dmy", "mdy"] | None = None
    usual_order: Literal["ymd", "dmy", "mdy"] | None = None
    """If the column must hold dates, the order that a model's own table wrote them in."""
    is_result: bool = False
    limits: tuple[float | None, ...] = (None, None)
    """What words like BLQ and TNTC stand for, in a column of results."""


@dataclass(frozen=True)
class Top:
    """What surrounds a file's header, for messages that explain a failure."""

    line: int = 0
    above: Sequence[Record] = ()
    heading_lines: Sequence[int] = ()
    """The first rows' lines, for as long as they have words over numbers, and no number."""

    def hint(self, line: int | None) -> str:
        if line not in self.heading_lines:
            return ""
        return (
            f" Line {line} holds no numbers, so it may be units, a second row of names, or the "
            "header under a title. If so, leave one line of names at the top of the file."
        )


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns without types. Each is a list of cells, or an array of plain numbers."""

    columns: Mapping[str, Cells]
    n_rows: int
    lines: Sequence[int] | None = None
    """The line of the file on which each row starts."""
    decimal_comma: bool = False
    """Whether the file writes one and a half as 1,5."""
    from_rows: bool = False
    """Whether each row named its own columns, so that an absent column is each row's blank."""
    delimiter: str | None = None
    """What separates the cells of a text file."""
    headers: Mapping[str, str] = field(default_factory=dict)
    """A file's headers as typed, by the trimmed names in `columns`."""
    misshapen: Mapping[int, Notice] = field(default_factory=dict)
    """By index, the rows that don't fit the columns, and why. Their cells can't be trusted."""
    top: Top = Top()
    merged: Mapping[str, Set[int]] = field(default_factory=dict)
    """By column, the lines whose cell is merged with one in a row above, and repeats it."""
    hidden: Set[int] = frozenset()
    """The lines that a workbook hides or filters out."""
    struck: Mapping[str, Set[int]] = field(default_factory=dict)
    """By column, the lines whose cell is struck through."""
    case_sensitive: Set[str] = frozenset()
    """The columns whose labels differ by case."""
    forms: Mapping[str, Form] = field(default_factory=dict)
    cell_lines: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """By column, each cell's line, where a row's cells lie in several grids."""
    warnings: tuple[Notice, ...] = ()
    """What reading the file left out."""
    means: str | None = None
    """The column that was worked out from replicates, and so is none of them."""

    def __len__(self) -> int:
        return self.n_rows

    def take(self, indices: NDArray[np.intp]) -> "Table":
        positions = indices.tolist()
        columns = {
            name: cells[indices] if isinstance(cells, np.ndarray) else [cells[i] for i in positions]
            for name, cells in self.columns.items()
        }
        lines = None if self.lines is None else [self.lines[i] for i in positions]
        misshapen = {k: self.misshapen[i] for k, i in enumerate(positions) if i in self.misshapen}
        cell_lines = {name: [own[i] for i in positions] for name, own in self.cell_lines.items()}
        taken: dict[str, Any] = {"lines": lines, "misshapen": misshapen, "cell_lines": cell_lines}
        return replace(self, columns=columns, n_rows=len(positions), **taken)

    def line_of(self, index: int, column: str | None) -> int | None:
        lines = self.cell_lines.get(column or "", self.lines)
        return None if lines is None else lines[index]

    def renamed(self, names: Mapping[str, str]) -> "Table":
        """The table with new names for some columns. Two that would share one are an error."""
        if all(old == new for old, new in names.items()):
            return self
        now = dict(
            zip(self.columns, column_names(names.get(n, n) for n in self.columns), strict=True)
        )
        parts: dict[str, Any] = {
            part: {now[name]: each for name, each in getattr(self, part).items() if name in now}
            for part in ("columns", "headers", "merged", "struck", "cell_lines")
        }
        return replace(self, **parts)


def match_columns(wanted: Iterable[str], present: Iterable[str]) -> dict[str, str]:
    """Pair names exactly, then by case and spacing unless that leaves doubt (`T` and `t`)."""
    wanted, spare = list(dict.fromkeys(wanted)), dict.fromkeys(present)
    matches = {name: name for name in wanted if name in spare}
    if len(matches) == len(wanted):
        return matches
    offers: dict[str, list[str]] = {}
    for name in spare:
        if name not in matches:
            offers.setdefault(fold(name), []).append(name)
    seekers = {name: fold(name) for name in wanted if name not in matches}
    rivals = Counter(seekers.values())
    for name, key in seekers.items():
        if rivals[key] == 1 and len(offers.get(key, ())) == 1:
            matches[name] = offers[key][0]
    return matches


def column_names(headers: Iterable[object], line: int | None = None, hint: str = "") -> list[str]:
    """Trimmed, distinct names. A blank header gets the name that pandas gives it."""
    titles = (unguarded(as_text(header)).strip() for header in headers)
    names = [title or f"Unnamed: {i}" for i, title in enumerate(titles)]
    repeats = [
        Notice(
            "duplicate_column",
            f"{count} columns are headed {quote(name)}. Give each its own name.{hint}",
            line=line,
            column=shorten(name),
        )
        for name, count in Counter(names).items()
        if count > 1
    ]
    if repeats:
        raise InputError(repeats)
    return names


def check_size(n_rows: int, n_columns: int, limits: Limits) -> None:
    if n_rows > limits.max_rows:
        raise LimitError.of(
            "too_many_rows",
            f"The table has more than {limits.max_rows:,} rows, the limit (max_rows). Send fewer.",
            max=limits.max_rows,
        )
    if n_columns > limits.max_columns:
        raise LimitError.of(
            "too_many_columns",
            f"The table has more than {limits.max_columns:,} columns, the limit (max_columns). "
            "Remove those that the model doesn't need.",
            max=limits.max_columns,
        )
