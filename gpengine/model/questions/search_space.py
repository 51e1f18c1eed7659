"""What a request for suggestions leaves open: its bounds, fixed values and groups."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from gpengine.decisions.level_ranges import LevelRanges, level_ranges
from gpengine.decisions.region import Region
from gpengine.decisions.scales import WarpedRange
from gpengine.errors import LimitError, Notice
from gpengine.kernels.labels import AVERAGE
from gpengine.model.reader import Reader, never_varied, refusal
from gpengine.numerics import Array, Mask
from gpengine.tables.cells import quote
from gpengine.tables.files.sources import is_column
from gpengine.tables.query.ranges import ROUNDING
from gpengine.tables.table import match_columns


class SearchSpace:
    """Reads the `bounds` and `fixed` of a request into the region to search.

    A group that nothing names, not even the `listed` columns of candidates, is averaged over. One
    around a group that is named follows it instead.
    """

    def __init__(self, reader: Reader, bounds: Any, fixed: Any, listed: Iterable[str]) -> None:
        self._reader = reader
        self._limits = {
            name: self._read_bound(name, given)
            for name, given in reader.by_column("bounds", bounds).items()
        }
        self.cells, self._held = reader.fixed(fixed)
        for name in self._limits.keys() & self.cells:
            raise refusal("bounds", f"{quote(name)} is in both `fixed` and `bounds`.", name)
        named = {*self._limits, *self.cells, *match_columns(reader.places, listed)}
        for name, given in self._limits.items():
            feature = reader.features[reader.places[name]]
            if feature.constant and len(given) > 1 and not feature.levels:
                raise never_varied(feature, "which value is best", "bounds")
        # What a fixed level implies is in the held row. A new one implies nothing.
        following = reader.implied(named - self.cells.keys())
        self._averaged = [
            k
            for k, feature in enumerate(reader.features)
            if feature.role == "group"
            and self._held[k] == AVERAGE
            and feature.column not in (*named, *following)
        ]
        unsaid = [reader.features[k].column for k in self._averaged]
        self._assumed = [name for name in unsaid if name not in reader.averaged]
        reader.averaged += [*self._assumed, *(name for name in following if name not in named)]

    def region(self) -> Region:
        features, held = self._reader.features, self._held.copy()
        scales, choices, own_ranges = {}, self._group_choices(), {}
        for k, feature in enumerate(features):
            if feature.column in self.cells or feature.role == "group":
                continue
            tested = self._tested[:, k]
            allowed = self._limits.get(feature.column, np.unique(tested))
            if allowed[0] == allowed[-1]:
                held[k] = allowed[0]
            elif feature.levels:
                is_open = feature.column not in self._limits
                choices[k,] = (self._tested_at_fixed(k, allowed) if is_open else allowed)[:, None]
            else:
                scales[k] = WarpedRange.over(allowed[0], allowed[-1], tested)
                own_ranges[k] = [] if feature.column in self._limits else self._own_ranges(k)
        for columns in [columns for columns, codes in choices.items() if len(codes) == 1]:
            held[list(columns)] = choices.pop(columns)[0]
        return Region(held, scales, dict(sorted(choices.items())), own_ranges)

    def _own_ranges(self, column: int) -> list[LevelRanges]:
        data = self._reader.forecaster.data
        found = (level_ranges(data.replicates, column, k) for k in data.labelled.values())
        return [ranges for ranges in found if ranges]

    def _tested_at_fixed(self, factor: int, codes: Array) -> Array:
        """The levels whose own ranges reach the `fixed` numbers, or all of them if none does."""
        data, holds = self._reader.forecaster.data, np.ones(len(codes), np.bool_)
        for name, k in data.varying.items():
            if name in self.cells and (ranges := level_ranges(data.replicates, k, factor)):
                holds &= self._held[k] - ROUNDING * abs(self._held[k]) <= ranges.at(codes).high
        return codes[holds] if holds.any() else codes

    def _group_choices(self) -> dict[tuple[int, ...], Array]:
        """The levels in `bounds`. Those of nested groups come in the pairs that the table has."""
        reader, nesting = self._reader, self._reader.nesting
        choices: dict[tuple[int, ...], Array] = {}
        x, together = self._held[None], set[int]()
        for k, feature in enumerate(reader.features):
            if feature.role != "group" or (allowed := self._limits.get(feature.column)) is None:
                continue
            if not any(k in (nest.inner, nest.outer) for nest in nesting.nests):
                choices[k,] = allowed[:, None]
                continue
            x = np.repeat(x, len(allowed), axis=0)
            x[:, k] = np.resize(allowed, len(x))
            x = x[nesting.agrees(x)]
            if not len(x):
                message = (
                    f"No {quote(feature.column)} in `bounds` occurs in the training table with the "
                    "other groups in `fixed` and `bounds`. Correct one of them."
                )
                raise refusal("bounds", message, feature.column)
            if len(x) > (most := reader.forecaster.limits.max_candidates):
                message = f"`bounds` gives over {most:,} combinations of groups (max_candidates)."
                raise LimitError.of("too_many_rows", message, field="bounds", max=most)
            together |= {k, *nesting.around([k])}
        if columns := tuple(sorted(together)):
            choices[columns] = nesting.filled(x)[:, columns]
        return choices

    def allows(self, x: Array) -> Mask:
        inside = np.ones(len(x), np.bool_)
        for k, feature in enumerate(self._reader.features):
            own = self._held[[k]] if feature.column in self.cells else None
            if (allowed := self._limits.get(feature.column, own)) is None:
                continue
            if feature.levels:
                inside &= np.isin(x[:, k], allowed)
            else:
                slack = ROUNDING * np.abs(x[:, k])
                inside &= (x[:, k] + slack >= allowed[0]) & (x[:, k] - slack <= allowed[-1])
        return inside

    def rivals(self, x: Array, offered: Array) -> Array:
        """The rows that a suggestion has to beat: those in scope, and in a lab that is on offer."""
        x = x.copy()
        x[:, self._averaged] = AVERAGE
        inside = self.allows(x)
        for k in self._reader.forecaster.data.groups.values():
            if self._reader.features[k].column not in self._limits:
                inside &= np.isin(x[:, k], offered[:, k])
        return np.unique(x[inside], axis=0)

    def warnings(self, offered: Array) -> Iterator[Notice]:
        """Warn of groups that were averaged over, and of a trend that `offered` rows extend."""
        for name in self._assumed:
            message = (
                f"No {quote(name)} was given, so these suggestions are for the average one. "
                "Give it in `fixed` to suit one of them."
            )
            yield Notice("averaged_over", message, column=name)
        if not any(each.has_linear_trend for each in self._reader.forecaster.ensemble.members):
            return
        for feature, values in zip(self._reader.features, offered.T, strict=True):
            if feature.min is None or feature.max is None or not np.ptp(values):
                continue
            slack = 1e3 * ROUNDING * np.abs(values)
            if ((values + slack < feature.min) | (values - slack > feature.max)).any():
                message = (
                    f"The search goes beyond the training range of {quote(feature.column)}, and "
                    "the model has a straight-line trend, which always favours the far edge. "
                    "Go beyond the range in small steps."
                )
                low, high = feature.shown(feature.min), feature.shown(feature.max)
                yield Notice(
                    "linear_extrapolation", message, column=feature.column, min=low, max=high
                )

    def _read_bound(self, name: str, given: Any) -> Array:
        reader = self._reader
        k = reader.places[name]
        labels = reader.features[k].levels
        sizes = range(1, reader.forecaster.limits.max_levels + 1) if labels else [2]
        if not is_column(given) or len(given) not in sizes or any(c is None for c in given):
            shape = "a list of the labels to choose from" if labels else "[lowest, highest]"
            raise refusal("bounds", f"The bounds of {quote(name)} must be {shape}.", name)
        values = reader.values("bounds", {name: list(given)}, len(given))[:, k]
        if not labels and values[0] > values[1]:
            raise refusal("bounds", f"The bounds of {quote(name)} must go from low to high.", name)
        return np.unique(values)

    @property
    def _tested(self) -> Array:
        return self._reader.forecaster.data.replicates.conditions
