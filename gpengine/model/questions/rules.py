"""Reads a request's constraints, and infers those that the training table plainly keeps to."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Annotated, Any

import numpy as np
from pydantic import WithJsonSchema

from gpengine.decisions.constraints import AtMost, Exclusion, Rule, Steps, Sum
from gpengine.errors import LimitError, Notice
from gpengine.model.questions import fields
from gpengine.model.reader import Reader, is_blank, number, refusal
from gpengine.model.results import about, sent_as
from gpengine.numerics import Array, Indices
from gpengine.tables.cells import listing, quote
from gpengine.tables.files.sources import is_column
from gpengine.tables.mixtures import constant_sums

MOST_RULES = 100  # of each kind
MOST_LISTED = 1_000  # values in one column's steps

ENTRY = {"type": "object", "minProperties": 1}
_Objects = Annotated[
    Sequence[Mapping[str, Any]] | None,
    sent_as(Annotated[list[Any], WithJsonSchema({"type": "array", "items": ENTRY})] | None),
]
StepsField = Annotated[
    fields.Row | None,
    about('Each column\'s step, or its allowed values: `{"cycles": 1}`. 0 means continuous.'),
]
SumsField = Annotated[
    _Objects,
    about("Each has `columns` or `weights` by column, and `equals` or else `min` and `max`."),
]
AtMostField = Annotated[_Objects, about("Each has `columns`, and how many may be `nonzero`.")]
ExcludeField = Annotated[
    _Objects,
    about(
        "Combinations never to run. Each gives some columns a value, labels, or a range that "
        "includes its ends, such as [70, null] for 70 or more."
    ),
]
SameField = Annotated[fields.Columns, about("Columns that every run of the batch shares.")]


@dataclass(frozen=True)
class Rules:
    """A request's constraints as it gave them, and a reader to check them by."""

    reader: Reader
    steps: Any = None
    sums: Any = None
    at_most: Any = None
    exclude: Any = None

    def stated(self) -> list[Rule]:
        readers: dict[str, Callable[[str, Any], Rule]] = {
            "sums": self._sum,
            "at_most": self._at_most,
            "exclude": self._exclusion,
        }
        found: list[Rule] = [*filter(None, (self._steps(*each) for each in self._stepped.items()))]
        for field, read in readers.items():
            found += (
                read(f"`{field}` number {k}", own) for k, own in enumerate(self._list(field), 1)
            )
        return found

    def inferred(
        self, stated: Sequence[Rule], ends: Mapping[int, Array]
    ) -> Iterator[tuple[Rule, Notice]]:
        """Whole numbers and constant sums. `ends` has the values that the request gives columns."""
        reader, data = self.reader, self.reader.forecaster.data
        runs = data.replicates.conditions
        varying = {name: k for name, k in data.varying.items() if not reader.features[k].describes}
        places = np.array(list(varying.values()), np.intp)
        totalled = [
            set(rule.columns.tolist())
            for rule in stated
            if isinstance(rule, Sum) and not np.ptp(rule.weights)
        ]
        fractional = set[int]()
        for own, total in (
            constant_sums(runs[:, places]) if self.sums is None or len(self.sums) else ()
        ):
            columns = places[own]
            names = listing([quote(reader.features[k].column) for k in columns])
            if any((ends[k] % 1).any() for k in columns if k in ends):
                fractional |= set(columns.tolist())
            if not any(own.issuperset(columns.tolist()) for own in totalled):
                message = (
                    f"{names} sum to {total:g} in every run, so they do in these too. To lift "
                    "that, give `sums` as an empty list."
                )
                rule = Sum(
                    f"the table's sum of {names}", columns, np.ones(len(columns)), total, total
                )
                yield rule, Notice("constraint_inferred", message, field="sums", value=total)
        for name, k in varying.items():
            is_whole = (
                not (np.append(runs[:, k], ends.get(k, ())) % 1).any() and k not in fractional
            )
            is_open = name not in self._stepped and name not in reader.units
            if is_whole and is_open and np.ptp(ends.get(k, runs[:, k])):
                message = (
                    f"{quote(name)} is a whole number in every run, so it is in these too. To "
                    "lift that, give it a step of 0 in `steps`."
                )
                whole = Steps(f"the table's whole numbers in {quote(name)}", k, 1.0)
                yield whole, Notice("constraint_inferred", message, column=name, field="steps")

    @property
    def _stepped(self) -> dict[str, Any]:
        return self.reader.by_column("steps", self.steps)

    def _list(self, field: str) -> Sequence[Mapping[str, Any]]:
        given = getattr(self, field) or []
        given = [given] if isinstance(given, Mapping) else given
        if not is_column(given) or not all(isinstance(each, Mapping) and each for each in given):
            raise refusal(field, f"{field} must be a list of objects, none of them empty.")
        if len(given) > MOST_RULES:
            message = f"`{field}` may have at most {MOST_RULES} entries."
            raise LimitError.of("too_many_constraints", message, field=field, max=MOST_RULES)
        return list(given)

    def _steps(self, name: str, given: Any) -> Steps | None:
        (k,), label = self._numeric("steps", [name]), f"the `steps` of {quote(name)}"
        if is_column(given):
            if not 0 < len(given) <= MOST_LISTED:
                raise refusal("steps", f"List from 1 to {MOST_LISTED:,} values in {label}.", name)
            return Steps(label, k, listed=np.unique(self._values("steps", name, given)))
        if (size := number("steps", given)) < 0:
            raise refusal("steps", f"The step of {quote(name)} can't be negative.", name)
        origin, factor = self._unit(name)
        return Steps(label, k, size * factor, origin) if size else None

    def _sum(self, label: str, given: Mapping[str, Any]) -> Sum:
        _check_keys("sums", given, ("columns", "weights", "equals", "min", "max"))
        ends = {
            key: number("sums", given[key])
            for key in ("equals", "min", "max")
            if not is_blank(given.get(key))
        }
        names: Any = given.get("columns")
        weights: Any = given.get("weights")
        if is_column(weights) and len(listed := self.reader.named("sums", names)) == len(weights):
            names, weights = None, dict(zip(listed, weights, strict=True))
        if (names is None) == (weights is None) or not ends or ("equals" in ends and len(ends) > 1):
            message = f"{label} needs `columns` or `weights`, and `equals` or else `min` and `max`."
            raise refusal("sums", message)
        by_name = dict.fromkeys(self.reader.named("sums", names), 1) | self.reader.by_column(
            "sums", weights
        )
        by_name = {name: own for name, weight in by_name.items() if (own := number("sums", weight))}
        columns = self._numeric("sums", list(by_name))
        origins, factors = np.array(list(map(self._unit, by_name))).T
        own = np.array(list(by_name.values())) / factors
        low, high = (
            ends.get("equals", ends.get(*end)) + own @ origins
            for end in (("min", -inf), ("max", inf))
        )
        if low > high:
            raise refusal("sums", f"In {label}, `min` is above `max`.")
        return Sum(f"{label}, of {listing(list(map(quote, by_name)))}", columns, own, low, high)

    def _at_most(self, label: str, given: Mapping[str, Any]) -> AtMost:
        _check_keys("at_most", given, ("columns", "nonzero"))
        names = self.reader.named("at_most", given.get("columns"))
        if (count := number("at_most", given.get("nonzero"))) < 0 or count % 1:
            raise refusal("at_most", f"In {label}, `nonzero` must be a whole number.")
        return AtMost(label, self._numeric("at_most", names), int(min(count, len(names))))

    def _exclusion(self, label: str, given: Mapping[str, Any]) -> Exclusion:
        codes, ranges = {}, {}
        for name, cells in self.reader.by_column("exclude", given).items():
            k = self.reader.places[name]
            if self.reader.features[k].levels:
                codes[k] = self._values("exclude", name, cells if is_column(cells) else [cells])
                continue
            cells = cells if is_column(cells) else [cells, cells]
            if len(cells) != 2 or all(map(is_blank, cells)):
                raise refusal(
                    "exclude",
                    f"In {label}, {quote(name)} needs a value, or [lowest, highest].",
                    name,
                )
            low, high = (
                far if is_blank(cell) else float(self._values("exclude", name, [cell])[0])
                for cell, far in zip(cells, (-inf, inf), strict=True)
            )
            if low > high:
                raise refusal(
                    "exclude", f"In {label}, {quote(name)} must go from low to high.", name
                )
            ranges[k] = low, high
        return Exclusion(label, codes, ranges)

    def _values(self, field: str, name: str, cells: Sequence[Any]) -> Array:
        if not len(cells):
            raise refusal(field, f"In `{field}`, the list for {quote(name)} is empty.", name)
        return self.reader.values(field, {name: list(cells)}, len(cells))[
            :, self.reader.places[name]
        ]

    def _numeric(self, field: str, names: Sequence[str]) -> Indices:
        if not names:
            raise refusal(field, f"Each entry of `{field}` needs at least one column.")
        for name in names:
            feature = self.reader.features[self.reader.places[name]]
            if feature.levels or feature.describes:
                why = (
                    "holds labels" if feature.levels else f"follows from {quote(feature.describes)}"
                )
                raise refusal(
                    field,
                    f"`{field}` is for numbers that can be set, and {quote(name)} {why}.",
                    name,
                )
        return np.array([self.reader.places[name] for name in names], np.intp)

    def _unit(self, name: str) -> tuple[float, float]:
        """The request's 0 and its step of 1, in the model's unit."""
        unit = self.reader.units.get(name)
        return (float(unit(np.zeros(()))), unit.factor) if unit else (0.0, 1.0)


def _check_keys(field: str, given: Mapping[str, Any], known: Sequence[str]) -> None:
    for key in (key for key in given if key not in known):
        raise refusal(field, f"An entry of `{field}` has {quote(key)}. It takes {listing(known)}.")
