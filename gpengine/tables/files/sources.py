"""Every form in which a table can arrive."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gpengine.errors import InputError, Notice
from gpengine.limits import Limits
from gpengine.tables.cells import as_text, fold, quote
from gpengine.tables.files.csv_file import read_csv
from gpengine.tables.files.layout import ANY
from gpengine.tables.files.sought import Sought
from gpengine.tables.files.workbook import SIGNATURES, read_workbook
from gpengine.tables.problems import Problems
from gpengine.tables.table import Cells, Table, check_size, column_names


def read_table(source: Any, limits: Limits, sought: Sought = ANY) -> Table:
    """Read a CSV, TSV or Excel path or bytes, a frame, a dict of columns or a list of rows."""
    table = read_rows(source, limits, sought)
    if table.from_rows:  # A file's ragged lines wait, to be listed with its other problems.
        Problems(table).raise_any()
    return table


def read_rows(source: Any, limits: Limits, sought: Sought = ANY) -> Table:
    """As `read_table`, but an item that isn't a row keeps its place, so the rest are answered."""
    return next(read_blocks(source, limits, sought, limits.max_rows + 1))


def read_blocks(
    source: Any, limits: Limits, sought: Sought = ANY, rows_each: int = 20_000
) -> Iterator[Table]:
    """The table of `read_rows` in one or more blocks. Only a CSV or TSV file is split."""
    if isinstance(source, str | os.PathLike):
        source = _file_bytes(source)
    if not isinstance(source, bytes | bytearray | memoryview):
        yield _from_memory(source, limits)
    elif (content := bytes(source)).startswith(SIGNATURES):
        yield read_workbook(content, limits, sought)
    else:
        yield from read_csv(content, limits, sought, max(rows_each, 1))


def _from_memory(source: Any, limits: Limits) -> Table:
    if isinstance(source, Table):
        check_size(source.n_rows, len(source.columns), limits)
        return source
    if isinstance(source, Mapping):
        return _from_columns(list(source.items()), limits)
    if isinstance(source, list | tuple):
        return _from_rows(source, limits)
    if hasattr(source, "get_columns"):
        return _from_columns([(series.name, series) for series in source.get_columns()], limits)
    if hasattr(source, "iloc") and source.ndim == 2:
        return _from_columns(_pandas_columns(source), limits)
    raise InputError.of(
        "not_a_table",
        f"A {type(source).__name__} isn't a table. Pass the path of a CSV, TSV or Excel file, a "
        "pandas or Polars DataFrame, a dict of columns, or a list of rows that are dicts.",
    )


def is_column(value: object) -> bool:
    """Whether a dict's value is a whole column, rather than one cell."""
    if hasattr(value, "shape"):
        return bool(value.shape)
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)


def _file_bytes(path: str | os.PathLike[str]) -> bytes:
    try:
        return Path(path).expanduser().read_bytes()
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        hint = " To pass the text of a CSV, encode it as bytes." if "\n" in str(path) else ""
        message = f"Can't read the file {quote(path)}: {cause}.{hint}"
        raise InputError.of("unreadable_file", message) from error


def _pandas_columns(frame: Any) -> list[tuple[Any, Any]]:
    # A named index, as set_index and groupby leave, holds data that the user sees as a column.
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return [*((name, frame.index.get_level_values(name)) for name in named), *frame.items()]


def _from_columns(items: list[tuple[Any, Any]], limits: Limits) -> Table:
    check_size(0, len(items), limits)
    names = column_names(name for name, _ in items)
    for name, (_, values) in zip(names, items, strict=True):
        if not is_column(values) or len(getattr(values, "shape", (0,))) != 1:
            message = f"{quote(name)} must be a flat list or array, with one value for each row."
            raise InputError.of("not_a_table", message, column=name)
    lengths = [len(values) for _, values in items]
    n_rows = max(lengths, default=0)
    check_size(n_rows, len(items), limits)
    longest = names[lengths.index(n_rows)] if names else ""
    short = [
        Notice(
            "unequal_columns",
            f"{quote(name)} has {length} values, but {quote(longest)} has {n_rows}. "
            "Every column needs one value for each row.",
            column=name,
        )
        for name, length in zip(names, lengths, strict=True)
        if length < n_rows
    ]
    if short:
        raise InputError(short)
    return Table({n: _cells(values) for n, (_, values) in zip(names, items, strict=True)}, n_rows)


def _cells(values: Any) -> Cells:
    if not hasattr(values, "shape") or np.ma.is_masked(values):
        return list(values)
    dtype = str(values.dtype).lower()
    if dtype.startswith(("float", "int", "uint")) and dtype[-1].isdigit() and "128" not in dtype:
        array = np.asarray(values)
        if array.dtype.kind in "fiu":
            return array
    if hasattr(values, "to_list"):
        return values.to_list()
    # NumPy's tolist would turn nanosecond dates into integers.
    return list(values) if dtype.startswith(("date", "time")) else values.tolist()


def _from_rows(rows: Sequence[Any], limits: Limits) -> Table:
    check_size(len(rows), 0, limits)
    keys: dict[Any, Any] = {}
    strays, misshapen = [], {}
    for index, row in enumerate(rows):
        if type(row) is not dict and not isinstance(row, Mapping):
            strays.append(index)
            continue
        keys.update(row)
        if len(keys) > limits.max_columns:
            check_size(0, len(keys), limits)
    if strays:
        message = 'A row must pair column names with values, like {"lab": "A", "temp_c": 37}.'
        misshapen = dict.fromkeys(strays, Notice("not_a_row", message))
        rows = [{} if index in misshapen else row for index, row in enumerate(rows)]

    columns: dict[Any, list[Any]] = {}
    first_spellings: dict[str, Any] = {}
    for key in keys:
        cells = [row.get(key) for row in rows]
        first = first_spellings.setdefault(fold(as_text(key)), key)
        if first is not key and not any(key in row and first in row for row in rows):
            # Some rows write "lab" and others "Lab".
            pairs = zip(columns[first], cells, strict=True)
            columns[first] = [old if new is None else new for old, new in pairs]
        else:
            columns[key] = cells
    named = dict(zip(column_names(columns), columns.values(), strict=True))
    return Table(named, len(rows), from_rows=True, misshapen=misshapen)
