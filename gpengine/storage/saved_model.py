"""The saved form of a fitted model. Loading makes no choices: it only factorises."""

from pydantic import Field

from gpengine.capacity import FEW, check_sampled_size
from gpengine.errors import Notice
from gpengine.fitted import MOST_DRAWS, MOST_MEMBERS, CandidateScore, Fitted, Sampling, Saved
from gpengine.gp.member import GPMember
from gpengine.gp.recipe import Recipe
from gpengine.gp.training_data import TrainingData
from gpengine.likelihoods.base import PartName
from gpengine.limits import Limits
from gpengine.numerics import Array
from gpengine.numerics.threads import blas_threads
from gpengine.predictive.track import BatchScore
from gpengine.storage.archive import pack, reading, unpack
from gpengine.storage.saved_gp import (
    SavedPosterior,
    read_draws,
    read_gp,
    read_posterior,
    write_draws,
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
    sampling: Sampling | None = None
    searched_at: int | None = None
    record: tuple[BatchScore, ...] = ()


def write_model(fitted: Fitted) -> bytes:
    table, arrays = write_table(fitted.dataset, fitted.options)
    members = []
    for k, member in enumerate(fitted.members):
        for name, posterior in member.parts.items():
            write_gp(posterior.gp, f"{k}.{name}", arrays)
        for name, drawn in member.draws.items():
            write_draws(drawn, f"{k}.{name}", arrays)
        members.append({n: write_posterior(p, f"{k}.{n}", arrays) for n, p in member.parts.items()})
    fit = SavedFit(
        standings=fitted.scores,
        members=members,
        searched_rows=fitted.searched_rows,
        warnings=fitted.warnings,
        seconds=fitted.seconds,
        library_version=fitted.library_version,
        sampling=fitted.sampling,
        searched_at=fitted.searched_at,
        record=fitted.record,
    )
    return pack(KIND, {"table": table, "fit": fit.model_dump(mode="json")}, arrays)


def read_model(content: bytes, limits: Limits) -> Fitted:
    with reading():
        header, arrays = unpack(content, [KIND], limits)
        dataset, options = read_saved_table(header["table"], arrays, limits)
        fit, data = SavedFit.model_validate(header["fit"]), TrainingData.of(dataset)
        weighted = [score for score in fit.standings if score.weight]
        if weighted != list(fit.standings[: len(weighted)]):
            raise ValueError("its candidates are out of order")
        if abs(sum(score.weight for score in weighted) - 1) > 1e-9:
            raise ValueError("its weights don't sum to 1")
        if len({score.recipe.drifts for score in weighted}) > 1:
            raise ValueError("only some of its members drift")
        modelled = data.timed if weighted[0].recipe.drifts else data
        with blas_threads(len(modelled.replicates)):
            members = tuple(
                _read_member(score.recipe, modelled, saved, str(k), arrays, limits)
                for k, (score, saved) in enumerate(zip(weighted, fit.members, strict=True))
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
            fit.sampling,
            fit.searched_at,
            fit.record,
        )


def _read_member(
    recipe: Recipe,
    data: TrainingData,
    saved: dict[PartName, SavedPosterior],
    key: str,
    arrays: dict[str, Array],
    limits: Limits,
) -> GPMember:
    count, parts, draws = len(arrays.get(f"{key}.response.draws", ())), {}, {}
    if count > MOST_DRAWS:
        raise ValueError("it has too many draws")
    if count and len(data.replicates) > FEW:
        check_sampled_size(data, limits)
    for name, part in recipe.parts(data).items():
        own = f"{key}.{name}"
        gp = read_gp(recipe.but(**part.changes), data.of_part(part), own, arrays, limits)
        parts[name] = read_posterior(gp, saved[name], own, arrays)
        if count:
            draws[name] = read_draws(gp, count, own, arrays)
    return GPMember(recipe, parts, draws)
