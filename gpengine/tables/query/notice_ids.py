"""Adds each row's id to the notices about rows to predict."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from gpengine.errors import InputError, Notice
from gpengine.tables.cells import shorten
from gpengine.tables.table import Table, match_columns
from gpengine.tables.values.labels import read_label


class RowIds:
    """Adds each row's id to its notices, if the table has the model's id column."""

    def __init__(self, table: Table, id_column: str | None) -> None:
        found = match_columns([id_column], table.columns).get(id_column) if id_column else None
        self._table, self._cells = table, None if found is None else table.columns[found]

    def added_to(self, notices: dict[int, list[Notice]]) -> dict[int, list[Notice]]:
        if self._cells is None:
            return notices
        return {index: list(map(self._named, own)) for index, own in notices.items()}

    @contextmanager
    def in_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise type(error)(map(self._named, error.errors), error.total) from None

    def _named(self, notice: Notice) -> Notice:
        if self._cells is None or notice.row is None or notice.row - 1 in self._table.misshapen:
            return notice
        label = read_label(self._cells[notice.row - 1], self._table.decimal_comma)
        return replace(notice, id=shorten(label)) if label else notice
