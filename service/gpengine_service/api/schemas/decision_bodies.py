"""The requests and replies of /suggest, /solve and /compare. The library checks their values."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from gpengine.tables.options import FEW_ENTRIES
from gpengine_service.api.schemas.replies import Answered, Notice
from gpengine_service.api.schemas.requests import Columns, ModelFields, Rows

Row = Annotated[dict[str, Any], FEW_ENTRIES]


class Question(ModelFields):
    fixed: Row | None = Field(default=None, description='Values to hold: `{"lab": "A"}`.')
    coverage: float = Field(default=0.95, description="The probability from `lower` to `upper`.")
    seed: int = Field(default=0, description="The same seed gives the same answer.")


class SuggestRequest(Question):
    """What to aim for, and where to look. Only `model` is required."""

    n: int = Field(default=1, description="How many runs to suggest.")
    goal: Literal["maximize", "minimize", "explore"] | float = Field(
        default="maximize", description="`explore` learns the most. A number is a value to hit."
    )
    bounds: Row | None = Field(
        default=None,
        description='A range or a choice of labels for each column: `{"temp": [30, 40]}`. '
        "Otherwise the training table's.",
    )
    candidates: Rows | None = Field(default=None, description="Choose only among these rows.")
    pending: Rows | None = Field(default=None, description="Runs whose results are still to come.")


class SolveRequest(Question):
    """A response to reach. Each other column goes in `by`, `fixed` or `average_over`."""

    column: str = Field(description="The numeric column to solve for, such as a dose.")
    value: float = Field(description="The response, on the target's own scale.")
    relative: bool = Field(
        default=False, description="Take `value` as a share of the response at the lowest dose."
    )
    by: Columns = Field(default_factory=list, description="Solve for each level of these columns.")
    include_noise: bool = Field(
        default=False, description="Take `value` as one measurement, to read off a standard curve."
    )


class CompareRequest(Question):
    """Two conditions. What they share may go in `fixed`."""

    a: Row = Field(description="A row, as for /predict.")
    b: Row = Field(description="The row to subtract.")
    include_noise: bool = Field(
        default=False, description="Compare two new measurements, not the underlying responses."
    )


class Suggestion(BaseModel):
    """The figures are what /predict gives for `row`."""

    row: dict[str, Any]
    mean: float
    sd: float
    median: float
    lower: float
    upper: float
    expected_improvement: float | None = Field(
        description="What it adds to the runs before it. Null for `explore`, or with none to beat."
    )
    candidate: int | None = Field(description="Its row in `candidates`, counting from 1.")
    warnings: list[Notice]


class SuggestReply(Answered):
    suggestions: list[Suggestion] = Field(description="The most valuable first.")
    warnings: list[Notice]


class Solution(BaseModel):
    """A figure that would lie outside `min` to `max` is null."""

    row: dict[str, Any] = Field(description="The values of the `by` and `fixed` columns.")
    median: float | None
    lower: float | None
    upper: float | None
    p_reached: float = Field(description="The chance of a crossing between `min` and `max`.")
    min: float = Field(description="The lowest value tested at this level.")
    max: float = Field(description="The highest.")
    warnings: list[Notice]


class SolveReply(Answered):
    solutions: list[Solution]


class CompareReply(Answered):
    """Of a − b."""

    mean: float
    sd: float
    median: float
    lower: float
    upper: float
    p_greater: float = Field(description="The chance that a is above b. A tie counts as half.")
    warnings: list[Notice]
