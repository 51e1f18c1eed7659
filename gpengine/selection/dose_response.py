"""When a table gets Hill curves, and whether they or the Gaussian processes forecast it better."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gpengine.curves import held_out
from gpengine.curves.member import Curves
from gpengine.curves.priors import Priors
from gpengine.curves.sampler import sample, sweep_count
from gpengine.fitted import CandidateScore, Fitted
from gpengine.fitting.candidate import LEVELS, Candidate
from gpengine.gp.recipe import PLANE, Recipe
from gpengine.numerics.threads import blas_threads
from gpengine.predictive.mixture import mixed
from gpengine.predictive.scores import crps, mean_interval
from gpengine.selection.progress import Progress
from gpengine.selection.space import Space

OWN_CHOICES = ("kernel", "noise", "output_transform", "likelihood", "inference", "fit_method")
MOST_RIVALLED = 600  # conditions of a dilution series; a search on more would dwarf the curves' fit
MOST_SCATTERED = 2_000  # conditions, where the doses are no series
CLEARLY_WORSE, SURELY_WORSE = 0.15, 0.05  # of the held-out CRPS: the gap, and its lower bound
SAMPLE_SPACE = "held-out density"


def suits_curves(space: Space) -> bool:
    """Whether a dose is the only number that varies, and the request leaves the model to us."""
    options, data, dose = space.options, space.data, space.dataset.schema.dose
    if dose is None or list(data.varying) != [dose.column] or space.drifts or space.is_constant:
        return False
    is_open = all(getattr(options, field) == "auto" for field in OWN_CHOICES)
    is_open &= options.input_transforms.get(dose.column) != "identity"
    if options.mean != "auto":
        return is_open and options.mean == "hill"
    is_small = dose.is_series or len(data.replicates) <= MOST_SCATTERED
    return is_open and is_small and "none" not in options.monotone.values()


def needs_no_rival(space: Space) -> bool:
    dose, is_large = space.dataset.schema.dose, len(space.data.replicates) > MOST_RIVALLED
    is_settled = bool(dose and dose.is_series and (is_large or space.data.monotone))
    is_settled |= space.data.observed.is_all_or_nothing  # where the surest model scores best
    return suits_curves(space) and (space.options.mean == "hill" or is_settled)


def is_timeless(space: Space) -> bool:
    """Whether each added batch only brought new curves or plates, which is no drift."""
    if space.dataset.schema.time or space.data.times is None or not suits_curves(space):
        return False
    data = space.data
    assert data.dosing is not None
    series = data.timed.x[data.dosing.is_dosed(data.x)][:, [*data.labelled.values(), -1]]
    return len(np.unique(series, axis=0)) == len(np.unique(series[:, :-1], axis=0)) > 1


def fit_curves(space: Space, progress: Progress, goal: float) -> Fitted:
    data, priors = space.data, Priors(space.data)
    progress.count_to(goal, sweep_count(priors))
    with blas_threads(0):
        curves = Curves(priors, sample(priors, space.options.seed, progress.step))
    recipe = Recipe(
        kernel="rbf",
        mean="hill",
        noise="varying",
        input_transforms={
            name: "log" if name in data.varying else "identity" for name in data.numeric
        },
        likelihood="binomial" if priors.cells.is_counted else "student_t",
        curves=True,
    )
    density = held_out.log_held_out_density(curves)
    score = CandidateScore(
        recipe=recipe, sample_space=SAMPLE_SPACE, log_evidence=density, probability=1, weight=1
    )
    return Fitted(space.dataset, space.options, data, (), (score,), len(data.x), (), curves=curves)


def better(curves: Fitted, processes: Fitted, candidates: Sequence[Candidate]) -> Fitted:
    """Whichever forecasts untested doses better, with the other's candidates listed after its own.

    A dilution series keeps its curves unless they are clearly worse, since a few doses rank the two
    noisily, and the curves' shape is known from every other assay.
    """
    assert curves.curves is not None
    assert curves.dataset.schema.dose is not None
    rows, data = candidates[0].scored_rows, curves.data
    own = [each.rough_quantiles(LEVELS) for _, each in held_out.reweighted(curves.curves, rows)]
    rival = mixed([each.held_out(rows, whole_sets=True) for each in candidates], processes.weights)
    ours, theirs = (
        crps(data.observed.values[rows], data.observed.as_reported(rows, quantiles))
        for quantiles in (np.vstack(own), rival.rough_quantiles(LEVELS))
    )
    behind, surely, _ = mean_interval(ours - theirs, data.replicates.of_row[rows])
    if curves.dataset.schema.dose.is_series:
        loses = (
            behind > CLEARLY_WORSE * theirs.mean() and (surely or 0) > SURELY_WORSE * theirs.mean()
        )
    else:  # a straight line must carry on past the data, where a Hill curve would level off
        loses = behind > 0 or processes.recipe.kernel == PLANE
    winner, loser = (processes, curves) if loses else (curves, processes)
    others = (score.model_copy(update={"weight": 0.0}) for score in loser.scores)
    return replace(winner, scores=(*winner.scores, *others))
