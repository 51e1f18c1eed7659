"""What every answer has, and those of `predict` and `sample`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field, GetPydanticSchema

from gpengine.errors import Notice
from gpengine.numerics import Array, Mask

FIGURES = (
    "mean",
    "variance",
    "sd",
    "median",
    "lower",
    "upper",
    "quantiles",
    "p_at_least",
    "p_zero",
    "p_one",
    "p_pass",
    "percentile",
)
ROWS_SHOWN = 10


def about(description: str) -> Any:
    """Describes a field of a request or a reply, for `help`, the command and the API's docs."""
    return Field(description=description)


def sent_as(json_type: Any) -> GetPydanticSchema:
    """Gives a field another type in JSON than it has in Python."""
    return GetPydanticSchema(lambda _, handler: handler.generate_schema(json_type))


def if_asked() -> Any:
    """The default of a field that JSON leaves out unless it has a value."""
    return field(default=None, metadata={"if_asked": True})


class Reply:
    """The base of a dataclass whose fields are those of its JSON."""

    def to_dict(self) -> dict[str, Any]:
        """As the HTTP API gives it."""
        optional = {each.name for each in fields(self) if each.metadata}  # type: ignore[arg-type]
        each = vars(self).items()
        return {
            name: _as_json(own) for name, own in each if own is not None or name not in optional
        }


def _as_json(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(map(_as_json, value))
    if isinstance(value, dict) and any(isinstance(own, Reply) for own in value.values()):
        return {name: own.to_dict() for name, own in value.items()}
    if isinstance(value, Reply | Notice):
        return value.to_dict()
    return value.tolist() if isinstance(value, np.ndarray) else value


def in_row_order(notices: Mapping[int, list[Notice]]) -> tuple[Notice, ...]:
    return tuple(notice for index in sorted(notices) for notice in notices[index])


@dataclass(frozen=True, kw_only=True)
class Check(Reply):
    """How many results lay outside their intervals, and how many would by chance alone."""

    checked: Annotated[int, about("The rows that carry a result.")]
    flagged: Annotated[int, about("Those outside their interval.")]
    expected: Annotated[float, about("How many chance alone would flag.")]
    seen: Annotated[int, about("The checked rows that the model was fitted to.")] = 0

    def __str__(self) -> str:
        if not self.checked:
            return "Nothing was checked: no row has a result in the target's column."
        seen = f" The model was fitted to {self.seen:,} of them, so those are no test of it."
        return (
            f"{self.flagged:,} of {self.checked:,} results flagged. "
            f"Chance alone would flag about {self.expected:,.1f}.{seen * bool(self.seen)}"
        )


def counts(check: Check | None) -> dict[str, Any]:
    """What a reply gains from `check`."""
    return {"check": check.to_dict()} if check else {}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Forecast:
    """An array for each figure, in the rows' order and on the target's own scale.

    A figure that wasn't asked for, or that the model doesn't have, is None.
    """

    mean: Array
    variance: Array
    median: Array
    lower: Array
    upper: Array
    quantiles: Array | None
    """A column for each level."""
    p_at_least: Array | None
    p_zero: Array | None
    p_one: Array | None
    """The chance of the upper bound, which for a percent is 100."""
    warnings: tuple[Notice, ...]
    """Each names its `row`, counting from 1."""
    errors: tuple[Notice, ...] | None
    """With `on_error="report"`. These rows have NaN in the arrays, and None in `to_rows`."""
    keep: Sequence[Mapping[str, Any]] | None
    percentile: Array | None = None
    """With `check`, from 0 to 100. A row with no result has NaN, and isn't outside its interval."""
    outside_interval: Mask | None = None
    check: Check | None = None
    p_pass: Array | None = None
    """With `require`, the chance that a new run meets all of it."""
    by_target: Mapping[str, "Forecast"] | None = None

    @property
    def sd(self) -> Array:
        """The standard deviation."""
        return np.sqrt(self.variance)

    def __len__(self) -> int:
        return len(self.mean)

    def to_dict(self) -> dict[str, Any]:
        """As the HTTP API gives it."""
        return counts(self.check) | {"predictions": self.to_rows()}

    def to_rows(self) -> list[dict[str, Any]]:
        """The `predictions` of POST /predict. `pandas.DataFrame` takes them as they are."""
        columns: dict[str, Sequence[Any]] = {} if self.keep is None else {"keep": self.keep}
        for name in FIGURES:
            if (figure := getattr(self, name)) is not None:
                columns[name] = figure.tolist()
        if self.outside_interval is not None:
            columns["outside_interval"] = self.outside_interval.tolist()
        rows: list[dict[str, Any]] = [
            dict(zip(columns, row, strict=True), warnings=[])
            for row in zip(*columns.values(), strict=True)
        ]
        for row in rows if self.errors is not None else ():
            row["errors"] = []
        for name, own in (self.by_target or {}).items():
            for row, figures in zip(rows, own.to_rows(), strict=True):
                row.setdefault("by_target", {})[name] = figures
        for kind, notices in (("warnings", self.warnings), ("errors", self.errors or ())):
            for notice in notices:
                assert notice.row is not None
                rows[notice.row - 1][kind].append(notice.to_dict())
        for index in np.flatnonzero(np.isnan(self.mean)) if self.errors else ():
            rows[index] |= dict.fromkeys(columns.keys() - {"keep"})
        for index in () if self.percentile is None else np.flatnonzero(np.isnan(self.percentile)):
            del rows[index]["percentile"], rows[index]["outside_interval"]
        return rows

    def __repr__(self) -> str:
        names = ("mean", "sd", "lower", "upper")
        table = np.column_stack([getattr(self, name)[:ROWS_SHOWN] for name in names])
        lines = ["".join(f"{name:>12}" for name in names)]
        lines += ["".join(f"{value:12.5g}" for value in row) for row in table]
        if len(self) > ROWS_SHOWN:
            lines.append(f"... {len(self):,} rows in all")
        if self.check:
            lines.append(str(self.check))
        return "\n".join([*lines, *map(str, ((self.errors or ()) + self.warnings)[:ROWS_SHOWN])])


@dataclass(frozen=True, eq=False)
class TargetDraws(Reply):
    """One target's joint draws over the rows that were asked about."""

    samples: Annotated[
        Array,
        sent_as(Annotated[list[list[float]], AfterValidator(np.array)]),
        about("A list for each draw, with a value for each row."),
    ]


@dataclass(frozen=True, eq=False)
class Draws(TargetDraws):
    """Joint draws over the rows that were asked about."""

    seed: Annotated[int, about("Send it back to repeat these draws.")]
    warnings: tuple[Notice, ...] = ()
    by_target: Annotated[dict[str, TargetDraws] | None, about("For each of `targets`.")] = (
        if_asked()
    )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.samples, dtype=dtype, copy=copy)
