"""Units of measurement, as labs spell them, and the conversions between them."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import InputError
from gpengine.tables.cells import quote

LONGEST_UNIT = 60
MOST_TERMS = 6
DIGITS = 13
"""Digits kept by `convert`, so that 98.6 °F is the same condition as 37 °C."""

_SCALE = re.compile(r"(?:[x×] ?)?(?:10\^|1[eE])([+-]?\d\d?) ?")
_TERM = re.compile(r" ?([/*·.]?) ?([A-Za-zμΩÅ°_]+|%|‰)(?:(?:\^|\*\*)?(-?[1-4]))?")
_DEGREES = re.compile(r"(?:°|\bdeg(?:rees?)?[ _]?) ?(c(?:elsius)?|f(?:ahrenheit)?)\b", re.I)
_MISTAKEN = {"C": "the coulomb", "F": "the farad"}
_SPELLINGS = {
    "Celsius": "degC",
    "Fahrenheit": "degF",
    "Kelvin": "K",
    "cell": "count",
    "cells": "count",
    "CFU": "count",
    "cfu": "count",
    "copies": "count",
    "fraction": "count",
    "mcg": "ug",
    "pct": "percent",
    "%": "percent",
    "‰": "permille",
    # Pint counts a turn as 2π, which would make 60 rpm 6.28 Hz.
    "rpm": "(1/minute)",
    "RPM": "(1/minute)",
}


class _Scale(NamedTuple):
    """A value x in this unit is `size * x + origin` in base units."""

    size: float
    origin: float
    dimension: Any


def conversion(given: str, wanted: str) -> tuple[float, float]:
    """The factor and the offset for which wanted = factor * given + offset."""
    source, goal = _scale(given), _scale(wanted)
    if source.dimension != goal.dimension:
        raise InputError.of(
            "incompatible_units",
            f"{quote(given)} can't be converted to {quote(wanted)}: one measures "
            f"{source.dimension} and the other {goal.dimension}. Give the values in "
            f"{quote(wanted)} or in another unit of the same quantity.",
            value=given,
        )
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


@cache
def _registry() -> Any:
    import pint  # It takes a third of a second, and most tables have no units.

    return pint.UnitRegistry()


@lru_cache(maxsize=256)
def _scale(unit: str) -> _Scale:
    import pint

    multiple, expression = _parse(unit)
    registry = _registry()
    try:
        parsed = registry.parse_units(expression)
        with np.errstate(all="ignore"):
            zero, one, two = (
                registry.Quantity(x, parsed).to_root_units().m for x in (0.0, 1.0, 2.0)
            )
        size = float(registry.get_root_units(parsed, check_nonmult=False)[0]) * multiple
    except (pint.PintError, ArithmeticError, TypeError, ValueError) as error:
        raise _unknown(unit) from error
    if not 1e-100 < size < 1e100:
        raise _unknown(unit)
    if not np.isclose(two - one, one - zero, rtol=1e-6, atol=0):
        message = (
            f"{quote(unit)} is a logarithmic unit, which isn't converted. "
            "Leave the column out of `units`, and always give it in that unit."
        )
        raise InputError.of("logarithmic_unit", message, value=unit)
    return _Scale(size, float(zero), parsed.dimensionality)


def _parse(unit: str) -> tuple[float, str]:
    """A power of ten, and an expression that is safe for Pint, which evaluates any arithmetic."""
    if len(unit) > LONGEST_UNIT:
        raise _unknown(unit)
    text = unit.replace("º", "°").replace("˚", "°")
    text = re.sub(r"(?<=10)(?=[⁻⁰¹²³⁴-⁹])", "^", text)
    text = " ".join(unicodedata.normalize("NFKC", text).replace("−", "-").split())
    text = _DEGREES.sub(lambda found: f"deg{found[1][0].upper()}", text).replace(" per ", "/")
    multiple, position, terms = 1.0, int(text.startswith("1/")), list[str]()
    if scale := _SCALE.match(text):
        multiple, position = 10.0 ** int(scale[1]), scale.end()
    while position < len(text):
        term = _TERM.match(text, position)
        if term is None or len(terms) == MOST_TERMS:
            raise _unknown(unit)
        operator, name, power = term.groups()
        if name in _MISTAKEN:
            message = (
                f"As a unit, '{name}' is {_MISTAKEN[name]}. For a temperature write deg{name} or "
                f"°{name}, and otherwise spell the unit out."
            )
            raise InputError.of("unknown_unit", message, value=unit)
        exponent = int(power or 1) * (-1 if operator == "/" else 1)
        terms.append(f"{_SPELLINGS.get(name, name)} ** {exponent}")
        position = term.end()
    if not terms:
        raise _unknown(unit)
    return multiple, " * ".join(terms)


def _unknown(unit: str) -> InputError:
    message = (
        f"{quote(unit)} isn't a known unit. Write one like degC, K, h, min, mM, uM, mg/mL, "
        "cells/mL or %, with its usual letter case, or leave the column out of `units`."
    )
    return InputError.of("unknown_unit", message, value=quote(unit)[1:-1])
