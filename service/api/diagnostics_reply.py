"""The shape of a model's diagnostics, for the docs. A test holds the reply to it."""

from typing import Any

from pydantic import BaseModel, Field

from service.api.replies import Notice, OpenFields


class Candidate(OpenFields):
    kernel: str
    likelihood: str
    output_transform: str
    sample_space: str = Field(description="Evidence compares candidates only within one of these.")
    log_evidence: float = Field(description="With the hyperparameters integrated out.")
    probability: float = Field(description="Sums to 1 within a sample space.")
    weight: float = Field(description="In the forecast. Sums to 1.")


class Scores(OpenFields):
    crps: float
    rmse: float
    coverage: float = Field(description="The share of results inside the 90% interval.")
    folds: int
    leave_group_out: dict[str, "Scores"] | None = Field(default=None, description="By column.")


class CrossValidation(Scores):
    scale: str
    calibration: list[dict[str, float]] = Field(description="Coverage at each stated share.")
    rows: list[dict[str, float]] = Field(description="Each row's held-out forecast.")


class DiagnosticsReply(BaseModel):
    summary: str
    candidates: list[Candidate]
    cross_validation: CrossValidation
    baselines: dict[str, Scores]
    groups: dict[str, Any]
    relevance: list[dict[str, Any]]
    outliers: list[dict[str, float]]
    warnings: list[Notice]
