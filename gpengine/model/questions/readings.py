"""A table of readings to solve for, such as a plate of unknowns beside a standard curve."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gpengine.errors import InputError
from gpengine.model.questions.checking import with_results
from gpengine.model.questions.lines import Line, Lines
from gpengine.model.reader import filled, refusal
from gpengine.numerics import Array
from gpengine.tables import Table
from gpengine.tables.cells import listing, quote
from gpengine.tables.infer.declarations import unknown_column
from gpengine.tables.problems import Problems
from gpengine.tables.query.encoder import kept_cells
from gpengine.tables.table import match_columns
from gpengine.tables.values.measurements import side_of_word
from gpengine.tables.values.numerals import Status, read_numbers

_FOLD = re.compile(r"\s*(?:1\s*(?::|/|in)\s*([\d.,]+)|([\d.,]+)\s*(?:[x×]|-?\s*fold))\s*", re.I)


class Reading(NamedTuple):
    """A value to solve for on one curve."""

    line: Line
    value: float
    """In the model's unit, or a share. NaN if the row has no number."""
    side: float = 0.0
    """1 if the reading is only known to lie above that, and −1 if below."""
    dilution: float = 1.0
    keep: dict[str, Any] | None = None


def read_readings(
    lines: Lines, table: Table, fixed: Any, keep: list[str], dilution: str | None, noisy: bool
) -> list[Reading]:
    """Each row's reading, on the curve that its other columns name."""
    reader, target = lines.reader, lines.reader.schema.target.column
    cells = reader.fixed(fixed)[0]
    lines.check_roles([], list(cells), in_rows=True)
    for name in match_columns(cells, table.columns):
        raise refusal("fixed", f"{quote(name)} is in both `fixed` and the table. Choose one.", name)
    lines.check_count(len(table), "rows")
    if len(table) and not match_columns([target], table.columns):
        message = (
            f"The table needs its readings in a column {quote(target)}, one to a row. "
            f"It has: {listing(list(table.columns))}."
        )
        raise InputError.of("missing_column", message, column=target)
    problems = Problems(table)
    kept, folds = kept_cells(table, keep, problems), _folds(table, dilution, problems)
    problems.raise_any()
    own = match_columns([lines.column], table.columns).values()  # standards may share the table
    others = replace(table, columns={n: c for n, c in table.columns.items() if n not in own})
    query, seen = with_results(
        reader.forecaster,
        filled(others, cells | {lines.column: lines.placeholder}),
        lambda rows: reader.encode(rows, noisy),
        {column: unit.given for column, unit in reader.units.items()},
        report=True,
    )
    # A well that the reader gave as OVRFLW is no reason to refuse the plate.
    faults = [
        n for own in (query.errors or {}).values() for n in own if n.code != "censored_number"
    ]
    if faults:
        raise InputError(faults)
    words = table.columns[match_columns([target], table.columns)[target]] if len(table) else ()
    values, sides = seen.values, np.array([side_of_word(cell) for cell in words])
    sides = sides if seen.sides is None else np.where(sides, sides, seen.sides)
    given = {*match_columns(reader.places, others.columns), *cells} - {
        lines.column,
        *reader.averaged,
    }
    named, x = [name for name in reader.places if name in given], query.x
    return [
        Reading(
            lines.line(query, k, x[k], named, []),
            reader.own(value),
            float(sides[k]),
            fold,
            kept[k] if kept else None,
        )
        for k, (value, fold) in enumerate(zip(values.tolist(), folds.tolist(), strict=True))
    ]


def _folds(table: Table, dilution: str | None, problems: Problems) -> Array:
    """How many times each sample was diluted: from 10, 1:10, 1/10 or 10x."""
    if dilution is None:
        return np.ones(len(table))
    if (name := match_columns([dilution], table.columns).get(dilution)) is None:
        problems.add(unknown_column("dilution", dilution, table))
        return np.ones(len(table))
    cells = [
        found[1] or found[2]
        if isinstance(cell, str) and (found := _FOLD.fullmatch(cell[:40]))
        else cell
        for cell in table.columns[name]
    ]
    numbers = read_numbers(cells, table.decimal_comma)
    advice = "Give how many times the sample was diluted: 10 or 1:10, and 1 if it was not."
    problems.flag_non_numbers(name, numbers, f" {advice}")
    problems.flag_blanks(numbers.status == Status.BLANK, name, advice)
    problems.flag(
        numbers.values < 1,
        "out_of_range",
        name,
        lambda cell: f"{quote(name)} is {quote(cell)}. {advice}",
    )
    return numbers.values
