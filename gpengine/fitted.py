"""Everything that a fit decided. The search makes one, storage keeps it, and a Model wraps it."""

from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from gpengine.errors import LimitError, Notice
from gpengine.limits import Limits
from gpengine.numerics import Array
from gpengine.options import FitOptions
from gpengine.recipe.candidate import Candidate
from gpengine.recipe.choices import Recipe
from gpengine.recipe.parts import PartName
from gpengine.recipe.training_data import TrainingData
from gpengine.tables import Dataset

LIBRARY_VERSION = version("gpengine")


class WarmStart(BaseModel):
    """Where the search for a model's next version begins."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    recipe: Recipe
    values: dict[PartName, dict[str, float]]
    rows: int


class Standing(BaseModel):
    """How one candidate did in the search."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    recipe: Recipe
    sample_space: str
    log_evidence: float
    """With the hyperparameters integrated out."""
    probability: float = Field(ge=0, le=1)
    """Among the candidates of its sample space."""
    weight: float = Field(ge=0, le=1)

    def describe(self) -> dict[str, Any]:
        return self.recipe.model_dump(mode="json") | self.model_dump(exclude={"recipe"})


@dataclass(frozen=True)
class Fitted:
    dataset: Dataset
    options: FitOptions
    data: TrainingData
    members: tuple[Candidate, ...]
    standings: tuple[Standing, ...]
    """The members' come first, heaviest first."""
    searched_rows: int
    warnings: tuple[Notice, ...]
    seconds: float
    library_version: str = LIBRARY_VERSION
    """Of the release that made the fit."""

    @property
    def warm_start(self) -> WarmStart:
        heaviest = self.members[0]
        return WarmStart(recipe=heaviest.recipe, values=heaviest.known, rows=len(self.data.x))

    @property
    def weights(self) -> Array:
        return np.array([standing.weight for standing in self.standings if standing.weight])


def check_size(data: TrainingData, limits: Limits) -> None:
    if len(data.replicates) > limits.max_conditions:
        raise LimitError.of(
            "too_many_conditions",
            f"The table has {len(data.replicates):,} distinct conditions, and the limit is "
            f"{limits.max_conditions:,}. Replicates don't count. Use fewer rows, round the "
            "inputs, or raise max_conditions.",
        )
