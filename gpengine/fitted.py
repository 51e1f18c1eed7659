"""Everything that a fit decided. The search makes one, storage keeps it, and a Model wraps it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from gpengine.curves.member import Curves
from gpengine.errors import Notice
from gpengine.gp.member import GPMember
from gpengine.gp.recipe import Recipe
from gpengine.gp.training_data import TrainingData
from gpengine.likelihoods.base import PartName
from gpengine.numerics import Array
from gpengine.options import FitOptions
from gpengine.predictive.derived import Derived, Helper
from gpengine.predictive.ensemble import Ensemble
from gpengine.predictive.monotone import Monotone
from gpengine.predictive.track import BatchScore
from gpengine.tables import Dataset

LIBRARY_VERSION = version("gpengine")
MOST_MEMBERS = 6  # each adds to the time of every forecast, and more hardly improve it
MOST_DRAWS = 64  # of θ, for one member; each adds a factorisation to the model


class Saved(BaseModel):
    """The base of what is stored in a saved model's header."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class WarmStart(Saved):
    """Where the search for a model's next version begins."""

    recipe: Recipe
    values: dict[PartName, dict[str, float]]
    rows: int
    weight: float = 1.0
    others: tuple[tuple[Recipe, dict[PartName, dict[str, float]], float], ...] = ()
    """The lighter members."""
    searched_at: int | None = None
    """How many rows the table had when its models were last searched for."""

    @classmethod
    def of(
        cls,
        scores: Sequence["CandidateScore"],
        values: Sequence[Any],
        rows: int,
        searched_at: int | None,
    ) -> "WarmStart | None":
        """`values` has each member's θ, by part and name. Curves have none, and start afresh."""
        if not values:
            return None
        (recipe, first, weight), *others = (
            (score.recipe, own, score.weight) for score, own in zip(scores, values, strict=False)
        )
        return cls(
            recipe=recipe,
            values=first,
            rows=rows,
            weight=weight,
            others=tuple(others),
            searched_at=searched_at,
        )

    @property
    def members(self) -> list[tuple[Recipe, dict[PartName, dict[str, float]], float]]:
        return [(self.recipe, self.values, self.weight), *self.others]


class CandidateScore(Saved):
    """How one candidate did in the search."""

    recipe: Recipe
    sample_space: str
    log_evidence: float
    """The hyperparameters are integrated out."""
    probability: float = Field(ge=0, le=1)
    """Among the candidates of its sample space."""
    weight: float = Field(ge=0, le=1)

    def describe(self) -> dict[str, Any]:
        own = self.model_dump(exclude={"recipe", "log_evidence"})
        return (
            self.recipe.model_dump(mode="json")
            | own
            | {"integrated_log_evidence": self.log_evidence}
        )


class Interval(Saved):
    """One hyperparameter's posterior, in its own units. The interval holds 95%."""

    mean: float
    median: float
    lower: float
    upper: float
    r_hat: float
    ess: float


class Sampling(Saved):
    """How the sampler did. `r_hat` and `ess` are the worst of any hyperparameter."""

    chains: int
    draws: int
    averaged: int
    divergences: int
    r_hat: float
    ess: float
    hyperparameters: dict[str, Interval]


@dataclass(frozen=True)
class Fitted:
    """A table with the members of its mixture, and the record of how they were chosen."""

    dataset: Dataset
    options: FitOptions
    data: TrainingData
    members: tuple[GPMember, ...]
    """Empty, if it has `curves`."""
    scores: tuple[CandidateScore, ...]
    """The members' come first, heaviest first."""
    searched_rows: int
    warnings: tuple[Notice, ...]
    seconds: float = 0.0
    library_version: str = LIBRARY_VERSION
    """The release that made the fit."""
    sampling: Sampling | None = None
    searched_at: int | None = None
    """How many rows the table had at the last search, which a routine batch doesn't get."""
    record: tuple[BatchScore, ...] = ()
    """How each added batch was forecast by the version before it."""
    curves: Curves | None = None
    helper: Helper | None = None

    @property
    def recipe(self) -> Recipe:
        """The heaviest candidate's."""
        return self.scores[0].recipe

    @property
    def log_evidence(self) -> float:
        return self.members[0].log_evidence if self.members else self.scores[0].log_evidence

    @cached_property
    def modelled(self) -> TrainingData:
        """The table as the members have it: with derived inputs, and its times if they drift."""
        data = self.data.extended(Derived(self.data.features, self.helper))
        return data.timed if self.recipe.drifts else data

    @property
    def warm_start(self) -> WarmStart | None:
        known = [member.known for member in self.members]
        return WarmStart.of(self.scores, known, len(self.data.x), self.searched_at)

    @property
    def weights(self) -> Array:
        return np.array([score.weight for score in self.scores if score.weight])

    @property
    def is_sparse(self) -> bool:
        return any(member.response.gp.support for member in self.members)

    @property
    def ensemble(self) -> Ensemble:
        if self.curves:
            return Ensemble([self.curves], self.weights, 0)
        data, size = self.data, len(self.modelled.replicates)
        monotone = data.monotone and Monotone.over(data.x, *data.monotone, data.observed)
        return Ensemble(
            self.members, self.weights, size, (), monotone, Derived(data.features, self.helper)
        )
