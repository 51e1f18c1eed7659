"""What a request says about where its table lies in a file."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from gpengine.tables.cells import as_text, fold
from gpengine.tables.options import ReadingOptions, TableOptions


@dataclass(frozen=True)
class Sought:
    sheet: str | None = None
    columns: str | None = None
    """Letters like E:G."""
    encoding: str | None = None
    code_page: str = "cp1252"
    """What to take a file for if it has no `encoding`, and isn't Unicode."""
    replicates: tuple[str, ...] = ()
    """Headers that may repeat: those of replicates, and those that `rename` tells apart."""
    target: str = ""
    inputs: tuple[str, ...] = ()

    @classmethod
    def of(cls, given: ReadingOptions, model: TableOptions, inputs: Iterable[str] = ()) -> "Sought":
        """`given` came with the file. For a first table it is the `model`'s fields themselves."""
        renamed = {new: old for old, new in (model.rename | given.rename).items()}
        repeated = (old.removesuffix(" #1") for old in renamed.values() if old.endswith(" #1"))
        return cls(
            given.sheet or None,
            given.sheet_columns,
            given.encoding,
            model.encoding or cls.code_page,
            (*given.replicate_columns, *model.replicate_columns, *repeated),
            renamed.get(model.target, model.target),
            (model.target, *inputs, *renamed.values()),
        )

    @cached_property
    def span(self) -> range | None:
        """`columns` as indices from 0."""
        if self.columns is None:
            return None
        from openpyxl.utils import column_index_from_string

        first, last = sorted(map(column_index_from_string, self.columns.split(":")))
        return range(first - 1, last)

    def is_target(self, cell: object) -> bool:
        return bool(self.target) and fold(as_text(cell)) == fold(self.target)

    def names(self, cell: object) -> bool:
        """Whether the cell is the name of a column that the request needs."""
        return isinstance(cell, str) and fold(cell) in self._names

    @cached_property
    def _names(self) -> set[str]:
        return {fold(name) for name in (self.target, *self.inputs, *self.replicates)} - {""}
