"""Infers what kind of quantity the target is."""

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import InputError, Notice
from gpengine.tables import headers
from gpengine.tables.cells import quote
from gpengine.tables.declarations import Declarations
from gpengine.tables.numerals import Numbers, Status, read_numbers
from gpengine.tables.options import TableOptions
from gpengine.tables.schema import Kind, Target
from gpengine.tables.table import Table

PERCENT_CELLS = "Its cells have a % sign."


def infer_target(
    table: Table, column: str, numbers: Numbers, options: TableOptions, declared: Declarations
) -> tuple[Target, list[Notice]]:
    def target(kind: Kind, reason: str, trials: str | None = None) -> Target:
        return Target(column=column, kind=kind, reason=reason, trials=trials)

    if declared.trials is not None:
        return target("successes", "`trials` names its column of totals.", declared.trials), []
    if options.kind not in ("auto", "successes"):
        return target(options.kind, "Given in `kind`."), []

    y = numbers.values[numbers.status == Status.NUMBER]
    marked_percent = "%" in column or bool(numbers.percent.any())
    counts = not marked_percent and bool(((y >= 0) & (y == np.floor(y))).all())
    totals = _totals(table, numbers, declared) if counts or options.kind == "successes" else {}
    trials = min(totals, key=lambda name: (totals[name], len(name), name), default=None)
    if options.kind == "successes":
        if trials is None:
            message = "kind=successes needs the column of totals. Name it in `trials`."
            raise InputError.of("trials_required", message, column=column)
        return target("successes", "Given in `kind`.", trials), [_trials_inferred(column, trials)]
    if trials is not None and not totals[trials]:
        reason = f"Its whole numbers never exceed {quote(trials)}."
        return target("successes", reason, trials), [_trials_inferred(column, trials)]

    doubts = []
    if trials is not None and totals[trials] <= max(1, len(y) / 5):
        doubts.append(_nearly_successes(column, trials, totals[trials]))
    if marked_percent:
        reason = "Its header has a % sign." if "%" in column else PERCENT_CELLS
        if len(y) and not numbers.percent.any() and 0 <= y.min() < y.max() <= 1:
            doubts.append(looks_like_fraction(column, "pass kind=fraction"))
        return target("percent", reason), doubts
    if ((y == 0) | (y == 1)).all():
        return target("binary", "Only 0 and 1 occur."), doubts
    if ((y >= 0) & (y <= 1)).all():
        return target("fraction", "Every value lies between 0 and 1."), doubts
    return target("real", "Its values don't all lie between 0 and 1."), doubts or _bounded(
        column, y
    )


def _totals(table: Table, target: Numbers, declared: Declarations) -> dict[str, int]:
    """Each column that could hold the totals, and the number of rows whose target exceeds it."""
    totals = {}
    for column, cells in table.columns.items():
        spoken_for = column in (declared.target, declared.id_column, *declared.ignore)
        if spoken_for or declared.claims(column) or not headers.names_a_total(column):
            continue
        values = read_numbers(cells, table.decimal_comma).values
        if not np.isnan(values).all() and not (values % 1 > 0).any():
            totals[column] = int((target.values > values).sum())
    return totals


def _trials_inferred(column: str, trials: str) -> Notice:
    message = (
        f"{quote(column)} is read as a count out of {quote(trials)}, so forecasts are fractions. "
        "If that is wrong, name another column in `trials`, or pass kind=count or kind=real."
    )
    return Notice("trials_inferred", message, column=trials)


def _nearly_successes(column: str, trials: str, excesses: int) -> Notice:
    message = (
        f"{quote(column)} looks like a count out of {quote(trials)}, but exceeds it in {excesses} "
        f"of the rows. If it is such a count, pass trials={trials} to have those rows listed."
    )
    return Notice("nearly_successes", message, column=column)


def looks_like_fraction(column: str, way_on: str) -> Notice:
    message = (
        f"{quote(column)} is read as a percent, though no value is above 1. "
        f"If 1 means 100%, {way_on}."
    )
    return Notice("looks_like_fraction", message, column=column)


def _bounded(column: str, y: NDArray[np.float64]) -> list[Notice]:
    """A warning if a `real` target may have bounds that its forecasts ought to respect."""
    low, high = float(y.min()), float(y.max())
    start = (
        f"{quote(column)} runs from {low:g} to {high:g}, and is read as a number with no bounds."
    )
    if low >= -0.5 and high <= 2 and ((y >= 0) & (y <= 1)).mean() >= 0.5:
        message = (
            f"{start} That is right for readings relative to a control. If it is a fraction, "
            "pass kind=fraction and out_of_range=clip."
        )
        return [Notice("nearly_fraction", message, column=column, min=low, max=high)]
    if headers.suggests_a_percent(column) and low >= -20 and 1 < high <= 150:
        clip = " and out_of_range=clip" if low < 0 or high > 100 else ""
        message = f"{start} If it is a percent, pass kind=percent{clip} to keep within 0 to 100."
        return [Notice("looks_like_percent", message, column=column, min=low, max=high)]
    return []
