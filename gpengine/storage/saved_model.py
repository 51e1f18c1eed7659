"""The saved form of a fitted model. Loading makes no choices: it only factorises."""

from pydantic import Field

from gpengine.capacity import check_sampled_size
from gpengine.errors import Notice
from gpengine.fitted import MOST_DRAWS, MOST_MEMBERS, CandidateScore, Fitted, Sampling, Saved
from gpengine.gp.gp import GP
from gpengine.gp.member import GPMember
from gpengine.gp.recipe import Recipe
from gpengine.gp.training_data import TrainingData
from gpengine.likelihoods.base import PartName
from gpengine.limits import Limits
from gpengine.numerics import Array
from gpengine.numerics.threads import blas_threads
from gpengine.storage.archive import pack, reading, unpack
from gpengine.storage.saved_gp import (
    SavedPosterior,
    read_gp,
    read_posterior,
    write_gp,
    write_posterior,
)
from gpengine.storage.training_set import read_saved_table, write_table

KIND = "gpengine model"


class SavedFit(Saved):
    standings: tuple[CandidateScore, ...]
    members: list[dict[PartName, SavedPosterior]] = Field(min_length=1, max_length=MOST_MEMBERS)
    """One for each candidate that has a weight."""
    searched_rows: int
    warnings: tuple[Notice, ...]
    seconds: float
    library_version: str = Field(max_length=100)
    draws: list[dict[PartName, SavedPosterior]] = Field(default=[], max_length=MOST_DRAWS)
    """The first member, at each draw of θ."""
    sampling: Sampling | None = None


def write_model(fitted: Fitted) -> bytes:
    table, arrays = write_table(fitted.dataset, fitted.options)

    def written(member: GPMember, key: str) -> dict[PartName, SavedPosterior]:
        return {n: write_posterior(c, f"{key}.{n}", arrays) for n, c in member.parts.items()}

    for k, member in enumerate(fitted.members):
        for name, posterior in member.parts.items():
            write_gp(posterior.gp, f"{k}.{name}", arrays)
    fit = SavedFit(
        standings=fitted.scores,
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
        weighted = [score for score in fit.standings if score.weight]
        if weighted != list(fit.standings[: len(weighted)]):
            raise ValueError("its candidates are out of order")
        if abs(sum(score.weight for score in weighted) - 1) > 1e-9:
            raise ValueError("its weights don't sum to 1")
        with blas_threads(len(data.replicates)):
            gps = [
                _read_gps(score.recipe, data, str(k), arrays, limits)
                for k, score in enumerate(weighted)
            ]
            members = tuple(
                _read_member(weighted[k].recipe, own, saved, str(k), arrays)
                for k, (own, saved) in enumerate(zip(gps, fit.members, strict=True))
            )
            draws = tuple(
                _read_member(weighted[0].recipe, gps[0], saved, f"draw{k}", arrays)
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


def _read_gps(
    recipe: Recipe, data: TrainingData, key: str, arrays: dict[str, Array], limits: Limits
) -> dict[PartName, GP]:
    return {
        name: read_gp(
            recipe.but(**part.changes), data.of_part(part), f"{key}.{name}", arrays, limits
        )
        for name, part in recipe.parts(data).items()
    }


def _read_member(
    recipe: Recipe,
    gps: dict[PartName, GP],
    saved: dict[PartName, SavedPosterior],
    key: str,
    arrays: dict[str, Array],
) -> GPMember:
    parts = {n: read_posterior(p, saved[n], f"{key}.{n}", arrays) for n, p in gps.items()}
    return GPMember(recipe, parts)
