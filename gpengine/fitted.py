"""Everything that a fit decided. The search makes one, storage keeps it, and a Model wraps it."""

from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from gpengine.errors import Notice
from gpengine.numerics import Array
from gpengine.options import FitOptions
from gpengine.recipe.candidate import Candidate
from gpengine.recipe.choices import Recipe
from gpengine.recipe.parts import PartName
from gpengine.recipe.training_data import TrainingData
from gpengine.tables import Dataset

LIBRARY_VERSION = version("gpengine")
MOST_DRAWS = 64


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


class Interval(BaseModel):
    """One hyperparameter's posterior, in its own units. The interval holds 95%."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    mean: float
    median: float
    lower: float
    upper: float
    r_hat: float
    ess: float


class Sampling(BaseModel):
    """How the sampler did. `r_hat` and `ess` are the worst of any hyperparameter."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    chains: int
    draws: int
    averaged: int
    divergences: int
    r_hat: float
    ess: float
    hyperparameters: dict[str, Interval]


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
    draws: tuple[Candidate, ...] = ()
    """After MCMC: the one member, at values of θ drawn from their posterior."""
    sampling: Sampling | None = None

    @property
    def warm_start(self) -> WarmStart:
        heaviest = self.members[0]
        return WarmStart(recipe=heaviest.recipe, values=heaviest.known, rows=len(self.data.x))

    @property
    def weights(self) -> Array:
        return np.array([standing.weight for standing in self.standings if standing.weight])

    @property
    def is_sparse(self) -> bool:
        return self.members[0].response.problem.support is not None

    @property
    def mixture(self) -> tuple[tuple[Candidate, ...], Array]:
        """What forecasts average over, with its weights."""
        if self.draws:
            return self.draws, np.full(len(self.draws), 1 / len(self.draws))
        return self.members, self.weights
