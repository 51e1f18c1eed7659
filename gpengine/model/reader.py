"""The columns, values and rows that a question names, checked by the rules of `predict`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from gpengine.errors import InputError, Notice
from gpengine.model.forecaster import Forecaster
from gpengine.numerics import Array
from gpengine.tables import Feature, Query, Table
from gpengine.tables.cells import as_text, fold, is_null, listing, quote, shorten, suggestion
from gpengine.tables.infer.declarations import MOST_UNKNOWN
from gpengine.tables.table import match_columns


class Reader:
    """Reads the fields of one request. A new lab keeps one code through all of them."""

    def __init__(
        self,
        forecaster: Forecaster,
        allow_new_groups: bool | Sequence[str],
        average_over: Sequence[str],
        units: Mapping[str, str] | None,
        other_columns: Iterable[str] = (),
    ) -> None:
        self.forecaster, self.schema = forecaster, forecaster.schema
        self.features = self.schema.features
        self.places = {feature.column: k for k, feature in enumerate(self.features)}
        self._given_units, self._other_columns = units, other_columns
        self.units = forecaster.conversions(units, other_columns)
        self.target_unit = self.units.get(self.schema.target.column)
        self.averaged = self.named("average_over", average_over)
        self._allow_new_groups = allow_new_groups
        self._labels = [list(feature.levels or ()) for feature in self.features]
        self._new_codes: dict[tuple[Any, ...], int] = {}
        self.nesting = forecaster.encoder.nesting
        self._partial({}, 1)  # so that no other field is blamed for these

    def for_target(self, other: Forecaster) -> "Reader":
        """A reader of the same request, for another of the model's targets."""
        if other is self.forecaster:
            return self
        return Reader(
            other, self._allow_new_groups, self.averaged, self._given_units, self._other_columns
        )

    def named(self, field: str, names: Any, also: Sequence[str] = ()) -> list[str]:
        """The columns that a field names, as the model spells them."""
        names = [names] if isinstance(names, str) else names or []
        if not isinstance(names, Iterable) or not all(isinstance(name, str) for name in names):
            raise refusal(field, f"{field} must name columns.")
        known = [*self.places, *also]
        renames = {old: new for old, new in self.forecaster.options.rename.items() if new in known}
        matches = {name: renames[old] for name, old in match_columns(names, renames).items()}
        matches |= match_columns(names, known)
        if unknown := [name for name in names if name not in matches][:MOST_UNKNOWN]:
            raise InputError(
                Notice(
                    "unknown_column",
                    f"`{field}` names {quote(name)}, which the model doesn't take."
                    f"{suggestion(name, known)} It takes: {listing(known)}.",
                    column=shorten(as_text(name)),
                    field=field,
                )
                for name in unknown
            )
        return [matches[name] for name in dict.fromkeys(names)]

    def by_column(self, field: str, given: Any, also: Sequence[str] = ()) -> dict[str, Any]:
        if not isinstance(given, Mapping | None):
            raise refusal(field, f"{field} must pair column names with values.")
        given = given or {}
        return dict(zip(self.named(field, list(given), also), given.values(), strict=True))

    def fixed(self, given: Any) -> tuple[dict[str, Any], Array]:
        """Read `fixed`, as its cells by column and as an encoded row that holds them."""
        cells = self.by_column("fixed", given, self.schema.row_columns[len(self.features) :])
        return cells, self.values("fixed", {name: [cell] for name, cell in cells.items()}, 1)[0]

    def values(self, field: str, cells: Mapping[str, Sequence[Any]], count: int) -> Array:
        """Encode some columns' cells, as rows in which only those and the groups mean anything.

        A group that the cells neither give nor imply is at its average.
        """
        with blamed(field, rows=False):
            return self._partial(cells, count)

    def encode(
        self, table: Table, include_noise: bool = False, unsaid: Sequence[str] = ()
    ) -> Query:
        query = self.forecaster.encode(
            table,
            include_noise,
            allow_new_groups=self._allow_new_groups,
            average_over=[*self.averaged, *unsaid],
            units={column: unit.given for column, unit in self.units.items()},
        )
        for row, notices in query.warnings.items():
            for notice in notices:
                if notice.code == "new_group":
                    k = self.places[notice.column or ""]
                    query.x[row, k] = self._code(k, str(notice.value), query.x[row])
        return query

    def shown(self, column: str, value: float) -> Any:
        """A number in the request's unit, or a date as text: a whole day, if those tested were."""
        feature = self.features[self.places[column]] if column in self.places else None
        if feature is not None and feature.dates:
            has_times = (feature.min or 0) % 1 or (feature.max or 0) % 1
            return feature.shown(float(value) if has_times else round(value))
        unit = self.units.get(column)
        return float(f"{unit.back(np.array(value)):.11g}") if unit else float(value)

    def own(self, response: float) -> float:
        """A value of the target, from the request's unit to the model's."""
        return float(self.target_unit(np.array(response)) if self.target_unit else response)

    def why_impossible(self, response: float) -> str | None:
        seen, column = self.forecaster.data.observed, self.schema.target.column
        if seen.low <= self.own(response) <= seen.high:
            return None
        if seen.high == np.inf:
            return f"Forecasts of {quote(column)} are never negative."
        return f"Forecasts of {quote(column)} run from 0 to {self.shown(column, seen.high):g}."

    def row(self, x: Array, columns: Iterable[str]) -> dict[str, Any]:
        """An encoded row in the user's terms, without any group that is averaged over."""
        row: dict[str, Any] = {}
        for column in columns:
            k = self.places[column]
            if not self._labels[k]:
                row[column] = self.shown(column, x[k])
            elif x[k] >= 0:
                row[column] = self._labels[k][int(x[k])]
        return row

    def implied(self, columns: Iterable[str]) -> list[str]:
        """The descriptors, and the groups whose level follows from one of these columns."""
        inner = (self.places[name] for name in columns if name in self.places)
        following = [feature.column for feature in self.features if feature.describes]
        return [*(self.features[k].column for k in self.nesting.around(inner)), *following]

    def _code(self, k: int, label: str, x: Array) -> int:
        """The code of a new label. A known name under another outer level is new under each."""
        labels, index = self._labels[k], self.forecaster.encoder.levels[self.features[k].column]
        outer = [] if index.find(label) is None else x[self.nesting.around([k])].tolist()
        key = (k, fold(label, index.case_sensitive), *outer)
        if key not in self._new_codes:
            if len(labels) >= 2 * self.forecaster.limits.max_levels:
                raise refusal(None, f"Too many new labels in {quote(self.features[k].column)}.")
            self._new_codes[key] = len(labels)
            labels.append(label)
        return self._new_codes[key]

    def _partial(self, cells: Mapping[str, Sequence[Any]], count: int) -> Array:
        unsaid = [f.column for f in self.features if f.role == "group" and f.column not in cells]
        placeholders = {
            f.column: [f.levels[0] if f.levels else self.shown(f.column, f.max or 0.0)] * count
            for f in self.features
            if f.role != "group" and not f.describes
        }
        return self.encode(Table(placeholders | dict(cells), count), unsaid=unsaid).x


