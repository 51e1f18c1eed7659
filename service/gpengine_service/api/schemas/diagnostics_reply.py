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
    """How well rows were forecast from the others.

    Where results lie past a limit, each forecast is first held to the limits, as the assay would
    report it. A limit counts as covered if the interval reaches its side.
    """

    crps: float = Field(description="The error of the whole distribution, in the target's units.")
    rmse: float = Field(description="The root mean square error of the mean.")
    median_miss: float | None = Field(default=None, description="The median error of the mean.")
    coverage: float = Field(description="The share of results inside the 90% interval.")
    folds: int
    leave_group_out: dict[str, "Scores"] | None = Field(
        default=None,
        description="By column, the scores with whole labs left out, in up to 10 folds. The three "
        "group columns with the fewest levels have them.",
    )


class TrainingRow(OpenFields):
    row: int = Field(description="Counts data rows from 1.")
    line: int | None = Field(default=None, description="Counts the lines of its file from 1.")
    id: str | None = Field(default=None, description="Its entry in the id column.")


class Outlier(TrainingRow):
    """A row whose two-sided `p_value` is under 0.1 divided by the number of rows.

    A heavy-tailed model expects wild values, so a row more than four interquartile ranges from its
    `median` is listed too, if its `p_value` is under 0.02.
    """

    source: str | None = Field(default=None, description="The table that it came in.")
    conditions: dict[str, Any] | None = None
    censored: str | None = Field(default=None, description="`below` or `above`, for a limit.")
    observed: float
    median: float = Field(description="Of the forecast from the other rows.")
    lower: float
    upper: float
    p_value: float


class CrossValidation(Scores):
    """The model's scores, on at most 10,000 rows.

    Rows with the same conditions leave together, since a replicate left behind would give the
    answer away, unless one label column is all that the table has.
    """

    scale: str
    calibration: list[dict[str, float]] = Field(description="Coverage at each stated share.")
    rows: list[TrainingRow] = Field(description="Each row's held-out forecast.")


class Verdict(BaseModel):
    """Two options, on the same held-out rows. Rows that leave together count as one.

    The two inputs that matter most, of those that span a factor of ten, get a verdict on a log.
    """

    question: str = Field(description="`input_scale`, `output_scale` or `groups`.")
    column: str
    options: list[str]
    crps: list[float] = Field(description="Each option's, on held-out rows.")
    difference: dict[str, float | None] = Field(
        description="The first minus the second: its `mean`, with the 95% `lower` and `upper`."
    )
    winner: str | None = Field(description="Null if the data can't tell.")
    message: str


class Offset(BaseModel):
    """A level's mean difference from the average at its own conditions, with a 95% interval."""

    level: str
    n_rows: int
    offset: float
    lower: float
    upper: float


class GroupColumn(OpenFields):
    """It is judged with the other groups at their average, so a run's figures exclude its lab's."""

    column: str
    nested_in: str | None = Field(default=None, description="The group that contains this one.")
    between_sd: float = Field(
        description="How far a new level is expected to lie from the average."
    )
    similarity: float = Field(
        description="The share of the variance that isn't between levels. Near 1 they can be "
        "pooled, and near 0 they share nothing."
    )
    levels: list[Offset]


class Groups(BaseModel):
    within_sd: float = Field(description="The scatter of replicates.")
    columns: list[GroupColumn]


class Relevance(BaseModel):
    """How much a column matters. Correlated columns split their credit unpredictably."""

    column: str
    effect: float = Field(
        description="The root mean square change in the response when it is shuffled, over √2."
    )
    share: float = Field(description="The square of that, as a share of all the columns'.")
    possible_leak: bool


class DiagnosticsReply(BaseModel):
    summary: str = Field(description="The rest, in a few plain sentences.")
    candidates: list[Candidate]
    cross_validation: CrossValidation
    baselines: dict[str, Scores] = Field(
        description="The scores of simpler models. `average` is the other rows' distribution, and "
        "`linear` a Bayesian regression. With two or more labs, `pooled` is the heaviest candidate "
        "without them, and `separate` is that fitted to each lab alone."
    )
    verdicts: list[Verdict]
    groups: Groups
    relevance: list[Relevance]
    outliers: list[Outlier]
    warnings: list[Notice]
