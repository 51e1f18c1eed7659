"""What a request, and a model that it adds to or asks, say about how to read each column."""

import re
from collections.abc import Iterable
from dataclasses import replace

from gpengine.tables.options import ReadingOptions, TableOptions
from gpengine.tables.schema import Feature, Schema, Target
from gpengine.tables.table import Form, Table, match_columns
from gpengine.tables.values.times import order_in
from gpengine.tables.values.written_units import bracketed_unit


def with_forms(table: Table, options: TableOptions, schema: Schema | None = None) -> Table:
    """The table with the forms of a training table's columns. `schema` is a model's, to add to."""
    columns = table.columns
    forms = {name: form_of(own) for name, own in schema.by_name.items()} if schema else {}

    def update(column: str, **changes: object) -> None:
        forms[column] = forms.get(column, Form())._replace(**changes)  # type: ignore[arg-type]

    for column in (
        () if schema else match_columns([*options.numeric, options.time or ""], columns).values()
    ):
        update(column, is_numeric=True, is_time_axis=True)
    for column in [name for name in columns if forms.get(name, Form()).is_time_axis]:
        update(column, date_order=order_in(columns[column]))  # rows that are left out show it too
    for name, column in match_columns(options.date_order, columns).items():
        update(column, date_order=options.date_order[name])
    target = match_columns([options.target], columns).get(options.target, options.target)
    for name, column in match_columns(options.units, [*columns, target]).items():
        update(column, unit=options.units[name])
    update(target, is_result=True, limits=options.detection_limits or (None, None))
    own = forms[target]
    for column in replicates_in(columns, options):
        unit = forms.get(column, Form()).unit or (own.unit and (bracketed_unit(column) or own.unit))
        forms[column] = own._replace(unit=unit)
    for column in match_columns([options.standard_error or ""], columns).values():
        update(column, is_numeric=True)
    return replace(table, forms=forms)


def form_of(own: Feature | Target, unit: str | None = None) -> Form:
    """How a model reads more of its column. `unit` is that of a bare number, if not its own."""
    if isinstance(own, Target):
        return Form(unit or own.unit, is_result=True)
    is_dated = own.dates is not None
    return Form(unit or own.unit, own.levels is None, is_dated, usual_order=own.dates)


def replicates_in(columns: Iterable[str], options: ReadingOptions) -> list[str]:
    """The columns that `replicate_columns` names, in the table's order."""
    columns = list(columns)
    found = {c for name in options.replicate_columns for c in columns_headed(name, columns)}
    return [column for column in columns if column in found]


def columns_headed(name: str, columns: list[str]) -> list[str]:
    """The column of this name or, if several shared it and were numbered, all of those."""
    numbered = ((column, re.fullmatch(r"(.*) #\d+", column)) for column in columns)
    shared = [column for column, match in numbered if match and match_columns([name], [match[1]])]
    return shared or list(match_columns([name], columns).values())