def filled(table: Table, cells: Mapping[str, Any]) -> Table:
    """The table, with these values wherever a row has none of its own."""
    columns, matches = dict(table.columns), match_columns(cells, table.columns)
    for name, cell in cells.items():
        own = columns.pop(matches[name]) if name in matches else [None] * len(table)
        columns[name] = [cell if is_null(each) or each == "" else each for each in own]
    return replace(table, columns=columns)


def is_blank(cell: Any) -> bool:
    return is_null(cell) or (isinstance(cell, str) and cell.strip().lower() in ("", "null"))


def number(field: str, given: Any) -> float:
    """A finite number, which a shell or a form gives as text."""
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(given, bool) and abs(float(given)) <= 1e100:
            return float(given)
    raise refusal(field, f"`{field}` needs a number where it has {quote(given)}.")


def refusal(field: str | None, message: str, column: str | None = None) -> InputError:
    return InputError.of("invalid_field", message, field=field, column=column)


def never_varied(feature: Feature, unknown: str, field: str | None = None) -> InputError:
    only = quote(feature.levels[0]) if feature.levels else feature.worded(feature.min or 0)
    message = (
        f"{quote(feature.column)} is {only} in every training row, so the model can't tell "
        f"{unknown}. Leave it out, or add results at another value."
    )
    return InputError.of("never_varied", message, column=feature.column, field=field)


def in_field(notice: Notice, field: str | None, rows: bool = False) -> Notice:
    return replace(notice, field=field, row=notice.row if rows else None)


@contextmanager
def blamed(field: str, rows: bool = True) -> Iterator[None]:
    """Names the field in each problem raised. `rows` says whether the field has rows to count."""
    try:
        yield
    except InputError as error:
        named = (replace(e, message=f"In `{field}`: {e.message}") for e in error.errors)
        raise type(error)((in_field(e, field, rows) for e in named), error.total) from None
