"""Conversions between units of measurement."""

import math
from collections import Counter
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import InputError
from gpengine.tables.cells import quote
from gpengine.tables.values.unit_names import SENSES, TURNS, Sense, registry
from gpengine.tables.values.unit_terms import Term, read_terms, unknown

DIGITS = 13
"""Digits kept by `convert`, so that 98.6 °F is the same condition as 37 °C."""


class _Scale(NamedTuple):
    """A value x in this unit is `size * x + origin` in base units, with angles in turns."""

    size: float
    origin: float
    dimension: Any
    sense: Sense
    is_angle: bool
    """Whether it has radians or degrees. `1/s` could be `rad/s` or `Hz`, which differ by 2π."""


def conversion(given: str, wanted: str) -> tuple[float, float]:
    """The factor and the offset for which wanted = factor * given + offset."""
    if given.strip() == wanted.strip():  # even if a saved model's unit is no longer understood
        return 1.0, 0.0
    source = _scale(given)
    try:
        goal = _scale(wanted)
    except InputError as error:
        raise _incompatible(given, wanted, f"{quote(wanted)} isn't a clear unit", "") from error
    if measures := _difference(source, goal):
        why = "one measures {} and the other {}".format(*measures)
        raise _incompatible(given, wanted, why, " or in another unit of the same quantity")
    factor, offset = source.size / goal.size, (source.origin - goal.origin) / goal.size
    return float(f"{factor:.15g}"), float(f"{offset:.15g}")


def convert(values: NDArray[np.float64], given: str, wanted: str) -> NDArray[np.float64]:
    """The values in the wanted unit, without the rounding error of the conversion."""
    factor, offset = conversion(given, wanted)
    if (factor, offset) == (1, 0):
        return values
    distinct, positions = np.unique(values, return_inverse=True)
    converted = distinct * factor + offset
    if offset:
        converted = converted.round(DIGITS - 3)  # Temperature scales are hundreds of degrees apart.
    return np.array([float(f"{value:.{DIGITS}g}") for value in converted.tolist()])[positions] + 0.0


def absolute_zero(unit: str) -> float | None:
    """Where a scale like °C reaches true zero, or None if it does so at 0."""
    scale = _scale(unit)
    return float(f"{-scale.origin / scale.size:.{DIGITS}g}") if scale.origin else None


def _difference(source: _Scale, goal: _Scale) -> tuple[str, ...]:
    """What each measures, if they differ. `1/mL` may be `cells/mL`, but `CFU/mL` is not."""
    if source.dimension != goal.dimension:
        return str(source.dimension), str(goal.dimension)
    shared = None if source.is_angle or goal.is_angle else min(len(source.sense), len(goal.sense))
    if source.sense[:shared] == goal.sense[:shared]:
        return ()
    return tuple(
        "an angle" if scale.is_angle else " of ".join(scale.sense) or "a bare number"
        for scale in (source, goal)
    )


def _incompatible(given: str, wanted: str, why: str, alternative: str) -> InputError:
    message = (
        f"{quote(given)} can't be converted to {quote(wanted)}: {why}. "
        f"Give the values in {quote(wanted)}{alternative}."
    )
    return InputError.of("incompatible_units", message, value=given)


@lru_cache(maxsize=256)
def _scale(unit: str) -> _Scale:
    import pint

    multiple, terms = read_terms(unit)
    units = registry()
    try:
        parsed = units.parse_units(" * ".join("{}{} ** {}".format(*term) for term in terms))
        with np.errstate(all="ignore"):
            zero, one, two = (units.Quantity(x, parsed).to_root_units().m for x in (0.0, 1.0, 2.0))
        size = float(units.get_root_units(parsed, check_nonmult=False)[0]) * multiple
        size /= math.tau ** sum(_radians(term.unit) * term.power for term in terms)
    except (pint.PintError, ArithmeticError, TypeError, ValueError) as error:
        raise unknown(unit) from error
    if not 1e-100 < size < 1e100:
        raise unknown(unit)
    if not np.isclose(two - one, one - zero, rtol=1e-6, atol=0):
        message = (
            f"{quote(unit)} is a logarithmic unit, which isn't converted. "
            "Leave the column out of `units`, and always give it in that unit."
        )
        raise InputError.of("logarithmic_unit", message, value=unit)
    sense = ("a temperature",) if zero else _sense(terms)
    is_angle = any(_radians(term.unit) and term.unit not in SENSES for term in terms)
    return _Scale(size, float(zero), parsed.dimensionality, sense, is_angle)


def _radians(unit: str) -> int:
    """The power of the radian in a unit. Pint counts a turn as 2π of them, but 1 Hz as 1/s."""
    root = registry().Quantity(1.0, unit).to_root_units()
    return int(dict(root.unit_items()).get("radian", 0))


def _sense(terms: list[Term]) -> Sense:
    powers = Counter[Sense]()
    above = {term.dimension for term in terms if term.power > 0}
    for term in terms:
        if sense := SENSES.get(term.unit, TURNS if _radians(term.unit) else ()):
            powers[sense] += term.power
        elif term.power < 0 and term.dimension in above:  # as in mg/kg
            powers["a ratio", term.dimension] += 1
    if list(powers.values()) == [1]:
        return next(iter(powers))
    parts = sorted(f"({' of '.join(sense)}) ** {power}" for sense, power in powers.items())
    return (" * ".join(parts),) if parts else ()
