"""A training table once it is typed: float64 arrays, and the schema that explains them."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import InputError, Notice
from gpengine.tables.cells import LARGEST, quote, shorten
from gpengine.tables.nesting import with_nesting
from gpengine.tables.schema import Schema

FEWEST_ROWS = 2

Untried = tuple[tuple[Any, ...], ...]
"""For each run with no result yet: its number or label for each feature, and its id or None."""


class Retracted(NamedTuple):
    """A row that was taken back."""

    batch: float
    cells: str
    """As a JSON object."""


def in_words(place: Mapping[str, Any]) -> str:
    """Where someone can find a row that `locate` gave, such as `line 14 of week2.csv (S-12)`."""
    where = f"row {place['row']}" + " of the training table" * ("source" in place)
    if "line" in place:
        where = f"line {place['line']}"
        where += f" of {shorten(place['source'])}" if "source" in place else ""
    return f"{where} ({shorten(place['id'])})" if "id" in place else where


@dataclass(frozen=True, eq=False)
class Dataset:
    schema: Schema
    x: NDArray[np.float64]
    """(rows, features): numbers in the user's units, and labels as indices into their levels."""
    y: NDArray[np.float64]
    """In the user's units: 0 to 100 for a percent, and the count for successes."""
    trials: NDArray[np.float64] | None
    rows: NDArray[np.int64]
    """Each row's number in the source, from 1. Replicates side by side share a number and an id."""
    warnings: tuple[Notice, ...] = ()
    ids: tuple[str, ...] | None = None
    """Each row's entry in the schema's id column."""
    blanks: NDArray[np.bool_] | None = None
    """The shape of `x`: the cells that were imputed. None if there are none."""
    lines: NDArray[np.int64] | None = None
    """Each row's line in its own file, or 0 where that is unknown."""
    sides: NDArray[np.float64] | None = None
    """−1 where the result lies below `y`, 1 above, and otherwise 0. None if all are measured."""
    errors: NDArray[np.float64] | None = None
    """Each result's stated error, or NaN. None if no row has one."""
    untried: Untried = ()
    times: NDArray[np.float64] | None = None
    """Each row's entry in the schema's time column."""
    batches: NDArray[np.float64] | None = None
    """Which added batch each row came in, where the first table is 0. None until rows are added."""
    added: int = 0
    """How many of the last rows are new in this version."""
    retracted: Mapping[str, Retracted] = field(default_factory=dict)
    """By id."""
    sources: tuple[str, ...] = ("",)
    """The name of each table that the rows came in, which is empty if it was given none."""
    source_codes: NDArray[np.float64] | None = None
    """Each row's place in `sources`. None until rows are added."""

    def __post_init__(self) -> None:
        """The rows decide which groups are nested, so added rows can change that."""
        if np.shape(self.x)[1:] == (len(self.schema.features),):  # `check` reports any other
            object.__setattr__(self, "schema", with_nesting(self.schema, self.x))

    @property
    def batch_of_rows(self) -> NDArray[np.float64]:
        return np.zeros(len(self.y)) if self.batches is None else self.batches

    @property
    def runs(self) -> list[Any]:
        """What names each result's run in every target's dataset: its id, or else its number."""
        return list(self.ids) if self.ids else self.rows.tolist()

    def is_same_as(self, other: "Dataset") -> bool:
        """Whether a new version with these rows would add nothing to the other's."""
        one, two = ((d.sha256, d.retracted.keys(), d.untried) for d in (self, other))
        return one == two

    def locate(self, index: int) -> dict[str, Any]:
        """A row's number, with its line, its id and its source where those are known."""
        code = 0 if self.source_codes is None else int(self.source_codes[index])
        unnamed = f"added table {code}" if code else "the first table"
        known = {
            "row": int(self.rows[index]),
            "line": 0 if self.lines is None else int(self.lines[index]),
            "id": self.ids[index] if self.ids else "",
            "source": self.sources[code] or (unnamed if len(self.sources) > 1 else ""),
        }
        return {name: value for name, value in known.items() if value}

    def conditions(self, index: int) -> dict[str, float | str]:
        """A row's features, as a request would give them."""
        return {
            own.column: own.levels[int(value)] if own.levels else own.shown(value)
            for own, value in zip(self.schema.features, self.x[index].tolist(), strict=True)
        }

    @cached_property
    def sha256(self) -> str:
        """The hash of the typed content, whatever the file format and the order of the columns."""
        features = self.schema.features
        order = sorted(range(len(features)), key=lambda j: features[j].column)
        target = self.schema.target
        layout = [
            [target.column, target.kind, target.trials],
            [[features[j].column, features[j].role, features[j].levels] for j in order],
        ]
        digest = hashlib.sha256(json.dumps(layout).encode())
        for array in (self.x[:, order], self.y, self.trials, self.sides, self.times):
            if array is not None:
                digest.update(array.astype("<f8").tobytes())
        if self.errors is not None:
            digest.update(np.nan_to_num(self.errors, nan=-1).astype("<f8").tobytes())
        if self.ids is not None:
            digest.update(json.dumps([self.schema.id_column, self.ids]).encode())
        if self.blanks is not None and self.blanks.any():
            digest.update(self.blanks[:, order].tobytes())
        return digest.hexdigest()

    def check(self) -> None:
        """Raise InputError unless the arrays are what the schema says they are."""
        faults = list(self._shape_faults()) or [
            *self._feature_faults(),
            *self._target_faults(),
            *self._limit_faults(),
            *self._id_faults(),
        ]
        if faults:
            start = "The training data disagree with their description"
            raise InputError(Notice("invalid_dataset", f"{start}: {fault}.") for fault in faults)

    def _shape_faults(self) -> Iterator[str]:
        n = np.size(self.y)
        expected = {
            "x": (self.x, np.float64, (n, len(self.schema.features))),
            "y": (self.y, np.float64, (n,)),
            "rows": (self.rows, np.int64, (n,)),
        }
        if self.schema.target.trials is not None:
            expected["trials"] = (self.trials, np.float64, (n,))  # type: ignore[assignment]
        elif self.trials is not None:
            yield "only successes have trials"
        if self.blanks is not None:
            expected["blanks"] = (self.blanks, np.bool_, expected["x"][2])  # type: ignore[assignment]
        if self.lines is not None:
            expected["lines"] = (self.lines, np.int64, (n,))
        for name in ("sides", "batches", "times", "source_codes"):
            if getattr(self, name) is not None or (name == "times" and self.schema.time):
                expected[name] = (getattr(self, name), np.float64, (n,))
        if not 0 <= self.added <= n or (self.times is not None and not self.schema.time):
            yield "its batches or its times don't belong to it"
        codes = 0 if self.source_codes is None else self.source_codes
        if not np.isin(codes, np.arange(len(self.sources))).all():
            yield "its rows don't match its sources"
        if self.errors is not None:
            expected["errors"] = (np.nan_to_num(self.errors), np.float64, (n,))
        if n < FEWEST_ROWS:
            yield f"there are fewer than {FEWEST_ROWS} rows"
        for name, (array, dtype, shape) in expected.items():
            if not isinstance(array, np.ndarray) or array.dtype != dtype or array.shape != shape:
                yield f"{name} must be {dtype.__name__} with the shape {shape}"
            elif not (np.abs(array) <= LARGEST).all():
                yield f"{name} must be finite"

    def _feature_faults(self) -> Iterator[str]:
        if self.rows[0] < 1 or (self.rows[1:] < self.rows[:-1]).any():
            yield "row numbers must rise from 1 or more"
        for feature, values in zip(self.schema.features, self.x.T, strict=True):
            if feature.levels is None:
                if (values.min(), values.max()) != (feature.min, feature.max):
                    yield f"{quote(feature.column)} doesn't run from its min to its max"
            elif not np.isin(values, np.arange(len(feature.levels))).all():
                yield f"the codes of {quote(feature.column)} don't match its levels"
        for j, feature in enumerate(self.schema.features):
            if self.blanks is not None and (self.x[self.blanks[:, j], j] != feature.fill).any():
                yield f"the blanks of {quote(feature.column)} don't hold its imputed value"

    def _limit_faults(self) -> Iterator[str]:
        if self.sides is not None and not np.isin(self.sides, (-1, 0, 1)).all():
            yield "each side must be −1, 0 or 1"
        if self.errors is not None and ((self.errors < 0).any() or not (self.errors > 0).any()):
            yield "errors must not be negative, and not all 0"

    def _id_faults(self) -> Iterator[str]:
        if (self.ids is None) != (self.schema.id_column is None):
            yield "there are ids exactly when there is an id column"
        elif self.ids is not None:
            distinct = {each for each in self.ids if isinstance(each, str) and each}
            runs = len(list(groupby(zip(self.ids, self.rows.tolist(), strict=False))))
            if len(distinct) != runs or len(self.ids) != len(self.y):
                yield "every row must have an id of its own"

    def _target_faults(self) -> Iterator[str]:
        kind, y = self.schema.target.kind, self.y
        if kind == "real":
            return
        upper = {"fraction": 1, "binary": 1, "percent": 100}.get(kind, LARGEST)
        if (y < 0).any() or (y > (upper if self.trials is None else self.trials)).any():
            yield f"the target is outside the range of the kind {kind}"
        if kind in ("binary", "count", "successes") and (y % 1).any():
            yield "the target must be whole numbers"
        if self.trials is not None and ((self.trials < 1).any() or (self.trials % 1).any()):
            yield "trials must be whole numbers of 1 or more"
