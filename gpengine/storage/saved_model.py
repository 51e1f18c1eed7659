"""The saved form of a fitted model. Loading makes no choices: it only factorises."""

from collections.abc import Mapping, Sequence
from typing import Any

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
from gpengine.predictive.derived import Derived, Helper
from gpengine.predictive.track import BatchScore
from gpengine.storage.archive import Part, pack, reading, unpack
from gpengine.storage.saved_curves import read_curves, write_curves
from gpengine.storage.saved_gp import (
    SavedPosterior,
    read_draws,
    read_gp,
    read_posterior,
    write_draws,
    write_gp,
    write_posterior,
)
from gpengine.storage.training_set import check_alike, read_saved_table, write_table

KIND = "gpengine model"


class SavedFit(Saved):
    standings: tuple[CandidateScore, ...]
    members: list[dict[PartName, SavedPosterior]] = Field(max_length=MOST_MEMBERS)
    """One for each candidate that has a weight, unless that is a set of curves."""
    searched_rows: int
    warnings: tuple[Notice, ...]
    seconds: float
    library_version: str = Field(max_length=100)
    sampling: Sampling | None = None
    searched_at: int | None = None
    record: tuple[BatchScore, ...] = ()
    helper: str | None = None


def write_model(fits: Sequence[Fitted]) -> bytes:
    return pack(KIND, list(map(_written, fits)))


def _written(fitted: Fitted) -> Part:
    table, arrays = write_table(fitted.dataset, fitted.options)
    members = []
    if fitted.curves:
        write_curves(fitted.curves, arrays)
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
        helper=fitted.helper.column if fitted.helper else None,
    )
    return {"table": table, "fit": fit.model_dump(mode="json")}, arrays


def read_model(content: bytes, limits: Limits) -> tuple[Fitted, ...]:
    with reading():
        parts, fits = unpack(content, [KIND], limits), dict[int, Fitted]()
        for k in sorted(range(len(parts)), key=lambda k: bool(parts[k][0]["fit"].get("helper"))):
            helpers = {f.dataset.schema.target.column: f for f in fits.values() if not f.helper}
            fits[k] = _read_fit(*parts[k], helpers, limits)
        check_alike([fits[k].dataset for k in sorted(fits)])
        return tuple(fits[k] for k in sorted(fits))


def _read_fit(
    header: dict[str, Any], arrays: dict[str, Array], helpers: Mapping[str, Fitted], limits: Limits
) -> Fitted:
    dataset, options = read_saved_table(header["table"], arrays, limits)
    fit, data = (
        SavedFit.model_validate(header["fit"]),
        TrainingData.of(dataset, options.monotone),
    )
    weighted = [score for score in fit.standings if score.weight]
    if weighted != list(fit.standings[: len(weighted)]):
        raise ValueError("its candidates are out of order")
    if abs(sum(score.weight for score in weighted) - 1) > 1e-9:
        raise ValueError("its weights don't sum to 1")
    if len({score.recipe.drifts for score in weighted}) > 1:
        raise ValueError("only some of its members drift")
    helper = None if fit.helper is None else Helper(fit.helper, helpers[fit.helper].ensemble)
    modelled = data.extended(Derived(data.features, helper))
    modelled = modelled.timed if weighted[0].recipe.drifts else modelled
    curves = read_curves(data, arrays) if [s.recipe.curves for s in weighted] == [True] else None
    weighted = [] if curves else weighted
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
        curves,
        helper,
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
