"""What clients send. The library checks rows and ranges, so that both ways in agree."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, WithJsonSchema
from pydantic_core import PydanticCustomError

from gpengine.diagnostics.cross_validation import Scale
from gpengine.options import FitOptions
from service.store import NAME_RULE, is_name

LONGEST_WAIT_SECONDS = 3600


def _check_name(name: str) -> str:
    if not is_name(name):
        raise PydanticCustomError("invalid_name", NAME_RULE)
    return name


Name = Annotated[str, AfterValidator(_check_name)]
NewName = Annotated[
    Name | None,
    Field(description=f"Using a name again makes its next version. Made up if absent. {NAME_RULE}"),
]
# Left as they came, so that the library's errors can name the row and column of a bad cell.
Rows = Annotated[list[Any], WithJsonSchema({"type": "array", "items": {"type": "object"}})]
Columns = Annotated[list[str], Field(fail_fast=True)]


class FitForm(FitOptions):
    """How to read the table and fit the model. Only `target` is required."""

    name: NewName = None


class FitRequest(FitForm):
    """A table, and how to read it and fit the model. Only `target` and `rows` are required."""

    rows: Rows = Field(description="The table: one object for each row, keyed by column.")


class _ClosedFields(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class ImportForm(_ClosedFields):
    name: NewName = None


class FitQuery(_ClosedFields):
    wait: float = Field(
        default=30,
        ge=0,
        le=LONGEST_WAIT_SECONDS,
        description="The most seconds to wait for the fit. The reply comes as soon as it ends.",
    )


class DiagnosticsQuery(_ClosedFields):
    scale: Scale = Field(default="identity", description="The scale on which to score forecasts.")
    wait: float = Field(
        default=0, ge=0, le=LONGEST_WAIT_SECONDS, description="The most seconds to wait for them."
    )


class PageQuery(_ClosedFields):
    limit: int = Field(default=50, ge=1, le=500, description="The most models on a page.")
    name: Name | None = Field(default=None, description="Only the versions of this name.")
    cursor: int | None = Field(default=None, ge=0, lt=2**53, description="Set by `next`.")


class ForecastRequest(_ClosedFields):
    """Every field but `model` is the library's argument of the same name."""

    model_config = ConfigDict(strict=True)

    model: str = Field(description="An id, `name` for its newest ready version, or `name@3`.")
    rows: Rows = Field(description="Conditions. Columns that the model doesn't use are ignored.")
    allow_new_groups: bool | Columns = Field(
        default=False,
        description="Take an unseen label in any group column, or in those listed, as a new group.",
    )
    average_over: Columns = Field(
        default_factory=list, description="Group columns that the rows may leave out."
    )

    def arguments(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "model"}


class PredictRequest(ForecastRequest):
    """Conditions to forecast. Only `model` and `rows` are required."""

    coverage: float = Field(default=0.95, description="The probability from `lower` to `upper`.")
    quantiles: Annotated[list[float], Field(fail_fast=True)] | None = Field(
        default=None, description="Levels between 0 and 1 at which to give quantiles."
    )
    threshold: float | None = Field(
        default=None, description="Adds `p_at_least`, the probability of this value or more."
    )
    include_noise: bool = Field(
        default=True, description="True for a new measurement, false for the underlying response."
    )
    keep: Columns = Field(default_factory=list, description="Columns to copy into the reply.")


class SamplesRequest(ForecastRequest):
    """Conditions at which to draw whole functions. Only `model` and `rows` are required."""

    n_samples: int = Field(default=1, description="How many functions to draw.")
    seed: int | None = Field(default=None, description="Repeats a draw. Made up if absent.")
    prior: bool = Field(default=False, description="Draw from the prior, not the posterior.")
    include_noise: bool = Field(default=False, description="Add measurement noise to each value.")
