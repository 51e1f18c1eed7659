"""A unit's text, split into terms. Pint never sees the text, since it evaluates any arithmetic."""

import re
import unicodedata
from typing import NamedTuple

from gpengine.errors import InputError
from gpengine.tables.cells import quote
from gpengine.tables.values.unit_names import PHRASES, look_up, readings, registry

LONGEST_UNIT = 60
MOST_TERMS = 6

_SCALE = re.compile(r"(?:[x×] ?)?(?:10\^|1[eE])([+-]?\d\d?) ?")
_FACTOR = re.compile(
    r" ?(?P<sign>[/*·.]?) ?(?:(?P<name>[A-Za-zμΩÅ°_]+|%|‰)|\((?P<group>[^()]+)\))"
    r"(?:(?:\^|\*\*)?(?P<power>-?[1-4]))?"
)


class Term(NamedTuple):
    """One factor of a unit. Its prefix and its unit have Pint's full names."""

    prefix: str
    unit: str
    power: int

    @property
    def dimension(self) -> str:
        return str(registry().get_dimensionality(f"{self.unit} ** {abs(self.power)}"))


def read_terms(unit: str) -> tuple[float, list[Term]]:
    """A power of ten, and the terms whose product it multiplies."""
    if len(unit) > LONGEST_UNIT:
        raise unknown(unit)
    text = unit.replace("º", "°").replace("˚", "°").replace("⋅", "·")
    text = re.sub(r"(?<=10)(?=[⁻⁰¹²³⁴-⁹])", "^", text)
    text = " ".join(unicodedata.normalize("NFKC", text).replace("−", "-").split())
    for phrase, name in PHRASES.items():
        text = re.sub(phrase, name, text)
    multiple = 1.0
    if scale := _SCALE.match(text):
        multiple, text = 10.0 ** int(scale[1]), text[scale.end() :]
    terms = _product(text, unit)
    if not 0 < len(terms) <= MOST_TERMS:
        raise unknown(unit)
    # A percent of something, like `g%` or `% N`, is not a hundredth of that unit.
    above = [term.unit for term in terms if term.power > 0]
    if len(above) > 1 and "percent" in above:
        raise unknown(unit)
    return multiple, terms


def unknown(unit: str) -> InputError:
    message = (
        f"{quote(unit)} isn't a known unit. Write one like degC, K, h, min, mM, uM, mg/mL, "
        "cells/mL or %, with its usual letter case, or spell it out, like megagram. "
        "Or leave the column out of `units`."
    )
    return InputError.of("unknown_unit", message, value=quote(unit)[1:-1])


def _product(text: str, unit: str) -> list[Term]:
    """The terms of a unit's text, each with its power.

    All that follows a slash divides, as in `J/mol K`, unless it may be meant to multiply.
    """
    terms: list[Term] = []
    position, below = int(text.startswith("1/")), False
    while position < len(text):
        factor = _FACTOR.match(text, position)
        if factor is None:
            raise unknown(unit)
        group, sign, power = factor["group"], factor["sign"], int(factor["power"] or 1)
        found = _product(group.strip(), unit) if group else [_term(factor["name"], unit)]
        if sign == "/" and power < 0:
            raise _ambiguous(unit, "has both a slash and a negative power. Use only one of them.")
        # `g/L h` is a rate, but `ng/mL h` is the area under a curve.
        may_multiply = sign == "*" or any(term.dimension == "[time]" for term in found)
        if below and sign != "/" and power > 0 and may_multiply:
            before, last = text[:position].strip(), factor[0].lstrip(" *·.")
            advice = f"Write {before}/{last} to divide by {last}, or {last}*{before} to multiply."
            raise _ambiguous(unit, f"can be read in two ways. {advice}")
        below = below or sign == "/"
        power = -abs(power) if below else power
        terms += [term._replace(power=term.power * power) for term in found]
        position = factor.end()
    return terms


def _term(name: str, unit: str) -> Term:
    if meanings := readings(name):
        raise _ambiguous(unit, f"is unclear, since '{name}' can be {meanings}. Write one of these.")
    if (found := look_up(name)) is None:
        raise unknown(unit)
    return Term(*found, 1)


def _ambiguous(unit: str, why: str) -> InputError:
    return InputError.of("unknown_unit", f"{quote(unit)} {why}", value=quote(unit)[1:-1])
