"""The fields that clients send. The library checks rows and ranges, as it does for Python."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic_core import PydanticCustomError

from gpengine.diagnostics.cross_validation import Scale
from gpengine.model.questions.fields import JsonRows, Target
from gpengine.options import FitOptions
from gpengine.tables.field_types import FreeText
from gpengine.tables.options import Revision
from gpengine_service.api.parsing.field_errors import Shape
from gpengine_service.store import NAME_RULE, is_name

LONGEST_WAIT_SECONDS = 3600
REASON = "Why, for the audit trail."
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
AllowSchemaChange = Annotated[
    bool, Field(description="Let this version have another target, kind or unit than the last.")
]


def _given(request: BaseModel, shape: type[Shape]) -> Shape:
    """The library's options, built from those of their fields that the request set."""
    names = request.model_fields_set & shape.model_fields.keys()
    return shape(**{name: getattr(request, name) for name in names})


class FitForm(FitOptions):
    """How to read the table and fit the model. Only `target` or `targets` is required."""

    name: NewName = None
    allow_schema_change: AllowSchemaChange = False

    def options(self) -> FitOptions:
        return _given(self, FitOptions)


class FitRequest(FitForm):
    """A table, and how to read it and fit the model. It needs `rows`, and `target` or `targets`."""

    rows: JsonRows = Field(description="The table: one object for each row, keyed by column.")


class _ClosedFields(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class NoFields(_ClosedFields):
    """The query string beside a JSON body, which holds every field itself."""


class ImportForm(_ClosedFields):
    name: NewName = None
    allow_schema_change: AllowSchemaChange = False


class ObservationsForm(Revision):
    """How to read the new rows. The kind, roles and settings are the parent's."""

    dry_run: bool = Field(
        default=False, description="Reply as /models/validate does, and store nothing."
    )

    def reading(self) -> Revision:
        return _given(self, Revision)


class ObservationsRequest(ObservationsForm):
    """Rows to add to a model's table, or ids to take out of it."""

    rows: JsonRows = Field(
        default_factory=list, description="New results, with the features and the target."
    )


class AliasRequest(_ClosedFields):
    version: int = Field(strict=True, ge=1, lt=10**9, description="A ready version of the name.")
    reason: FreeText = Field(default=None, description=REASON)


class TargetQuery(_ClosedFields):
    target: Target = None


class DiagnosticsQuery(TargetQuery):
    scale: Scale = Field(default="identity", description="The scale on which to score forecasts.")
    wait: float = Field(
        default=0, ge=0, le=LONGEST_WAIT_SECONDS, description="The most seconds to wait for them."
    )


class PageQuery(_ClosedFields):
    limit: int = Field(default=50, ge=1, le=500, description="The most models on a page.")
    name: Name | None = Field(default=None, description="Only the versions of this name.")
    cursor: int | None = Field(default=None, ge=0, lt=2**53, description="Set by `next`.")
