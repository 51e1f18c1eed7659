"""One column of a table, read as numbers or as labels."""

from functools import cached_property

from gpengine.tables.table import Form, Table
from gpengine.tables.values.labels import Labels, read_labels
from gpengine.tables.values.measurements import read_measurements
from gpengine.tables.values.numerals import Numbers
from gpengine.tables.values.times import read_dates


class Column:
    """One column's cells, read as numbers or as labels when first asked for."""

    def __init__(self, table: Table, name: str) -> None:
        self.name, self.cells = name, table.columns[name]
        self.beside = table.columns.keys()
        self.case_sensitive = name in table.case_sensitive
        self._decimal_comma, self._form = table.decimal_comma, table.forms.get(name, Form())

    @cached_property
    def numbers(self) -> Numbers:
        return read_measurements(self.cells, self._decimal_comma, self.name, self._form)

    @cached_property
    def dates(self) -> Numbers:
        """The cells as dates, though nothing says that they are, with a guess at their order."""
        return read_dates(self.cells, self._form.date_order, "dmy")

    @cached_property
    def labels(self) -> Labels:
        return read_labels(self.cells, self._decimal_comma, self.case_sensitive)
