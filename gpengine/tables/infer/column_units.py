"""The units that a request gives for the columns of a training table."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import InputError, Notice
from gpengine.tables.cells import LARGEST, quote
from gpengine.tables.problems import Problems
from gpengine.tables.schema import Feature, Target
from gpengine.tables.values.units import absolute_zero, conversion, convert
from gpengine.tables.values.written_units import converts, header_unit

RELATIVE = "It is a percent with readings past 0 or 100, as those relative to a control have."
SHARE_UNITS = {"fraction": "fraction", "percent": "%"}
"""By kind: the unit that a target has without being given one."""


def unit_fields(
    column: str, unit: str | None, values: NDArray[np.float64], problems: Problems
) -> dict[str, Any]:
    """The `unit` and `zero` of a feature or target, if it has a usable unit."""
    if unit is None:
        return {}
    try:
        zero = absolute_zero(unit)
    except InputError as error:
        problems.add(replace(error.errors[0], column=column))
        return {}
    flag_too_cold(column, values, zero, problems)
    return {"unit": unit.strip(), "zero": zero}


def is_signed(unit: str) -> bool:
    """Whether its scale goes below 0, as °C does. A bad unit is reported elsewhere."""
    try:
        return absolute_zero(unit) is not None
    except InputError:
        return False


def is_a_share(unit: str) -> bool:
    return unit.strip() in SHARE_UNITS.values()


def in_own_unit(
    own: Feature | Target, given: str | None, values: NDArray[np.float64], problems: Problems
) -> NDArray[np.float64]:
    """New values of a model's column, converted from the unit that they are `given` in."""
    column, unit = own.column, own_unit(own, given)
    if given is not None and unit is None:
        message = (
            f"The model was fitted with no unit for {quote(column)}, so nothing can be converted. "
            "Send it as it was in the training table, or fit again with `units`."
        )
        problems.add(Notice("no_unit", message, column=column))
    elif given is not None and unit is not None:
        try:
            with np.errstate(over="ignore"):
                values = convert(values, given, unit)
        except InputError as error:
            problems.add(replace(error.errors[0], column=column))
            return np.full(len(values), np.nan)
        huge = np.abs(values) > LARGEST
        problems.flag(
            huge,
            "number_too_large",
            column,
            lambda cell: f"{quote(cell)} is beyond ±{LARGEST:g} in {unit}. Correct the cell.",
        )
        values = np.where(huge, np.nan, values)
    flag_too_cold(column, values, own.zero, problems)
    return values


def unit_factor(own: Target, given: str | None) -> float:
    """The size of the `given` unit in the model's. One that won't convert is reported elsewhere."""
    unit = own_unit(own, given)
    return conversion(given, unit)[0] if given and unit and converts(given, unit) else 1.0


def limits_in(
    own: Target, limits: tuple[float | None, ...] | None, given: str | None
) -> tuple[float | None, ...]:
    """A model's detection limits, in the unit that new results are `given` in."""
    unit = own_unit(own, given)
    if limits is None or given is None:
        return limits or (None, None)
    if unit is None or not converts(unit, given):
        return None, None
    return tuple(
        None if end is None else convert(np.array([end]), unit, given).item() for end in limits
    )


def own_unit(own: Feature | Target, given: str | None) -> str | None:
    """The column's unit or, failing that, one that its kind or its header implies."""
    if own.unit is not None or given is None:
        return own.unit
    if isinstance(own, Target) and is_a_share(given) and own.kind in SHARE_UNITS:
        return SHARE_UNITS[own.kind]
    if isinstance(own, Target) and is_a_share(given) and own.reason == RELATIVE:
        return SHARE_UNITS["percent"]
    headed = header_unit(own.column)
    return headed if headed and converts(given, headed) else None


def unit_for_labels(column: str) -> Notice:
    message = (
        f"`units` names {quote(column)}, which is read as labels. "
        "Leave it out of `units`, or name it in `numeric`."
    )
    return Notice("conflicting_options", message, column=column)


def flag_too_cold(
    column: str, values: NDArray[np.float64], zero: float | None, problems: Problems
) -> None:
    if zero is not None:
        problems.flag(
            values < zero,
            "below_absolute_zero",
            column,
            lambda cell: (
                f"{quote(column)} is {quote(cell)}, which is below absolute zero. "
                "Correct the cell or the unit, or empty the cell if it stands for no reading."
            ),
        )
