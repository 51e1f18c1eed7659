"""The saved form of a fitted model. Loading makes no choices: it only factorises."""

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from gpengine.errors import Notice
from gpengine.fitted import Fitted, Standing, check_size
from gpengine.inference.posterior import Readings
from gpengine.inference.uncertainty import Doubt
from gpengine.likelihoods.gaussian import Gaussian
from gpengine.limits import Limits
from gpengine.numerics import Array
from gpengine.numerics.threads import blas_threads
from gpengine.recipe.candidate import Candidate
from gpengine.recipe.choices import Recipe
from gpengine.recipe.component import Component, Estimate
from gpengine.recipe.parts import Part, PartName, parts_of
from gpengine.recipe.problem import Problem
from gpengine.recipe.training_data import TrainingData
from gpengine.storage.archive import pack, reading, unpack
from gpengine.storage.training_set import read_saved_table, write_table

KIND = "gpengine model"
MOST_MEMBERS = 4


class Saved(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class SavedComponent(Saved):
    names: list[str]
    theta: list[float]
    inflation: float = Field(ge=1, le=10)
    jitter: float = Field(ge=0)


class SavedFit(Saved):
    standings: tuple[Standing, ...]
    members: list[dict[PartName, SavedComponent]] = Field(min_length=1, max_length=MOST_MEMBERS)
    """One for each standing that has a weight."""
    searched_rows: int
    warnings: tuple[Notice, ...]
    seconds: float
    library_version: str = Field(max_length=100)


def write_model(fitted: Fitted) -> bytes:
    table, arrays = write_table(fitted.dataset, fitted.options)
    members = [
        {name: _write(part, f"{k}.{name}", arrays) for name, part in member.components.items()}
        for k, member in enumerate(fitted.members)
    ]
    fit = SavedFit(
        standings=fitted.standings,
        members=members,
        searched_rows=fitted.searched_rows,
        warnings=fitted.warnings,
        seconds=fitted.seconds,
        library_version=fitted.library_version,
    )
    return pack(KIND, {"table": table, "fit": fit.model_dump(mode="json")}, arrays)


def read_model(content: bytes, limits: Limits) -> Fitted:
    with reading():
        header, arrays = unpack(content, [KIND], limits)
        dataset, options = read_saved_table(header["table"], arrays, limits)
        fit, data = SavedFit.model_validate(header["fit"]), TrainingData.of(dataset)
        check_size(data, limits)
        weighted = [standing for standing in fit.standings if standing.weight]
        if weighted != list(fit.standings[: len(weighted)]):
            raise ValueError("its candidates are out of order")
        if abs(sum(standing.weight for standing in weighted) - 1) > 1e-9:
            raise ValueError("its weights don't sum to 1")
        with blas_threads(len(data.replicates)):
            members = tuple(
                _read_member(standing.recipe, data, saved, str(k), arrays)
                for k, (standing, saved) in enumerate(zip(weighted, fit.members, strict=True))
            )
        return Fitted(
            dataset,
            options,
            data,
            members,
            fit.standings,
            fit.searched_rows,
            fit.warnings,
            fit.seconds,
            fit.library_version,
        )


def _write(component: Component, key: str, arrays: dict[str, Array]) -> SavedComponent:
    theta, sites, doubt, inflation, jitter = component.estimate
    if sites is not None:
        arrays[f"{key}.sites"] = np.array(sites)
    if doubt is not None:
        arrays[f"{key}.root"], arrays[f"{key}.moves"] = doubt
    if component.problem.pilot is not None:
        arrays[f"{key}.pilot"] = component.problem.pilot
    names = component.problem.parameters.names
    return SavedComponent(names=names, theta=theta.tolist(), inflation=inflation, jitter=jitter)


def _read_member(
    recipe: Recipe,
    data: TrainingData,
    saved: dict[PartName, SavedComponent],
    key: str,
    arrays: dict[str, Array],
) -> Candidate:
    parts = parts_of(recipe, data)
    return Candidate(recipe, {n: _read(parts[n], saved[n], f"{key}.{n}", arrays) for n in parts})


def _read(part: Part, saved: SavedComponent, key: str, arrays: dict[str, Array]) -> Component:
    def array(name: str, *shape: int) -> Array:
        if arrays[f"{key}.{name}"].shape != shape:
            raise ValueError(f"its {name} don't match its table")
        return arrays[f"{key}.{name}"]

    rows, theta = len(part.rows), np.array(saved.theta)
    problem = Problem(
        part.recipe, part.data, array("pilot", rows) if f"{key}.pilot" in arrays else None
    )
    if saved.names != problem.parameters.names or not problem.parameters.admits(theta):
        raise ValueError("its hyperparameters don't belong to its model")
    sites = None if type(problem.likelihood) is Gaussian else Readings(*array("sites", 2, rows))
    doubt, free = None, len(problem.parameters.free)
    if f"{key}.root" in arrays:
        doubt = Doubt(
            array("root", len(theta), free), array("moves", len(part.data.replicates), free)
        )
    component = Component(problem, Estimate(theta, sites, doubt, saved.inflation, saved.jitter))
    trials = None if part.data.observed.trials is None else part.data.observed.trials[:1]
    forecast = component.marginals(part.data.x[:1], trials, include_noise=True).moments()
    if not np.isfinite([component.log_evidence, *np.ravel(forecast)]).all():
        raise ValueError("its model can't explain its table")
    return component
