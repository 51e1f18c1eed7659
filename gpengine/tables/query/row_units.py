"""From a prediction request's own units to the model's."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import InputError, Notice
from gpengine.tables.cells import LARGEST, listing, quote, shorten
from gpengine.tables.schema import Schema
from gpengine.tables.table import match_columns
from gpengine.tables.values.units import conversion, convert
from gpengine.tables.values.written_units import converts, header_unit


class Conversion(NamedTuple):
    given: str
    own: str

    def __call__(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.clip(convert(values, self.given, self.own), -LARGEST, LARGEST)

    @property
    def factor(self) -> float:
        return conversion(self.given, self.own)[0]

    def back(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        factor, offset = conversion(self.own, self.given)
        return factor * values + offset


def conversions(
    schema: Schema, units: Mapping[str, str], present: Iterable[str]
) -> dict[str, Conversion]:
    """The conversion for each of the model's columns that the request gives a unit for."""
    if not isinstance(units, Mapping) or not all(
        isinstance(t, str) for p in units.items() for t in p
    ):
        message = 'units must pair columns with units, like {"temp": "degF"}.'
        raise InputError.of("invalid_field", message)
    own = schema.by_name
    matches, unused = match_columns(units, own), match_columns(units, present)
    found, problems = {}, []
    for name, given in units.items():
        if name not in matches and name not in unused:
            message = f"`units` names {quote(name)}, which isn't one of: {listing(list(own))}."
            problems.append(Notice("unknown_column", message, column=shorten(name)))
        elif name in matches and (
            wanted := own[matches[name]].unit or _headed(matches[name], given)
        ):
            try:
                conversion(given, wanted)
                found[matches[name]] = Conversion(given, wanted)
            except InputError as error:
                problems += [Notice(e.code, e.message, column=matches[name]) for e in error.errors]
        elif name in matches:
            message = (
                f"The model was fitted with no unit for {quote(name)}. "
                "Send it as it was in the training table, or fit again with `units`."
            )
            problems.append(Notice("no_unit", message, column=matches[name]))
    if problems:
        raise InputError(problems)
    return found


def _headed(column: str, given: str) -> str | None:
    """The unit in the column's header, if the given one converts to it."""
    unit = header_unit(column)
    return unit if unit and converts(given, unit) else None
