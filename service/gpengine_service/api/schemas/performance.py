"""The shapes of /evaluate and of the track record."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, create_model

from gpengine import Evaluation
from gpengine.model.evaluation import MOST_MODELS, EvaluateFields
from gpengine.model.questions.fields import JsonRows
from gpengine.predictive.track import Score
from gpengine_service.api.schemas.questions import reply_fields
from gpengine_service.api.schemas.replies import ModelIdentity
from gpengine_service.api.schemas.requests import REF_FORMS


class EvaluateForm(EvaluateFields):
    models: Annotated[list[str], Field(min_length=1, max_length=MOST_MODELS)] = Field(
        description=f"The others are set against the first. {REF_FORMS}"
    )


class EvaluateRequest(EvaluateForm):
    """Versions, and results to score them on."""

    rows: JsonRows = Field(description="Conditions with their results.")


EvaluateReply = create_model(
    "EvaluateReply", __doc__=Evaluation.__doc__, request_id=str, **reply_fields(Evaluation)
)


class TrackedGroup(Score):
    model_config = ConfigDict(extra="allow")

    row: dict[str, Any] = Field(description="The group column, and its level.")


class TrackedScore(Score):
    model_config = ConfigDict(extra="allow")

    model: ModelIdentity = Field(description="The version that forecast it.")
    aliases: list[str] = Field(description="Those that it had when the batch was added.")
    groups: list[TrackedGroup]


class TrackedBatch(BaseModel):
    batch: int = Field(description="The version that added it.")
    time: float | str | None = Field(description="That of its latest result, if they have times.")
    n: int
    scores: list[TrackedScore] = Field(description="First by the version that it was added to.")


class Alarm(BaseModel):
    code: str = Field(description="`drift` for a lasting bias, or `coverage`.")
    column: str | None = Field(description="Null if it is about all the results.")
    level: str | None
    since: int = Field(description="The batch from which it has been off.")
    bias: float = Field(description="Result minus forecast, on average since then.")
    message: str


class PerformanceReply(BaseModel):
    model: ModelIdentity
    batches: list[TrackedBatch] = Field(description="Oldest first.")
    alarms: list[Alarm]
