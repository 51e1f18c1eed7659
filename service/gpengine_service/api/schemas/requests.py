"""What clients send. The library checks rows and ranges, so that both ways in agree."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, WithJsonSchema
from pydantic_core import PydanticCustomError

from gpengine.diagnostics.cross_validation import Scale
from gpengine.options import FitOptions
from gpengine.tables.options import FEW_ENTRIES, ReadingOptions
from gpengine_service.api.parsing.field_errors import Shape
from gpengine_service.store import NAME_RULE, is_name

LONGEST_WAIT_SECONDS = 3600
REF_FORMS = "An id, `name` for its newest ready version, `name@3` or `name@alias`."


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
Conditions = Annotated[
    Rows, Field(description="Conditions. Columns that the model doesn't use are ignored.")
]
Columns = Annotated[list[str], Field(fail_fast=True), FEW_ENTRIES]
AllowSchemaChange = Annotated[
    bool, Field(description="Let this version have another target, kind or unit than the last.")
]
Units = Annotated[
    dict[str, str] | None,
    FEW_ENTRIES,
    Field(description='The units of these rows, where not the model\'s: `{"temp": "degF"}`.'),
]
Sheet = Annotated[str | None, Field(description="Which sheet of a workbook holds the table.")]


def _given(request: BaseModel, shape: type[Shape]) -> Shape:
    """The library's share of the fields that a request set."""
    names = request.model_fields_set & shape.model_fields.keys()
    return shape(**{name: getattr(request, name) for name in names})


class FitForm(FitOptions):
    """How to read the table and fit the model. Only `target` is required."""

    name: NewName = None
    allow_schema_change: AllowSchemaChange = False

    def options(self) -> FitOptions:
        return _given(self, FitOptions)


class FitRequest(FitForm):
    """A table, and how to read it and fit the model. Only `target` and `rows` are required."""

    rows: Rows = Field(description="The table: one object for each row, keyed by column.")


class _ClosedFields(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class NoFields(_ClosedFields):
    """The query string beside a JSON body, which holds every field itself."""


class ImportForm(_ClosedFields):
    name: NewName = None
    allow_schema_change: AllowSchemaChange = False


class ObservationsForm(ReadingOptions):
    """How to read the new rows. The kind, roles and settings are the parent's."""

    dry_run: bool = Field(
        default=False, description="Reply as /models/validate does, and store nothing."
    )

    def reading(self) -> ReadingOptions:
        return _given(self, ReadingOptions)


class ObservationsRequest(ObservationsForm):
    """Rows to add to a model's table. Only `rows` is required."""

    rows: Rows = Field(description="New results, with the features and the target.")


class AliasRequest(_ClosedFields):
    version: int = Field(strict=True, ge=1, lt=10**9, description="A ready version of the name.")


class DiagnosticsQuery(_ClosedFields):
    scale: Scale = Field(default="identity", description="The scale on which to score forecasts.")
    wait: float = Field(
        default=0, ge=0, le=LONGEST_WAIT_SECONDS, description="The most seconds to wait for them."
    )


class PageQuery(_ClosedFields):
    limit: int = Field(default=50, ge=1, le=500, description="The most models on a page.")
    name: Name | None = Field(default=None, description="Only the versions of this name.")
    cursor: int | None = Field(default=None, ge=0, lt=2**53, description="Set by `next`.")


class ModelFields(_ClosedFields):
    """Every field but `model` is the library's argument of the same name."""

    model_config = ConfigDict(strict=True)

    model: str = Field(description=REF_FORMS)
    allow_new_groups: bool | Columns = Field(
        default=False,
        description="Take an unseen label in any group column, or in those listed, as a new group.",
    )
    average_over: Columns = Field(
        default_factory=list, description="Group columns that the rows may leave out."
    )
    units: Units = None

    def arguments(self) -> dict[str, Any]:
        """Those that were given, for a reply in any format."""
        given = self.model_fields_set - {"model", "rows", "prefix"}
        return {name: getattr(self, name) for name in given}


class PredictForm(ModelFields):
    sheet: Sheet = None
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
    on_error: Literal["error", "report"] = Field(
        default="error", description="`report` answers the good rows, and a bad one has `errors`."
    )
    check: bool = Field(
        default=False, description="Place the result of each row that has one in its forecast."
    )
    prefix: str = Field(
        default="pred_", max_length=100, description="Starts the columns added to a table reply."
    )


class PredictRequest(PredictForm):
    """Conditions to forecast. Only `model` and `rows` are required."""

    rows: Conditions


class SamplesForm(ModelFields):
    sheet: Sheet = None
    n_samples: int = Field(default=1, description="How many functions to draw.")
    seed: int | None = Field(default=None, description="Repeats a draw. Made up if absent.")
    prior: bool = Field(default=False, description="Draw from the prior, not the posterior.")
    include_noise: bool = Field(default=False, description="Add measurement noise to each value.")


class SamplesRequest(SamplesForm):
    """Conditions at which to draw whole functions. Only `model` and `rows` are required."""

    rows: Conditions
