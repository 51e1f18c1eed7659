"""One column of a table, read as numbers or as labels."""

from functools import cached_property

from gpengine.tables.table import Table
from gpengine.tables.values.labels import Labels, read_labels
from gpengine.tables.values.numerals import Numbers, read_numbers


class Column:
    """One column's cells, read as numbers or as labels when first asked for."""

    def __init__(self, table: Table, name: str) -> None:
        self.name, self.cells = name, table.columns[name]
        self.beside = table.columns.keys()
        self.case_sensitive = name in table.case_sensitive
        self._decimal_comma = table.decimal_comma

    @cached_property
    def numbers(self) -> Numbers:
        return read_numbers(self.cells, self._decimal_comma)

    @cached_property
    def labels(self) -> Labels:
        return read_labels(self.cells, self._decimal_comma, self.case_sensitive)
