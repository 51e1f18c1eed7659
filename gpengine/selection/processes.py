"""The Gaussian processes of a model: a search, on a subset if need be, then the final fits."""

from collections.abc import Callable
from functools import partial

import numpy as np

from gpengine.capacity import FEW, is_sparse, why_sparse
from gpengine.errors import Notice
from gpengine.fitted import Fitted
from gpengine.fitting.averaging import averaged
from gpengine.fitting.candidate import Candidate, Fitter
from gpengine.gp.training_data import TrainingData
from gpengine.limits import Limits
from gpengine.numerics.threads import blas_threads
from gpengine.selection.fit_warnings import fit_warnings
from gpengine.selection.leaderboard import Leaderboard
from gpengine.selection.plateau import with_plateau
from gpengine.selection.progress import Progress
from gpengine.selection.refitting import is_routine, refitted
from gpengine.selection.search import Search
from gpengine.selection.space import Space
from gpengine.selection.trends import carrying_on
from gpengine.selection.weighting import MOST_STACKED, Weights, weigh

MOST_SEARCHED = 600  # conditions; the search's dozens of fits take too long on more
SEARCH_SUBSET = 500  # conditions, on which a larger table is searched
MEMBER_CELLS = 16e6  # the members' matrices share this many entries, down to one member
# Shares of the progress: before sampling, before the end, and for a search that refits follow.
BEFORE_SAMPLING, NEARLY_DONE, BEFORE_REFITS = 0.05, 0.98, 0.4
REFIT_STEPS, AVERAGING_STEPS = 10, 20  # guesses, which only pace progress
KEPT_DRAWS, FEWEST_KEPT = 24, 4  # of θ, shared by weight; more would hardly move a forecast
CLOSER_LOOK = 1_500  # conditions, on which a table over twice that size has its smoothness judged
PLAIN_KERNELS = ("rbf", "matern52", "matern32", "matern12")  # from smooth to rough


def fit_processes(
    space: Space, limits: Limits, progress: Progress
) -> tuple[Fitted, list[Candidate]]:
    """Search for the best candidates, weight them, and fit them to the whole table."""
    data, options, size = space.data, space.options, len(space.data.replicates)
    sparse, by_cv = is_sparse(data, options, limits), options.fit_method == "cv"
    samples, averages = options.fit_method == "mcmc", options.fit_method == "auto" and size <= FEW
    end, averages = BEFORE_SAMPLING if samples else NEARLY_DONE, averages and not sparse
    average = partial(averaged, on_step=progress.step) if averages else None

    searched, refits, searched_at, weights = data, False, len(data.x), None
    leaderboard = Leaderboard(Fitter(data, options.seed, progress.step, sparse, by_cv))
    if space.start and is_routine(space):
        progress.head_for(end, REFIT_STEPS * len(space.start.members))
        weights = refitted(space, leaderboard)
    if weights and space.start:
        searched_at = space.start.searched_at or searched_at
        weights = {average(each) if average else each: weight for each, weight in weights.items()}
    else:
        is_large = size > MOST_SEARCHED and (sparse or not space.is_settled)
        searched = data.subset(SEARCH_SUBSET, options.seed) if is_large else data
        refits = is_large or sparse or by_cv
        leaderboard = Leaderboard(Fitter(searched, options.seed, progress.step))
        weights = _searched(space, leaderboard, progress, end, refits, average)
    middle = BEFORE_REFITS * end

    winners, fitter = [], Fitter(data, options.seed, progress.step, sparse, by_cv)
    for done, found in enumerate(weights, start=1):
        if refits:
            progress.head_for(middle + (end - middle) * done / len(weights), REFIT_STEPS)
        winners.append(fitter.fit(found.recipe, found.known) if refits else found)
    sampling, warnings = None, list[Notice]()
    if samples:
        from gpengine.selection.sampling import convergence_warnings, sampled  # slow to import

        member, sampling = sampled(winners[0], progress, NEARLY_DONE)
        members, warnings = [member], list(convergence_warnings(sampling))
    else:
        kept = (max(round(KEPT_DRAWS * weight), FEWEST_KEPT) for weight in weights.values())
        members = [winner.member(draws) for winner, draws in zip(winners, kept, strict=True)]
    fitted = Fitted(
        dataset=space.dataset,
        options=options,
        data=space.plain,
        helper=space.helper,
        members=tuple(members),
        scores=leaderboard.scores(weights),
        searched_rows=len(searched.x),
        warnings=(*why_sparse(data, options, limits), *fit_warnings(members), *warnings),
        sampling=sampling,
        searched_at=searched_at,
    )
    return fitted, winners


def _searched(
    space: Space,
    leaderboard: Leaderboard,
    progress: Progress,
    end: float,
    refits: bool,
    average: Callable[[Candidate], Candidate] | None,
) -> Weights:
    """The members and their weights. If `refits` follow, they get most of the progress to `end`."""
    data, options, size = space.data, space.options, len(space.data.replicates)
    middle = BEFORE_REFITS * end if refits or average else end
    most = (
        1 if options.fit_method == "mcmc" else int(np.clip(MEMBER_CELLS / size**2, 1, MOST_STACKED))
    )
    with blas_threads(len(leaderboard.fitter.data.replicates)):
        search = Search(space, leaderboard, progress, middle)
        finalists = carrying_on(search.run(), leaderboard.candidates)
        progress.head_for(end if average else middle, AVERAGING_STEPS)
        weights = weigh(finalists, search.generalists, most, average)
        weights = with_plateau(weights, space, leaderboard) if most > 1 else weights
    if len(weights) == 1 and size > 2 * CLOSER_LOOK and options.kernel == "auto":
        return {_with_best_smoothness(next(iter(weights)), leaderboard, data): 1.0}
    return weights


def _with_best_smoothness(
    best: Candidate, leaderboard: Leaderboard, data: TrainingData
) -> Candidate:
    """Try rougher kernels on more rows, since roughness shows only between close conditions."""
    if not data.varying:
        return best
    seed, plain = leaderboard.fitter.seed, best.recipe.with_constant_noise()
    closer = Leaderboard(Fitter(data.subset(CLOSER_LOOK, seed), seed, leaderboard.fitter.on_step))
    leader = closer.fit(plain, best.known)
    smoothness = PLAIN_KERNELS.index(plain.kernel) if plain.kernel in PLAIN_KERNELS else 0
    for kernel in PLAIN_KERNELS[smoothness + 1 :]:
        rivals = closer.fit_variants([(plain.but(kernel=kernel), leader)], prune=True)
        leader = max([leader, *rivals], key=lambda each: each.evidence)
    found = leaderboard.fit_variants([(best.recipe.but(kernel=leader.recipe.kernel), best)])
    return found[0] if found else best
