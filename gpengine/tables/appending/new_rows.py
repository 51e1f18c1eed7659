"""Reads a table of further observations by a model's columns, and by the answers that it keeps."""

from dataclasses import replace

from gpengine.errors import InputError, Notice
from gpengine.limits import Limits
from gpengine.tables.ambiguities import ADDED_ROWS, SHAPES, Addition, Settled, settle
from gpengine.tables.cells import listing, quote, suggestion
from gpengine.tables.dataset import Dataset
from gpengine.tables.infer.column_units import limits_in
from gpengine.tables.infer.declarations import (
    READING_FIELDS,
    misplaced_header,
    unknown_column,
    unknown_in_reading,
    unknown_replicates,
)
from gpengine.tables.infer.headers import names_a_forecast
from gpengine.tables.infer.selection import unknown_rows
from gpengine.tables.options import (
    ONE_FILE,
    ReadingOptions,
    TableOptions,
    with_answers,
    with_limits,
)
from gpengine.tables.schema import Target
from gpengine.tables.table import Table, match_columns
from gpengine.tables.values.meanings import inherited_by


def read_new_rows(
    held: Dataset,
    table: Table,
    options: TableOptions,
    given: ReadingOptions,
    limits: Limits,
    checked: bool = True,
) -> Settled[Addition]:
    """Settle how added rows are read, by the model's `options` and the fields `given` with them.

    Rows that the model itself wrote need not be `checked`.
    """
    own = {field: getattr(given, field) for field in (*ONE_FILE, "units")}
    request = with_answers(inherited_by(table, with_found(options, held.schema.target)), given)
    units = [given.units[name] for name in match_columns(given.units, [options.target])]
    kept = limits_in(held.schema.target, options.detection_limits, units[0] if units else None)
    own["detection_limits"] = with_limits(kept, given.detection_limits)
    request = request.model_copy(update=own)
    if request.replicate_columns and not given.replicate_columns:
        request = _with_more_replicates(Addition(table, request, request, limits, held))
    settled = settle(Addition(table, request, request, limits, held), ADDED_ROWS if checked else ())
    draft = settled.draft
    columns = draft.table.columns
    optional = {feature.column for feature in held.schema.features if feature.constant}
    absent = [name for name in draft.needed if name not in columns and name not in optional]
    # A constant column may be absent, and still be named.
    known = replace(draft.table, columns=dict.fromkeys(optional, ()) | dict(columns))
    if faults := [
        *(_missing_column(name, draft) for name in absent),
        *unknown_in_reading(given, known, (*READING_FIELDS, "ignore")),
        *(_cannot_ignore(name) for name in match_columns(given.ignore, draft.needed).values()),
        *unknown_replicates(given, known),
        *(unknown_column("standard_error", name, known) for name in _unknown_errors(given, known)),
        *unknown_rows(given, table),
    ]:
        raise InputError([*faults, *settled.questions])
    return settled


def with_found(options: TableOptions, target: Target) -> TableOptions:
    """The model's fields, with the replicates and the errors that its table was found to have."""
    found = {"replicate_columns": target.replicate_columns, "standard_error": target.standard_error}
    return options.model_copy(
        update={k: v for k, v in found.items() if not getattr(options, k) and v}
    )


def _with_more_replicates(draft: Addition) -> TableOptions:
    """The request, with the replicates that these rows have besides the model's."""
    request, known = draft.request, (*draft.needed, *draft.declared.ignore)
    if all(name in known for name in draft.table.columns):
        return request
    bare = request.model_copy(update={"replicate_columns": ()})
    found = settle(replace(draft, request=bare, options=bare), SHAPES)
    names = [] if found.questions else found.draft.options.replicate_columns
    both = tuple(dict.fromkeys((*request.replicate_columns, *names)))
    return request.model_copy(update={"replicate_columns": both})


def _unknown_errors(given: ReadingOptions, table: Table) -> list[str]:
    name = given.standard_error
    return [name] if name and not match_columns([name], table.columns) else []


def unused_column_warnings(draft: Addition) -> list[Notice]:
    cause = "is left out, because the model doesn't use it. To use it, fit a new model."
    return [
        Notice("column_ignored", f"{quote(name)} {cause}", column=name)
        for name in draft.table.columns
        if name not in (*draft.needed, *draft.declared.ignore)
        and not names_a_forecast(name, draft.table.columns)
    ]


def _missing_column(column: str, draft: Addition) -> Notice:
    unused = [name for name in draft.table.columns if name not in draft.needed]
    message = f"The table has no column {quote(column)}, which the model needs. Add it."
    if hint := misplaced_header(column, draft.table):
        message += hint
    elif suggestion(column, unused):
        message += f" Check the spelling: the unused columns are {listing(unused)}."
    return Notice("missing_column", message, column=column)


def _cannot_ignore(column: str) -> Notice:
    message = (
        f"`ignore` names {quote(column)}, which the model uses. To do without it, fit a new one."
    )
    return Notice("conflicting_options", message, column=column)
