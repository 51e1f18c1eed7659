"""The fields of a fit, as `gpengine.fit` and POST /models take them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import from_json

from gpengine.errors import InputError
from gpengine.likelihoods import LIKELIHOODS
from gpengine.tables import TableOptions
from gpengine.tables.cells import fold
from gpengine.tables.field_types import FEW_ENTRIES
from gpengine.tables.options import ReadingFields

LARGEST_SEED = 2**63 - 1
MOST_TARGETS = 12
OWN_FIELDS = (
    *("kind", "trials", "replicate_columns", "standard_error", "detection_limits", "out_of_range"),
    *("monotone", "kernel", "mean", "noise", "input_transforms", "output_transform", "likelihood"),
    *("inference", "fit_method"),
)

if TYPE_CHECKING:
    LikelihoodName = str
    LikelihoodOrAuto = str
else:
    LikelihoodName = Literal[*LIKELIHOODS]
    LikelihoodOrAuto = Literal["auto", *LIKELIHOODS]


def _word_or_number(*words: str, least: float) -> BeforeValidator:
    """One message for the whole field, where a union would give one for each of its members."""

    def read(value: Any) -> Any:
        if isinstance(value, str) and value in words:
            return value
        try:
            if not isinstance(value, bool) and least <= float(value) <= 1e100:
                return float(value)
        except (TypeError, ValueError, OverflowError):
            pass
        number = "a number" if least else "a number that is not negative"
        raise ValueError(f"it must be {', '.join(words)} or {number}")

    return BeforeValidator(read)


def _as_objects(value: Any) -> Any:
    """Each target as a name or an object, which a form or a shell gives as JSON text."""
    each = [value] if isinstance(value, str | Mapping) else value or ()
    if not isinstance(each, Sequence) or len(each) > MOST_TARGETS:
        raise ValueError(f"it must list at most {MOST_TARGETS} targets")
    return [
        from_json(own) if isinstance(own, str) and own.startswith('{"') else own for own in each
    ]


def _column_of(target: Any) -> Any:
    return target.get("column") if isinstance(target, Mapping) else target


class FitOptions(TableOptions):
    model_config = ConfigDict(json_schema_extra=lambda schema: schema["required"].remove("target"))

    targets: Annotated[tuple[str | dict[str, Any], ...], BeforeValidator(_as_objects)] = Field(
        (),
        description="Several columns to forecast, in place of `target`. Each is a name, or an "
        "object with its `column` and its own fields, such as `kind`.",
    )
    kernel: str = Field(
        "auto",
        description="The shared response, as an expression such as `matern52` or "
        "`rbf(year) + rbf(year) * periodic(year, period=1)`. A value given is held fixed.",
    )
    mean: Annotated[
        Literal["auto", "constant", "zero", "linear", "smooth", "hill"] | float,
        _word_or_number("auto", "constant", "zero", "linear", "smooth", "hill", least=-1e100),
    ] = Field(
        "auto",
        description="An unknown trend of this shape, or a known value. "
        "`hill` is a logistic curve along the dose.",
    )
    noise: Annotated[
        Literal["auto", "constant", "varying", "none"] | float,
        _word_or_number("auto", "constant", "varying", "none", least=0),
    ] = Field(
        "auto",
        description="`varying` follows the response, the inputs or the lab. `none` interpolates. "
        "A number is the known standard deviation.",
    )
    input_transforms: Annotated[
        dict[str, Literal["auto", "identity", "log"]],
        FEW_ENTRIES,
        BeforeValidator(lambda value: {} if isinstance(value, str) and value == "auto" else value),
    ] = Field(
        default_factory=dict,
        description="For each numeric column. `auto` learns how far towards a log to go.",
    )
    output_transform: Literal["auto", "identity", "logit", "log", "arcsine"] = Field(
        "auto", description="The scale on which the target is modelled."
    )
    likelihood: LikelihoodOrAuto = Field(
        "auto", description="How measurements scatter about the response."
    )
    inference: Literal["auto", "exact", "sparse"] = Field(
        "auto", description="How the posterior is found. `auto` is exact unless the table is large."
    )
    fit_method: Literal["auto", "map", "cv", "mcmc"] = Field(
        "auto",
        description="How the hyperparameters are found: the most probable values (`map`), those "
        "that cross-validate best (`cv`), or an average over draws (`mcmc`). `auto` is `map`, with "
        "a quick average on a small table.",
    )
    seed: int = Field(
        0, ge=0, le=LARGEST_SEED, description="The same table, fields and seed give the same model."
    )

    @model_validator(mode="before")
    @classmethod
    def _with_first_target(cls, fields: Any) -> Any:
        if isinstance(fields, Mapping) and not fields.get("target") and fields.get("targets"):
            first = "?"  # if `targets` is faulty, its own error says so
            with suppress(ValueError):
                first = _column_of(_as_objects(fields["targets"])[0]) or first
            return {**fields, "target": first}
        return fields

    def of_each_target(self) -> list["FitOptions"]:
        """The fields for each target: its own, and else those of the whole request."""
        if not self.targets:
            return [self]
        shared, found = self.model_dump(exclude_defaults=True), []
        for own in (
            {"column": each} if isinstance(each, str) else dict(each) for each in self.targets
        ):
            column = own.pop("column", None)
            if not isinstance(column, str) or not own.keys() <= {*OWN_FIELDS}:
                raise _faulty(f"Each needs its `column`, and may have: {', '.join(OWN_FIELDS)}.")
            found.append(FitOptions.checked(shared | own | {"target": column}))
        names = [fold(each.target) for each in found]
        if len(set(names)) < len(names) or fold(self.target) != names[0]:
            raise _faulty("Name each target once, and leave out `target`.")
        if len(found) > 1 and (self.replicate_columns or self.standard_error):
            raise _faulty("Give `replicate_columns` and `standard_error` within their own target.")
        return found


def _faulty(message: str) -> InputError:
    return InputError.of("invalid_field", f"targets: {message}", field="targets")


class FitFields(ReadingFields, total=False):
    """`FitOptions` as keyword arguments, for editors. A test holds the two together."""

    targets: Sequence[str | Mapping[str, Any]]
    kind: str
    trials: str | None
    groups: Sequence[str]
    categorical: Sequence[str]
    numeric: Sequence[str]
    features: Sequence[str]
    out_of_range: Literal["error", "clip"]
    missing: Literal["error", "drop", "impute"]
    id_column: str | None
    time: str | None
    levels: Mapping[str, Sequence[Any]]
    descriptors: Mapping[str, Mapping[str, Mapping[str, float | None]]]
    vehicle: Mapping[str, str] | None
    blank: Mapping[str, str] | None
    monotone: Mapping[str, Literal["auto", "increasing", "decreasing", "none"]]
    description: str | None
    kernel: Any
    mean: str | float
    noise: str | float
    input_transforms: Mapping[str, str] | Literal["auto"]
    output_transform: str
    likelihood: str
    inference: str
    fit_method: str
    seed: int
