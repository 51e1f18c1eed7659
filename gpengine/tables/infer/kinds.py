"""Infers what kind of quantity the target is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import Choice, InputError, Notice
from gpengine.tables.cells import quote
from gpengine.tables.infer import headers
from gpengine.tables.infer.column_units import RELATIVE, is_a_share, is_signed
from gpengine.tables.infer.declarations import Declarations
from gpengine.tables.infer.measurements import Measurements
from gpengine.tables.infer.targets import UPPER_BOUNDS
from gpengine.tables.options import TableOptions
from gpengine.tables.schema import Kind, Target
from gpengine.tables.values.numerals import read_numbers

PERCENT_CELLS = "Its cells have a % sign."
PERCENT_WORD = "It has a percent's name, and lies between 0 and 100."
FEWEST_AT_TOTAL = 2


@dataclass(frozen=True)
class Total:
    """A column of whole numbers that the target may be a count out of."""

    column: str
    exceeded: NDArray[np.bool_]
    plain: bool
    """Whether its header or its values leave no doubt that it counts the same things."""


def infer_target(
    results: Measurements, options: TableOptions, declared: Declarations
) -> tuple[Target, list[Notice]]:
    (column, replicates, errors), numbers = results.columns, results.numbers

    def target(kind: Kind, reason: str, trials: str | None = None) -> Target:
        return Target(
            column=column,
            kind=kind,
            reason=reason,
            trials=trials,
            replicate_columns=tuple(replicates) or None,
            standard_error=errors,
        )

    if declared.trials is not None:
        return target("successes", "`trials` names its column of totals.", declared.trials), []
    if options.kind not in ("auto", "successes"):
        return target(options.kind, "Given in `kind`."), []

    total = likeliest_total(results, options, declared)
    if options.kind == "successes":
        if total is None:
            message = "kind=successes needs the column of totals. Name it in `trials`."
            raise InputError.of("trials_required", message, column=column)
        inferred = _trials_inferred(column, total.column, ())
        return target("successes", "Given in `kind`.", total.column), [inferred]
    if total is not None and total.plain and not total.exceeded.any():
        reason = f"Its whole numbers never exceed {quote(total.column)}."
        inferred = _trials_inferred(column, total.column, (not_a_total(total.column, declared),))
        return target("successes", reason, total.column), [inferred]

    unit, y = declared.units.get(column, numbers.unit), past_limits(numbers.values, numbers.sides)
    signed = any(map(headers.has_percent_sign, (column, *replicates)))
    if signed or numbers.percent.any() or unit == "%":
        if options.out_of_range == "clip" or not ((y < 0) | (y > 100)).any():
            reason = "Its header has a % sign." if signed else "Its unit is %."
            return target(
                "percent", PERCENT_CELLS if numbers.percent.any() > signed else reason
            ), []
        return target("real", RELATIVE), [_past_bounds(column, y, "percent")]
    kind, reason = kind_of(column, y, unit)
    is_cut_off = numbers.sides is not None and numbers.sides.max() > 0
    if kind == "fraction" and is_cut_off and not headers.names_a_share(column):
        kind, reason = "amount", "It is never negative, and some results lie above a limit."
    if kind == "binary" and (errors or numbers.errors is not None):
        kind, reason = "fraction", "Every value lies between 0 and 1."
    return target(kind, reason), _nearly_bounded(column, y) if kind in ("amount", "real") else []


def past_limits(y: NDArray[np.float64], sides: NDArray[np.float64] | None) -> NDArray[np.float64]:
    """The known results, with each limit moved just past itself, so that `>100` is over 100."""
    return (y if sides is None else np.nextafter(y, y + sides * (1 + np.abs(y))))[~np.isnan(y)]


def kind_of(column: str, y: NDArray[np.float64], unit: str | None) -> tuple[Kind, str]:
    """The narrowest kind that the values, the header and the unit allow, with the reason."""
    if ((y == 0) | (y == 1)).all():
        return "binary", "Only 0 and 1 occur."
    if y.min() < 0:
        return "real", "Some of its values are negative."
    if headers.suggests_a_sign(column) or (unit is not None and is_signed(unit)):
        return "real", "It is a quantity that can be negative."
    if unit is None or is_a_share(unit):
        if y.max() <= 1 and not headers.names_a_quantity(column):
            return "fraction", "Every value lies between 0 and 1."
        # Readings relative to a control reach a little past 1.
        if 2 < y.max() <= 100 and headers.suggests_a_percent(column):
            return "percent", PERCENT_WORD
    return "amount", "It is never negative, and has no upper bound."


def likeliest_total(
    results: Measurements, options: TableOptions, declared: Declarations
) -> Total | None:
    table, (column, _, errors), numbers = results.table, results.columns, results.numbers
    y, are_means = numbers.values, errors is not None or numbers.errors is not None
    counts = "%" not in column and not (numbers.percent.any() or (y < 0).any() or (y % 1 > 0).any())
    if (
        not counts or are_means or numbers.unit or np.isnan(y).all()
    ) and options.kind != "successes":
        return None
    totals = []
    for name, cells in table.columns.items():
        if name in (column, declared.id_column, *declared.ignore) or declared.claims(name):
            continue
        named = headers.names_a_total(name)
        if not named and (options.kind == "successes" or not headers.may_count(name, column)):
            continue
        values = read_numbers(cells, table.decimal_comma).values
        if np.isnan(values).all() or (values % 1 > 0).any():
            continue
        reached = ((y == values) & (y > 1)).sum() >= FEWEST_AT_TOTAL
        if named:
            alike = headers.names_only_a_total(name, column) and not (
                headers.names_a_quantity(column) or (len(name) == 1 and _are_levels(values))
            )
            totals.append(Total(name, y > values, bool(reached or alike)))
        elif reached and (y <= values).all() and np.nanmin(values) > 1 and (y < values).any():
            totals.append(Total(name, y > values, plain=False))
    return min(
        totals,
        key=lambda each: (each.exceeded.sum(), not each.plain, len(each.column), each.column),
        default=None,
    )


def _are_levels(values: NDArray[np.float64]) -> bool:
    """Whether a few values, far apart, each come again and again, as rates of nitrogen do."""
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    return bool(len(levels) > 1 and counts.min() > 1 and levels[-1] > 1.5 * levels[0])


def not_a_total(column: str, declared: Declarations) -> Choice:
    field = "ignore" if declared.excludes(column) else "numeric"
    return Choice(f"{quote(column)} is not a number of trials", {field: [column]})


def _trials_inferred(column: str, trials: str, choices: tuple[Choice, ...]) -> Notice:
    message = (
        f"{quote(column)} is read as a count out of {quote(trials)}, so forecasts are fractions."
    )
    return Notice("trials_inferred", message, column=trials, choices=choices)


def usual_top(target: Target, y: NDArray[np.float64]) -> float | None:
    """What stands for "all": the bound, or the one that readings relative to a control may pass."""
    if target.kind in ("successes", "binary", *UPPER_BOUNDS):
        return UPPER_BOUNDS.get(target.kind, 1.0)
    if target.reason == RELATIVE:
        return UPPER_BOUNDS["percent"]
    if not headers.names_a_share(target.column) or headers.names_a_quantity(target.column):
        return None
    high = np.quantile(y, 0.9)
    return (
        1.0
        if high <= 2
        else 100.0
        if high <= 150 and headers.suggests_a_percent(target.column)
        else None
    )


def _nearly_bounded(column: str, y: NDArray[np.float64]) -> list[Notice]:
    """A warning if the target has the look of a share, but some values lie outside its bounds."""
    low, high = float(y.min()), float(y.max())
    if headers.names_a_quantity(column) or headers.suggests_a_sign(column):
        return []
    if low >= -0.5 and high <= 2 and ((y >= 0) & (y <= 1)).mean() >= 0.5:
        kind = "fraction"
    elif headers.suggests_a_percent(column) and low >= -20 and 2 < high <= 150:
        kind = "percent"
    else:
        return []
    return [] if low >= 0 and high <= UPPER_BOUNDS[kind] else [_past_bounds(column, y, kind)]


def _past_bounds(column: str, y: NDArray[np.float64], kind: str) -> Notice:
    low, high, top = float(y.min()), float(y.max()), int(UPPER_BOUNDS[kind])
    code = "nearly_fraction" if kind == "fraction" else "looks_like_percent"
    message = (
        f"{quote(column)} runs from {low:g} to {high:g}, so its forecasts may lie outside 0 to "
        f"{top} too. That is right for readings relative to a control."
    )
    clip = Choice(
        f"It is a {kind}: move values to its bounds", {"kind": kind, "out_of_range": "clip"}
    )
    return Notice(code, message, column=column, min=low, max=high, choices=(clip,))
