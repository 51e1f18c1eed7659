"""A row of units under the header."""

import re
from collections.abc import Iterator

import numpy as np

from gpengine.errors import Notice
from gpengine.tables.ambiguities.addition import Addition
from gpengine.tables.ambiguities.draft import Draft
from gpengine.tables.ambiguities.findings import Finding, taken
from gpengine.tables.cells import listing, quote
from gpengine.tables.infer.column_units import own_unit
from gpengine.tables.infer.roles import holds_numbers
from gpengine.tables.values.numerals import Status
from gpengine.tables.values.written_units import are_units, known_unit

ROWS_SHOWING_NUMBERS = 50


def units_row(draft: Draft) -> Iterator[Finding]:
    """Take the first row as the columns' units, if that is all that it holds over their numbers."""
    table = draft.table
    if len(table) < 2 or 1 in (*draft.options.exclude_rows, *draft.options.include_rows):
        return
    if not len(draft.listed.rows) or draft.listed.rows[0] != 1:
        return
    first = {name: cells[0] for name, cells in table.columns.items()}
    if not are_units(first.values(), at_all=True):
        return
    below = table.take(np.arange(1, min(len(table), ROWS_SHOWING_NUMBERS)))
    columns = [draft.column(below, name) for name in table.columns]
    numeric = [
        c.name for c in columns if holds_numbers(c) and (c.numbers.status == Status.NUMBER).any()
    ]
    if not are_units(first[name] for name in numeric):
        return
    written = {
        name: re.sub(r"^[(\[](.*)[)\]]$|^in (?=\S)", r"\1", str(first[name]).strip())
        for name in numeric
    }
    units = {
        name: unit
        for name, text in written.items()
        if (unit := known_unit(text, name)) and _is_wanted(draft, name, unit)
    }
    read = listing([f"{quote(name)} in {unit}" for name, unit in units.items()])
    message = f"The first row holds units, and no result{read and ': '}{read}."
    notice = Notice("units_row", message, 1, table.line_of(0, None))
    yield taken(notice, {"exclude_rows": [1], "units": units})


def _is_wanted(draft: Draft, name: str, unit: str) -> bool:
    """Whether nothing else gives the column a unit, and there is a use for one."""
    declared = draft.declared
    if name in declared.units or declared.roles.get(name, "numeric") != "numeric":
        return False
    if not isinstance(draft, Addition):
        return draft.roles.get(name) in ("numeric", None)
    own = draft.held.schema.by_name
    return name not in own or own_unit(own[name], unit) is not None
