"""The service's replies. Forecasts use these only for the docs, and a test checks the match."""

from datetime import datetime
from typing import Any, Self

from fastapi import Response
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_json

from gpengine import Check
from gpengine.tables.schema import Dose, Kind
from gpengine_service.api.schemas.redaction import without_rows
from gpengine_service.caller import current_caller
from gpengine_service.store import ModelRecord, Status


class JSONReply(Response):
    """A JSON response, with null for NaN and infinity."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return to_json(content, inf_nan_mode="null")


class OpenFields(BaseModel):
    """A reply that also passes on any further fields that the library gives."""

    model_config = ConfigDict(extra="allow")


class Choice(BaseModel):
    """One way to read a table."""

    label: str = Field(description="For people.")
    fields: dict[str, Any] = Field(
        description="Add these to the request to take it. Lists are joined, and objects merged."
    )


class Notice(OpenFields):
    """A problem or a warning."""

    code: str = Field(description="Stable, for programs.")
    message: str = Field(description="For people.")
    field: str | None = Field(default=None, description="The request field at fault.")
    row: int | None = Field(default=None, description="Counts data rows from 1.")
    line: int | None = Field(default=None, description="Counts the lines of a file from 1.")
    id: str | None = Field(default=None, description="The row's entry in the id column.")
    column: str | None = None
    value: str | float | bool | None = None
    min: float | str | None = None
    max: float | str | None = None
    choices: list[Choice] | None = Field(
        default=None,
        description="The readings of an ambiguous table, or ways to bring back what was left out.",
    )


class Problem(BaseModel):
    """An error, in the form of RFC 9457."""

    type: str
    title: str
    status: int
    detail: str
    code: str = Field(description="That of the first of `errors`.")
    errors: list[Notice] = Field(description="The first 100 problems.")
    total: int = Field(description="How many problems were found.")


class Target(OpenFields):
    """A column that is forecast. It also names any `replicate_columns` or `standard_error`."""

    column: str
    kind: Kind
    unit: str | None = None
    reason: str | None = None


class Feature(OpenFields):
    """An input. One that holds dates has their order in `dates`, and ISO 8601 text for its range.

    A number that is fixed by a factor names that factor in `describes`.
    """

    column: str
    role: str
    unit: str | None = None
    reason: str | None = None
    levels: list[str] | None = None
    nested_in: str | None = Field(
        default=None, description="The group under one level of which each of these levels occurs."
    )
    min: float | str | None = None
    max: float | str | None = None


class Fit(OpenFields):
    """The choices of the heaviest candidate, which has the `weight` given.

    `candidates` were tried, on `searched_rows` rows. `averaged` counts the draws of the
    hyperparameters that forecasts average over. `curves` is true for pooled Hill curves, and
    `informed_by` names any target that this one leans on. A sparse fit counts its `inducing_points`
    and `neighbourhoods`. `fit_method` is `map` for `auto`.

    With `fit_method=mcmc`, `mcmc` has the `chains`, their `draws` and `divergences`, the worst
    `r_hat`, the least `ess`, and each hyperparameter's 95% interval.
    """

    kernel: str
    likelihood: str
    output_transform: str
    inference: str
    fit_method: str
    log_evidence: float | None = Field(description="Of the target in its own units.")
    hyperparameters: dict[str, Any]
    seconds: float


class ModelIdentity(OpenFields):
    id: str
    name: str
    version: int


class ModelReply(ModelIdentity):
    status: Status
    progress: float = Field(description="From 0 to 1.")
    created_at: datetime
    parent: ModelIdentity | None = Field(description="The version whose table this one extends.")
    aliases: list[str]
    n_rows: int = Field(description="The measurements, so each replicate counts.")
    n_censored: int = Field(default=0, description="Those only known to lie past a limit.")
    n_untried: int = Field(default=0, description="The rows that have no result yet.")
    n_retracted: int = Field(default=0, description="The ids that were taken back.")
    data_sha256: str = Field(
        description="Of the typed values, kinds, roles and ids, whatever the file's format."
    )
    description: str | None = None
    id_column: str | None = None
    target: Target
    targets: list[Target] | None = Field(
        default=None, description="If it was given `targets`: each, with its `n_rows` and `fit`."
    )
    features: list[Feature]
    time: Feature | None = Field(default=None, description="The column that `time` named.")
    dose: Dose | None = Field(default=None, description="The column that is a dose, if any.")
    settings: dict[str, Any] | None = Field(default=None, description="The fields as given.")
    seed: int | None = None
    library_version: str | None = None
    fit: Fit | None = Field(description="Null unless the model is ready.")
    warnings: list[Notice]
    error: Notice | None = Field(description="Why the fit failed.")

    @classmethod
    def of(cls, record: ModelRecord) -> Self:
        stored = ("id", "name", "version", "status", "progress", "created_at", "aliases", "error")
        own = {name: getattr(record, name) for name in stored}
        if lineage := record.lineage:
            parent = {"id": lineage.parent_id, "version": lineage.parent_version}
            left_out = [_rows_left_out(record.name, version) for version in lineage.skipped]
            own["parent"] = parent | {"name": record.name}
            own["warnings"] = record.description["warnings"] + left_out
        if record.unchanged_by is not None:
            own["warnings"] = record.unchanged_by
        whole = {"fit": None, "parent": None} | record.description | own
        return cls.model_validate(whole if current_caller().may_read_rows else without_rows(whole))


def _rows_left_out(name: str, version: int) -> dict[str, Any]:
    message = (
        f"{name}@{version} was passed over, so the rows that it was given are not in this version. "
        "Send them again if they are wanted."
    )
    return {"code": "version_skipped", "message": message, "value": f"{name}@{version}"}


class ValidationReply(OpenFields):
    """How the table would be read, as far as it can be."""

    valid: bool
    n_rows: int
    columns: list[str]
    target: Target | None
    targets: list[Target] | None = None
    features: list[Feature]
    warnings: list[Notice]
    errors: list[Notice] = Field(description="The first 100 problems.")
    total: int = Field(description="How many problems were found.")
    faulty_rows: list[int] = Field(
        description="Every row with a cell that can't be used, as `exclude_rows` takes them."
    )
    preview: list[dict[str, Any]] | None = Field(
        default=None,
        description="With `?preview=`: the first rows, those in `errors` and the first that are "
        "left out. Each has its `row` and `line`, its `cells` as text, and `left_out`.",
    )


class DataReply(BaseModel):
    model: ModelIdentity
    rows: list[dict[str, Any]]


class ModelPage(BaseModel):
    items: list[ModelReply]
    next: str | None = Field(description="The path of the next page, or null on the last.")


class Prediction(OpenFields):
    """Every figure is on the target's own scale, and is null for a row with `errors`."""

    keep: dict[str, Any] | None = None
    mean: float | None
    variance: float | None
    sd: float | None
    median: float | None
    lower: float | None
    upper: float | None
    quantiles: list[float] | None = None
    p_at_least: float | None = Field(default=None, description="For `threshold`.")
    p_zero: float | None = Field(default=None, description="The chance of exactly 0.")
    p_one: float | None = Field(default=None, description="The chance of the upper bound.")
    p_pass: float | None = Field(default=None, description="The chance of meeting `require`.")
    by_target: dict[str, "Prediction"] | None = Field(default=None, description="For `targets`.")
    percentile: float | None = Field(
        default=None, description="With `check`: the result's place in the forecast, 0 to 100."
    )
    outside_interval: bool | None = Field(default=None, description="With `check`.")
    warnings: list[Notice]
    errors: list[Notice] | None = Field(default=None, description="With `on_error=report`.")


class Answered(BaseModel):
    model: ModelIdentity = Field(description="The exact version that answered.")
    target: Target
    request_id: str = Field(description="As in the `X-Request-ID` header, the log and /audit.")


class PredictReply(Answered):
    check: Check | None = Field(default=None, description="With `check`.")
    predictions: list[Prediction] = Field(description="In the order of the rows.")


class Health(BaseModel):
    status: str
