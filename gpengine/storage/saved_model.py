"""The saved form of a fitted model. Loading makes no choices: it only factorises."""

from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from gpengine.errors import Notice
from gpengine.fitted import Fitted, check_size
from gpengine.limits import Limits
from gpengine.numerics.threads import blas_threads
from gpengine.recipe.candidate import Candidate
from gpengine.recipe.choices import Recipe
from gpengine.recipe.problem import Problem
from gpengine.recipe.training_data import TrainingData
from gpengine.storage.archive import pack, reading, unpack
from gpengine.storage.training_set import read_saved_table, write_table

KIND = "gpengine model"
MOST_MEMBERS = 8


class Saved(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class SavedCandidate(Saved):
    recipe: Recipe
    names: list[str]
    theta: list[float]
    jitter: float = Field(ge=0)

    @classmethod
    def of(cls, candidate: Candidate) -> Self:
        problem = candidate.problem
        return cls(
            recipe=problem.recipe,
            names=problem.parameters.names,
            theta=candidate.theta.tolist(),
            jitter=candidate.posterior.jitter,
        )

    def rebuild(self, data: TrainingData) -> Candidate:
        problem, theta = Problem(self.recipe, data), np.array(self.theta)
        if self.names != problem.parameters.names or not problem.parameters.admits(theta):
            raise ValueError("its hyperparameters don't belong to its model")
        return Candidate(problem, theta, self.jitter)


class SavedFit(Saved):
    members: list[SavedCandidate] = Field(min_length=1, max_length=MOST_MEMBERS)
    weights: list[float]
    warnings: tuple[Notice, ...]
    seconds: float


def write_model(fitted: Fitted) -> bytes:
    table, arrays = write_table(fitted.dataset, fitted.options)
    fit = SavedFit(
        members=[SavedCandidate.of(member) for member in fitted.members],
        weights=fitted.weights.tolist(),
        warnings=fitted.warnings,
        seconds=fitted.seconds,
    )
    return pack(KIND, {"table": table, "fit": fit.model_dump(mode="json")}, arrays)


def read_model(content: bytes, limits: Limits) -> Fitted:
    with reading():
        header, arrays = unpack(content, KIND, limits.max_model_bytes)
        dataset, options = read_saved_table(header["table"], arrays, limits)
        fit, data = SavedFit.model_validate(header["fit"]), TrainingData.of(dataset)
        check_size(data, limits)
        weights = np.array(fit.weights)
        if len(weights) != len(fit.members) or weights.min() <= 0 or abs(weights.sum() - 1) > 1e-9:
            raise ValueError("its weights don't sum to 1")
        with blas_threads(len(data.replicates)):
            members = tuple(member.rebuild(data) for member in fit.members)
        if not all(np.isfinite(member.log_evidence) for member in members):
            raise ValueError("its model can't explain its table")
        return Fitted(dataset, options, data, members, weights, fit.warnings, fit.seconds)
