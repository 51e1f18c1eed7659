"""The shape of a model's diagnostics, for the docs. A test holds the reply to it."""

from typing import Any

from pydantic import BaseModel, Field

from gpengine_service.api.schemas.replies import Notice, OpenFields


class Candidate(OpenFields):
    kernel: str
    likelihood: str
    output_transform: str
    sample_space: str = Field(description="Evidence compares candidates only within one of these.")
    integrated_log_evidence: float = Field(description="With the hyperparameters integrated out.")
    probability: float = Field(description="Sums to 1 within a sample space.")
    weight: float = Field(description="In the forecast. Sums to 1.")


class Scores(OpenFields):
    crps: float
    rmse: float
    coverage: float = Field(description="The share of results inside the 90% interval.")
    folds: int
    leave_group_out: dict[str, "Scores"] | None = Field(default=None, description="By column.")


class TrainingRow(OpenFields):
    row: int = Field(description="Counts data rows from 1.")
    line: int | None = Field(default=None, description="Counts the lines of its file from 1.")
    id: str | None = Field(default=None, description="Its entry in the id column.")


class Outlier(TrainingRow):
    observed: float
    median: float = Field(description="Of the forecast from the other rows.")
    lower: float
    upper: float
    p_value: float


class CrossValidation(Scores):
    scale: str
    calibration: list[dict[str, float]] = Field(description="Coverage at each stated share.")
    rows: list[TrainingRow] = Field(description="Each row's held-out forecast.")


class Verdict(BaseModel):
    question: str = Field(description="`input_scale`, `output_scale` or `groups`.")
    column: str
    options: list[str]
    crps: list[float] = Field(description="Each option's, on held-out rows.")
    difference: dict[str, float | None] = Field(
        description="The first minus the second: its `mean`, with the 95% `lower` and `upper`."
    )
    winner: str | None = Field(description="Null if the data can't tell.")
    message: str


class DiagnosticsReply(BaseModel):
    summary: str
    candidates: list[Candidate]
    cross_validation: CrossValidation
    baselines: dict[str, Scores]
    verdicts: list[Verdict]
    groups: dict[str, Any]
    relevance: list[dict[str, Any]]
    outliers: list[Outlier]
    warnings: list[Notice]
