"""The saved form of a fitted model. Loading makes no choices: it only factorises."""

from pydantic import Field

from gpengine.capacity import check_sampled_size
from gpengine.errors import Notice
from gpengine.fitted import MOST_DRAWS, Fitted, Sampling, Standing
from gpengine.limits import Limits
from gpengine.numerics import Array
from gpengine.numerics.threads import blas_threads
from gpengine.recipe.candidate import Candidate
from gpengine.recipe.choices import Recipe
from gpengine.recipe.parts import PartName, parts_of
from gpengine.recipe.problem import Problem
from gpengine.recipe.training_data import TrainingData
from gpengine.storage.archive import pack, reading, unpack
from gpengine.storage.saved_component import (
    Saved,
    SavedComponent,
    read_component,
    read_problem,
    write_component,
    write_problem,
)
from gpengine.storage.training_set import read_saved_table, write_table

KIND = "gpengine model"
MOST_MEMBERS = 4


class SavedFit(Saved):
    standings: tuple[Standing, ...]
    members: list[dict[PartName, SavedComponent]] = Field(min_length=1, max_length=MOST_MEMBERS)
    """One for each standing that has a weight."""
    searched_rows: int
    warnings: tuple[Notice, ...]
    seconds: float
    library_version: str = Field(max_length=100)
    draws: list[dict[PartName, SavedComponent]] = Field(default=[], max_length=MOST_DRAWS)
    """Of the first member."""
    sampling: Sampling | None = None


def write_model(fitted: Fitted) -> bytes:
    table, arrays = write_table(fitted.dataset, fitted.options)

    def written(member: Candidate, key: str) -> dict[PartName, SavedComponent]:
        return {n: write_component(c, f"{key}.{n}", arrays) for n, c in member.components.items()}

    for k, member in enumerate(fitted.members):
        for name, component in member.components.items():
            write_problem(component.problem, f"{k}.{name}", arrays)
    fit = SavedFit(
        standings=fitted.standings,
        members=[written(member, str(k)) for k, member in enumerate(fitted.members)],
        searched_rows=fitted.searched_rows,
        warnings=fitted.warnings,
        seconds=fitted.seconds,
        library_version=fitted.library_version,
        draws=[written(draw, f"draw{k}") for k, draw in enumerate(fitted.draws)],
        sampling=fitted.sampling,
    )
    return pack(KIND, {"table": table, "fit": fit.model_dump(mode="json")}, arrays)


def read_model(content: bytes, limits: Limits) -> Fitted:
    with reading():
        header, arrays = unpack(content, [KIND], limits)
        dataset, options = read_saved_table(header["table"], arrays, limits)
        fit, data = SavedFit.model_validate(header["fit"]), TrainingData.of(dataset)
        if fit.draws:
            check_sampled_size(data, limits)
        weighted = [standing for standing in fit.standings if standing.weight]
        if weighted != list(fit.standings[: len(weighted)]):
            raise ValueError("its candidates are out of order")
        if abs(sum(standing.weight for standing in weighted) - 1) > 1e-9:
            raise ValueError("its weights don't sum to 1")
        with blas_threads(len(data.replicates)):
            problems = [
                _read_problems(standing.recipe, data, str(k), arrays, limits)
                for k, standing in enumerate(weighted)
            ]
            members = tuple(
                _read_member(weighted[k].recipe, own, saved, str(k), arrays)
                for k, (own, saved) in enumerate(zip(problems, fit.members, strict=True))
            )
            draws = tuple(
                _read_member(weighted[0].recipe, problems[0], saved, f"draw{k}", arrays)
                for k, saved in enumerate(fit.draws)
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
            draws,
            fit.sampling,
        )


def _read_problems(
    recipe: Recipe, data: TrainingData, key: str, arrays: dict[str, Array], limits: Limits
) -> dict[PartName, Problem]:
    parts = parts_of(recipe, data)
    return {name: read_problem(parts[name], f"{key}.{name}", arrays, limits) for name in parts}


def _read_member(
    recipe: Recipe,
    problems: dict[PartName, Problem],
    saved: dict[PartName, SavedComponent],
    key: str,
    arrays: dict[str, Array],
) -> Candidate:
    parts = {n: read_component(p, saved[n], f"{key}.{n}", arrays) for n, p in problems.items()}
    return Candidate(recipe, parts)
