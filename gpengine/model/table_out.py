"""A table of conditions, returned with its forecasts beside it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gpengine.errors import InputError, Notice
from gpengine.limits import Limits
from gpengine.model.results import FIGURES, Forecast
from gpengine.tables import ReadingOptions, Sought, Table, read_blocks
from gpengine.tables.cells import fold, quote
from gpengine.tables.query.encoder import as_rows
from gpengine.tables.table import Cells
from gpengine.tables.values.meanings import as_meant

LONGEST_PREFIX = 100
BLOCK_ROWS = 10_000


def blocks_of(
    rows: Any,
    file_limits: Limits,
    sought: Sought,
    limits: Limits,
    quantiles: int,
    progress: Callable[[float], None] | None,
) -> Iterator[Table]:
    """Read a table in blocks that are each within the `limits` of one forecast."""
    size = max(1, min(BLOCK_ROWS, limits.max_rows, limits.max_values // max(quantiles, 1)))
    if (lines := _count_lines(rows)) > file_limits.max_rows + 1:
        for _ in read_blocks(as_rows(rows), file_limits, sought):  # to refuse it before any work
            pass
    for block in read_blocks(as_rows(rows), file_limits, sought, size):
        if len(block) <= size:
            yield block
        else:
            yield from map(
                block.take, np.split(np.arange(len(block)), range(size, len(block), size))
            )
        if progress and lines and block.lines and block.delimiter:
            progress(min(block.lines[-1] / lines, 1.0))
    if progress:
        progress(1.0)


def _count_lines(rows: Any) -> int:
    with suppress(OSError, TypeError, ValueError):  # the reader reports a file that can't be read
        if not isinstance(rows, bytes) and not Path(rows).is_file():  # a pipe is read only once
            return 0
        content = rows if isinstance(rows, bytes) else Path(rows).read_bytes()
        return max(content.count(b"\n"), content.count(b"\r")) + (content[-1:] not in b"\r\n")
    return 0


class FilledDown:
    """Carries each block's last row into the next, for the cells that repeat the one above."""

    def __init__(self, options: ReadingOptions) -> None:
        self._options = ReadingOptions(rename=options.rename, fill_down=options.fill_down)
        self._above: list[Any] = []

    def __call__(self, block: Table) -> Table:
        if self._above:
            pairs = zip(block.columns.items(), self._above, strict=True)
            longer = {name: _under(above, cells) for (name, cells), above in pairs}
            filled = as_meant(replace(block, columns=longer), self._options)
            block = replace(filled, columns={n: cells[1:] for n, cells in filled.columns.items()})
        else:
            block = as_meant(block, self._options)
        self._above = [cells[-1] for cells in block.columns.values() if len(cells)]
        return block


def _under(above: Any, cells: Cells) -> Cells:
    return np.insert(cells, 0, above) if isinstance(cells, np.ndarray) else [above, *cells]


def with_forecasts(
    blocks: Iterable[Table],
    predict: Callable[[Table], Forecast],
    prefix: str,
    levels: Sequence[float],
    model_name: str | None,
) -> Iterator[Table]:
    if not isinstance(prefix, str) or len(prefix) > LONGEST_PREFIX:
        raise InputError.of(
            "invalid_field", f"prefix must be text of at most {LONGEST_PREFIX} characters."
        )
    done = 0
    for block in blocks:
        try:
            forecast = predict(block)
        except InputError as error:
            shifted = (replace(e, row=e.row + done) if e.row else e for e in error.errors)
            raise type(error)(shifted, error.total) from None
        done += len(block)
        yield beside(block, _columns(forecast, levels, model_name), prefix)


def beside(table: Table, columns: Iterable[tuple[str, Cells]], prefix: str) -> Table:
    added = {prefix + name: cells for name, cells in columns}
    taken = {fold(name): name for name in table.columns}
    if clashes := [taken[fold(name)] for name in added if fold(name) in taken]:
        raise InputError(map(_clash, clashes))
    return replace(table, columns={**table.columns, **added})


def _clash(column: str) -> Notice:
    message = (
        f"The table already has {quote(column)}, a name that the forecast would add. "
        "Pass another `prefix`, or remove the column if it holds an old forecast."
    )
    return Notice("prefix_clash", message, column=column)


def _columns(
    forecast: Forecast, levels: Sequence[float], model_name: str | None
) -> Iterator[tuple[str, Cells]]:
    yield from _figures(forecast, levels)
    for target, own in (forecast.by_target or {}).items():
        yield from ((f"{target}_{name}", cells) for name, cells in _figures(own, levels))
    if forecast.percentile is not None and forecast.outside_interval is not None:
        flags = forecast.outside_interval.astype(object)
        flags[np.isnan(forecast.percentile)] = None
        yield "outside_interval", flags.tolist()
    yield "warnings", _messages(forecast.warnings, len(forecast))
    if forecast.errors is not None:
        yield "errors", _messages(forecast.errors, len(forecast))
    if model_name is not None:
        yield "model", [model_name] * len(forecast)


def _figures(forecast: Forecast, levels: Sequence[float]) -> Iterator[tuple[str, Cells]]:
    for name in FIGURES:
        if name == "quantiles" and forecast.quantiles is not None:
            names = (f"q{float(level)}" for level in levels)
            yield from zip(names, forecast.quantiles.T, strict=True)
        elif (figure := getattr(forecast, name)) is not None:
            yield name, figure


def _messages(notices: Iterable[Notice], rows: int) -> list[str]:
    cells = [""] * rows
    for notice in notices:
        assert notice.row is not None
        cells[notice.row - 1] = f"{cells[notice.row - 1]} {notice.code}: {notice.message}".lstrip()
    return cells
