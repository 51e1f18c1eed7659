"""What a request for suggestions leaves open: its bounds, fixed values and groups."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from gpengine.decisions.constraints import Constraints, Exclusion, Rule
from gpengine.decisions.level_ranges import LevelRanges, level_ranges
from gpengine.decisions.region import Region
from gpengine.decisions.scales import WarpedRange
from gpengine.errors import InputError, LimitError, Notice
from gpengine.kernels.labels import AVERAGE
from gpengine.model.questions.rules import Rules
from gpengine.model.reader import never_varied, refusal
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

    def __init__(
        self, rules: Rules, bounds: Any, fixed: Any, listed: Iterable[str], infers: bool = True
    ) -> None:
        self.reader = reader = rules.reader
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
        following = [
            n
            for n in reader.implied(named - self.cells.keys())
            if n in reader.forecaster.data.groups
        ]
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
        self._stated = Constraints(rules.stated())
        ends = {reader.places[n]: own for n, own in self._limits.items()}
        ends |= {k: self._held[[k]] for n, k in reader.places.items() if n in self.cells}
        self._inferred = list(rules.inferred(self._stated.rules, ends)) if infers else []

    def region(self) -> Region:
        features, held = self.reader.features, self._held.copy()
        scales, choices, own_ranges = {}, self._group_choices(), {}
        for k, feature in enumerate(features):
            if feature.column in self.cells or feature.role == "group" or feature.describes:
                continue
            tested = self._tested[:, k]
            known = np.arange(len(feature.levels), dtype=float) if feature.levels else tested
            allowed = self._limits.get(feature.column, np.unique(known))
            may_be_absent = any(k in rule.columns for rule in self._stated.at_most)
            if may_be_absent and feature.column not in self._limits:
                allowed = np.union1d(allowed, 0)
            listed = steps.listed if (steps := self._stated.steps.get(k)) else None
            if listed is not None:
                allowed, tested = self._limits.get(feature.column, listed), listed
            if allowed[0] == allowed[-1]:
                held[k] = allowed[0]
            elif feature.levels:
                is_open = feature.column not in self._limits
                choices[k,] = (self._tested_at_fixed(k, allowed) if is_open else allowed)[:, None]
            else:
                scales[k] = WarpedRange.over(allowed[0], allowed[-1], tested)
                is_stated = feature.column in self._limits or may_be_absent or listed is not None
                own_ranges[k] = [] if is_stated else self._own_ranges(k)
        for columns in [columns for columns, codes in choices.items() if len(codes) == 1]:
            held[list(columns)] = choices.pop(columns)[0]
        rules = [
            *self._stated.rules,
            *(rule for rule, _ in self._inferred),
            *self._of_descriptors(),
        ]
        choices, described = dict(sorted(choices.items())), self.reader.schema.described
        return Region(held, scales, choices, own_ranges, Constraints(rules), described)

    def _of_descriptors(self) -> Iterator[Exclusion]:
        """A descriptor follows from its factor, so bounds on it rule out levels."""
        for k, feature in enumerate(self.reader.features):
            own = (
                self._held[[k]]
                if feature.column in self.cells
                else self._limits.get(feature.column)
            )
            if feature.describes and own is not None:
                values, place = np.array(feature.by_level), self.reader.places[feature.describes]
                outside = np.flatnonzero((values < own[0]) | (values > own[-1]))
                yield Exclusion(
                    f"the range of {quote(feature.column)}", {place: outside.astype(float)}, {}
                )

    def constrained(self, x: Array, or_none: bool = False) -> Array:
        """The rows that meet the stated constraints. Unless `or_none`, there must be some."""
        if len(met := x[self._stated.met(x)]) or or_none or not len(x):
            return met
        rules = self._stated
        for rule in self._stated.rules:
            rules = rules if rules.without(rule).met(x).any() else rules.without(rule)
        raise self.infeasible(rules.rules, "among the candidates")

    def infeasible(self, rules: Sequence[Rule], where: str = "within the bounds") -> InputError:
        names = "; ".join(rule.name for rule in rules)
        message = f"No run {where} meets {'all of: ' * (len(rules) > 1)}{names}."
        if len(self._limits) < len(self.reader.features) and where == "within the bounds":
            message += (
                " A column's bounds are the range tested, unless `bounds` or `fixed` names it."
            )
        lifts = [notice.message for rule, notice in self._inferred if any(rule is r for r in rules)]
        return InputError.of("infeasible", " ".join([message, *lifts]))

    def shared(self, names: Any) -> list[int]:
        """The places of the columns in `same_in_batch`."""
        return [self.reader.places[name] for name in self.reader.named("same_in_batch", names)]

    def _own_ranges(self, column: int) -> list[LevelRanges]:
        data = self.reader.forecaster.data
        found = (level_ranges(data.replicates, column, k) for k in data.labelled.values())
        return [ranges for ranges in found if ranges]

    def _tested_at_fixed(self, factor: int, codes: Array) -> Array:
        """The levels whose own ranges reach the `fixed` numbers, or all of them if none does."""
        data, holds = self.reader.forecaster.data, np.ones(len(codes), np.bool_)
        for name, k in data.varying.items():
            if name in self.cells and (ranges := level_ranges(data.replicates, k, factor)):
                holds &= self._held[k] - ROUNDING * abs(self._held[k]) <= ranges.at(codes).high
        return codes[holds] if holds.any() else codes

    def _group_choices(self) -> dict[tuple[int, ...], Array]:
        """The levels in `bounds`. Those of nested groups come in the pairs that the table has."""
        reader, nesting = self.reader, self.reader.nesting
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
        for k, feature in enumerate(self.reader.features):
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
        for k in self.reader.forecaster.data.groups.values():
            if self.reader.features[k].column not in self._limits:
                inside &= np.isin(x[:, k], offered[:, k])
        return np.unique(x[inside], axis=0)

    def warnings(self, offered: Array, is_listed: bool) -> Iterator[Notice]:
        """Warn of what was assumed, and of a trend that `offered` rows extend."""
        yield from () if is_listed else (notice for _, notice in self._inferred)
        for name in self._assumed:
            message = (
                f"No {quote(name)} was given, so these suggestions are for the average one. "
                "Give it in `fixed` to suit one of them."
            )
            yield Notice("averaged_over", message, column=name)
        if not any(each.has_linear_trend for each in self.reader.forecaster.ensemble.members):
            return
        for feature, values in zip(self.reader.features, offered.T, strict=True):
            if (
                feature.min is None
                or feature.max is None
                or feature.describes
                or not len(values)
                or not np.ptp(values)
            ):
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
        reader = self.reader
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
        return self.reader.forecaster.data.replicates.conditions
