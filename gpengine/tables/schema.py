"""What each column of a training table turned out to be. Saved models carry these."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from gpengine.numerics import Array
from gpengine.tables.cells import LARGEST, fold
from gpengine.tables.values.times import iso_date

Kind = Literal["fraction", "percent", "amount", "real", "successes", "binary", "count"]
Role = Literal["numeric", "group", "categorical"]


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Target(_Value):
    """The column to forecast."""

    column: str = Field(min_length=1)
    kind: Kind
    reason: str = Field(description="Why it has this kind.")
    trials: str | None = Field(default=None, description="The column of totals, for `successes`.")
    unit: str | None = Field(default=None, description="Its unit, if one was given.")
    zero: float | None = Field(default=None, description="Absolute zero, in a unit like degC.")
    replicate_columns: tuple[str, ...] | None = Field(
        default=None, description="The columns that were stacked to give it."
    )
    standard_error: str | None = Field(default=None, description="The column of its errors.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.kind == "successes") != (self.trials is not None):
            raise ValueError("a target has a trials column exactly when its kind is successes")
        if self.zero is not None and self.unit is None:
            raise ValueError("only a target with a unit has a zero")
        return self


class Feature(_Value):
    """A column that the forecast depends on."""

    column: str = Field(min_length=1)
    role: Role
    reason: str = Field(description="Why it has this role.")
    levels: tuple[str, ...] | None = Field(default=None, description="The known labels, sorted.")
    min: float | None = Field(default=None, description="The smallest training value.")
    max: float | None = Field(default=None, description="The largest training value.")
    unit: str | None = Field(default=None, description="Its unit, if one was given.")
    zero: float | None = Field(default=None, description="Absolute zero, in a unit like degC.")
    imputed: float | str | None = Field(
        default=None, description="The value that a blank takes, with missing=impute."
    )
    nested_in: str | None = Field(
        default=None,
        description="The group that contains this one, as labs contain runs. "
        "A row that gives a level of this one needs none of that.",
    )
    dates: Literal["ymd", "dmy", "mdy"] | None = Field(
        default=None,
        description="If it holds dates, as days since 1970: the order that the table wrote.",
    )
    describes: str | None = Field(
        default=None, description="The factor that fixes its value, so rows may leave it out."
    )
    by_level: tuple[float, ...] | None = Field(default=None, description="That value, by level.")
    coordinates: tuple[tuple[float, ...], ...] | None = Field(
        default=None, description="Each level's place among its `descriptors`."
    )

    def shown(self, value: float) -> float | str:
        """One of its numbers as a reply gives it, so a date as ISO 8601 text."""
        return iso_date(value) if self.dates else value

    def worded(self, value: float, digits: int = 10) -> str:
        """One of its numbers, for a message."""
        return iso_date(value) if self.dates else f"{value:.{digits}g}"

    def describe(self) -> dict[str, Any]:
        own = self.model_dump(mode="json", exclude_none=True, exclude={"by_level", "coordinates"})
        dated = own.keys() & {"min", "max", "imputed"} if self.dates else ()
        return own | {name: iso_date(own[name]) for name in dated}

    @property
    def constant(self) -> bool:
        return self.min == self.max if self.levels is None else len(self.levels) == 1

    @property
    def fill(self) -> float | None:
        """`imputed` as a dataset holds it: the number, or the label's index in `levels`."""
        if isinstance(self.imputed, str):
            return float((self.levels or ()).index(self.imputed))
        return self.imputed

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.role == "numeric":
            if self.levels is not None or self.min is None or self.max is None:
                raise ValueError("a numeric feature has a min and a max, and no levels")
            if not -LARGEST <= self.min <= self.max <= LARGEST:
                raise ValueError(f"min and max must be in order, and within ±{LARGEST:g}")
        elif not self.levels or self.min is not None or self.max is not None:
            raise ValueError("a group or factor has levels, and no min or max")
        elif list(self.levels) != sorted(self.levels):
            raise ValueError("levels must be sorted")
        elif len({fold(level, True) for level in self.levels} - {""}) < len(self.levels):
            raise ValueError("levels must not be blank, and must differ by more than spacing")
        if (self.unit, self.dates, self.levels).count(None) < 2:
            raise ValueError("a feature has at most one of a unit, dates and levels")
        if self.zero is not None and self.unit is None:
            raise ValueError("only a feature with a unit has a zero")
        if self.coordinates and np.shape(self.coordinates)[0] != len(self.levels or ()):
            raise ValueError("each level has its coordinates")
        if self.imputed is not None and not self._covers(self.imputed):
            raise ValueError("the imputed value must be a level, or lie between min and max")
        return self

    def _covers(self, value: float | str) -> bool:
        if self.min is None or self.max is None:
            return value in (self.levels or ())
        return isinstance(value, float) and self.min <= value <= self.max


class Dose(_Value):
    """The column that is a dose, and the levels that are its controls."""

    column: str
    reason: str = Field(description="Why it is taken as a dose.")
    is_series: bool = Field(description="Whether its values rise by factors, as dilutions do.")
    vehicle: dict[str, str] | None = Field(default=None, description="Every level's zero dose.")
    blank: dict[str, str] | None = Field(default=None, description="The background alone.")
    references: dict[str, tuple[str, ...]] | None = Field(
        default=None, description="Other levels that have no dose, such as a positive control."
    )


class Schema(_Value):
    """The target and the features, in the order of a dataset's columns."""

    target: Target
    features: tuple[Feature, ...] = Field(min_length=1)
    id_column: str | None = Field(default=None, min_length=1)
    time: Feature | None = Field(default=None, description="When each result was measured.")
    dose: Dose | None = None

    @property
    def by_name(self) -> dict[str, Target | Feature]:
        own = (*self.features, *filter(None, [self.time]))
        return {self.target.column: self.target, **{each.column: each for each in own}}

    @property
    def row_columns(self) -> tuple[str, ...]:
        """The columns that are read from a row to predict."""
        names = tuple(feature.column for feature in self.features)
        return names if self.target.trials is None else (*names, self.target.trials)

    def described(self, x: Array, only_blanks: bool = False) -> Array:
        """Encoded rows, with each descriptor at the value that its factor's level has."""
        places, x = {feature.column: k for k, feature in enumerate(self.features)}, x.copy()
        for k, feature in enumerate(self.features):
            if feature.describes and feature.by_level:
                codes = np.nan_to_num(x[:, places[feature.describes]]).astype(np.intp)
                rows = np.isnan(x[:, k]) if only_blanks else slice(None)
                x[rows, k] = np.take(feature.by_level, codes[rows], mode="clip")
        return x

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        sizes = {f.column: len(f.levels or ()) for f in self.features}
        if any(
            f.describes and sizes.get(f.describes) != len(f.by_level or ()) for f in self.features
        ):
            raise ValueError("a descriptor has a value for each level of its factor")
        names = (self.target.column, *self.row_columns, self.id_column)
        names += (self.time.column,) if self.time else ()
        if len(set(names)) < len(names):
            raise ValueError("each column has one role")
        return self
