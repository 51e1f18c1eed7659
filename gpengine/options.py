"""The fields of a fit, as `gpengine.fit` and POST /models take them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from gpengine.likelihoods import LIKELIHOODS
from gpengine.tables import TableOptions
from gpengine.tables.options import FEW_ENTRIES, ReadingFields

LARGEST_SEED = 2**63 - 1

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


class FitOptions(TableOptions):
    kernel: str = Field(
        "auto",
        description="The shared response, as an expression such as `matern52` or "
        "`rbf(year) + rbf(year) * periodic(year, period=1)`. A value given is held fixed.",
    )
    mean: Annotated[
        Literal["auto", "constant", "zero", "linear", "smooth"] | float,
        _word_or_number("auto", "constant", "zero", "linear", "smooth", least=-1e100),
    ] = Field("auto", description="An unknown trend of this shape, or a known value.")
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


class FitFields(ReadingFields, total=False):
    """`FitOptions` as keyword arguments, for editors. A test holds the two together."""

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
