"""Matches a table of further observations to the columns of a model."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from gpengine.errors import InputError, Notice
from gpengine.tables.cells import listing, quote, suggestion
from gpengine.tables.declarations import MOST_UNKNOWN, misplaced_header, unknown_column
from gpengine.tables.features import blank_cells
from gpengine.tables.roles import Column
from gpengine.tables.schema import Schema
from gpengine.tables.selection import Selection, unknown_rows
from gpengine.tables.table import Table, match_columns


def model_columns(schema: Schema) -> list[str]:
    id_column = [] if schema.id_column is None else [schema.id_column]
    return [*id_column, *schema.row_columns, schema.target.column]


def select_new_rows(
    schema: Schema, table: Table, units: Mapping[str, str], excluded: Collection[int], drop: bool
) -> tuple[Selection, dict[str, str]]:
    """The usable rows and their units, under the model's spelling of each column."""
    if not table.n_rows:
        raise InputError.of("no_rows", "There are no rows to add. Give at least one.")
    needed = model_columns(schema)
    names = {given: own for own, given in match_columns(needed, table.columns).items()}
    table = replace(
        table,
        columns={names.get(n, n): cells for n, cells in table.columns.items()},
        merged={names.get(n, n): lines for n, lines in table.merged.items()},
    )
    optional = {feature.column for feature in schema.features if feature.constant}
    unused = [name for name in table.columns if name not in needed]
    absent = [name for name in needed if name not in table.columns and name not in optional]
    matches = match_columns(units, [*needed, *unused])
    unknown = [name for name in units if name not in matches][:MOST_UNKNOWN]
    if faults := [
        *(_missing_column(name, unused, table) for name in absent),
        *(unknown_column("units", name, table) for name in unknown),
        *unknown_rows(excluded, table),
    ]:
        raise InputError(faults)

    selection = Selection.of(table).excluding(excluded).with_target(schema.target.column)
    if drop:
        roles = {feature.column: feature.role for feature in schema.features}
        selection = selection.without_blanks(
            {
                name: blank_cells(Column(selection.table, name), roles.get(name, "numeric"))
                for name in schema.row_columns
                if name in table.columns
            }
        )
    if not len(selection.rows):
        if selection.misshapen:
            raise InputError(selection.misshapen)
        causes = " ".join(warning.message for warning in selection.warnings)
        raise InputError.of("no_rows", f"No row is left to add. {causes}")
    return selection, {column: units[name] for name, column in matches.items()}


def unused_column_warnings(schema: Schema, table: Table) -> list[Notice]:
    needed = model_columns(schema)
    cause = "is left out, because the model doesn't use it. To use it, fit a new model."
    return [
        Notice("column_ignored", f"{quote(name)} {cause}", column=name)
        for name in table.columns
        if name not in needed
    ]


def _missing_column(column: str, unused: list[str], table: Table) -> Notice:
    message = f"The table has no column {quote(column)}, which the model needs. Add it."
    if hint := misplaced_header(column, table):
        message += hint
    elif suggestion(column, unused):
        message += f" Check the spelling: the unused columns are {listing(unused)}."
    return Notice("missing_column", message, column=column)
