"""Inputs that follow from a row's own: its levels' descriptors, and another target's forecast."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from gpengine.numerics import Array
from gpengine.predictive.scores import even_levels
from gpengine.records import Conditions
from gpengine.tables import Feature

HELPER_LEVELS = even_levels(5)  # of the other target's response, which forecasts average over


class Forecasts(Protocol):
    def rough_quantiles(self, x: Array, levels: Array) -> Array: ...

    def typical(self, x: Array) -> Array: ...


@dataclass(frozen=True)
class Helper:
    """A target with more results, whose forecast is an input to this one's."""

    column: str
    ensemble: Forecasts


@dataclass(frozen=True)
class Derived:
    features: tuple[Feature, ...]
    """The table's own."""
    helper: Helper | None = None

    def __bool__(self) -> bool:
        return bool(self.helper or any(feature.coordinates for feature in self.features))

    def described(self, x: Array) -> tuple[tuple[Feature, ...], Array]:
        """The features with the derived ones, and these training rows with their values."""
        x, ranges = self.typical(x), {}
        for feature in (feature for feature in self.features if feature.coordinates):
            # One range for all of a factor's axes, so that a minor one stays minor.
            places = np.array(feature.coordinates)
            for axis, middle in enumerate((places.min(axis=0) + places.max(axis=0)) / 2, 1):
                half = np.ptp(places, axis=0).max() / 2
                ranges[f"{feature.column}: descriptor {axis}"] = middle - half, middle + half
        if self.helper:
            ranges[f"forecast of {self.helper.column}"] = x[:, -1].min(), x[:, -1].max()
        more = (
            Feature(column=name, role="numeric", reason="", min=low, max=high)
            for name, (low, high) in ranges.items()
        )
        return (*self.features, *more), x

    def typical(self, x: Array) -> Array:
        helped = [self.helper.ensemble.typical(x)] if self.helper else []
        return np.column_stack([self._with_descriptors(x), *helped])

    def possible(self, at: Conditions) -> list[Conditions]:
        """Equally likely values of the derived inputs at some rows."""
        x, at = self._with_descriptors(at.x), replace(at, blanks=None)
        if self.helper is None:
            return [replace(at, x=x)]
        helped = self.helper.ensemble.rough_quantiles(at.x, HELPER_LEVELS)
        return [replace(at, x=np.column_stack([x, own])) for own in helped.T]

    def _with_descriptors(self, x: Array) -> Array:
        each = [x]
        for k, feature in enumerate(self.features):
            if places := feature.coordinates:  # a new or average level lies in the middle
                table = np.vstack([places, np.zeros(len(places[0]))])
                each.append(table[np.minimum(x[:, k], len(places)).astype(np.intp)])
        return np.hstack(each)
