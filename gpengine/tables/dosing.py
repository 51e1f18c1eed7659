"""Which encoded rows are doses of something, and which are controls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gpengine.numerics import Array, Mask
from gpengine.tables.dataset import Dataset

Level = tuple[int, float]
"""A column's place, and a code in it."""


@dataclass(frozen=True)
class Dosing:
    """A schema's `dose`, by places and codes."""

    dose: int
    vehicle: Level | None
    blank: Level | None
    references: tuple[Level, ...]
    """The blank, and any other level that has no dose."""
    at_vehicle: Mapping[int, float] = field(default_factory=dict)
    """The vehicle's dose, and its code in each factor whose other levels it is the zero of."""
    at_blank: Mapping[int, float] = field(default_factory=dict)

    @classmethod
    def of(cls, dataset: Dataset) -> "Dosing | None":
        schema, x = dataset.schema, dataset.x
        if (dose := schema.dose) is None:
            return None
        places = {feature.column: k for k, feature in enumerate(schema.features)}

        def levels(each: Mapping[str, Sequence[str]]) -> list[Level]:
            return [
                (places[name], float((schema.features[places[name]].levels or ()).index(label)))
                for name, labels in each.items()
                for label in labels
            ]

        vehicle, blank = (
            next(iter(levels({name: [label] for name, label in (own or {}).items()})), None)
            for own in (dose.vehicle, dose.blank)
        )
        others = (*levels(dose.references or {}), *filter(None, [blank]))
        found = cls(places[dose.column], vehicle, blank, others)
        factors = [k for k, feature in enumerate(schema.features) if feature.role == "categorical"]

        def cells(level: Level | None) -> dict[int, float]:
            if level is None:
                return {}
            own, dosed = x[_at(x, [level])], x[found.is_dosed(x)]
            apart = [k for k in factors if not np.isin(own[:, k], dosed[:, k]).any()]
            return {k: float(own[0, k]) for k in (*apart, found.dose)}

        return replace(found, at_vehicle=cells(vehicle), at_blank=cells(blank))

    def with_vehicle(self, x: Array) -> Array:
        """The rows, with the vehicle in place of anything else at no dose."""
        undosed = (x[:, self.dose] <= 0) & ~self.is_control(x)
        return np.where(undosed[:, None], self.as_control(x, self.at_vehicle), x)

    @staticmethod
    def as_control(x: Array, cells: Mapping[int, float]) -> Array:
        """A control on each row's own plate."""
        x = x.copy()
        x[:, list(cells)] = list(cells.values())
        return x

    def is_vehicle(self, x: Array) -> Mask:
        return _at(x, [self.vehicle] if self.vehicle else [])

    def is_reference(self, x: Array) -> Mask:
        return _at(x, self.references)

    def is_control(self, x: Array) -> Mask:
        return self.is_vehicle(x) | self.is_reference(x)

    def is_dosed(self, x: Array) -> Mask:
        return (x[:, self.dose] > 0) & ~self.is_control(x)


def _at(x: Array, levels: Sequence[Level]) -> Mask:
    found = np.zeros(len(x), np.bool_)
    for column, code in levels:
        found |= x[:, column] == code
    return found
