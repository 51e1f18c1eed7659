"""From the open choices to a model: a search, on a subset if need be, then the final fits."""

from collections.abc import Callable
from time import perf_counter

import numpy as np

from gpengine.capacity import is_sparse, why_sparse
from gpengine.fitted import Fitted
from gpengine.fitting.trial import Fitter
from gpengine.limits import Limits
from gpengine.numerics.threads import blas_threads
from gpengine.recipe.candidate import Candidate
from gpengine.recipe.training_data import TrainingData
from gpengine.selection.contest import Contest, Entry
from gpengine.selection.disclosures import disclosures
from gpengine.selection.progress import Progress
from gpengine.selection.search import Search
from gpengine.selection.space import Space

MOST_SEARCHED = 600  # conditions; a larger table is searched on a subset of SEARCH_SUBSET
SEARCH_SUBSET = 500
MOST_MEMBERS = 4
MEMBER_CELLS = 16e6  # the members' matrices share this many entries, down to one member
CLOSER_LOOK = 1_500  # conditions, on which a table over twice that size has its smoothness judged
PLAIN_KERNELS = ("rbf", "matern52", "matern32", "matern12")


def choose(space: Space, limits: Limits, report: Callable[[float], None] | None) -> Fitted:
    started, data, options = perf_counter(), space.data, space.options
    size, progress = len(data.replicates), Progress(report or (lambda share: None))
    sparse, by_cv = is_sparse(data, options, limits), options.fit_method == "cv"
    is_large = size > MOST_SEARCHED and (sparse or not space.is_settled)
    refits, samples = is_large or sparse or by_cv, options.fit_method == "mcmc"
    end = 0.05 if samples else 0.98
    middle = 0.4 * end if refits else end

    searched = _subset(data, SEARCH_SUBSET, options.seed) if is_large else data
    contest = Contest(Fitter(searched, options.seed, progress.step))
    with blas_threads(len(searched.replicates)):
        finalists = Search(space, contest, progress, middle).run()
        most = 1 if samples else int(np.clip(MEMBER_CELLS / size**2, 1, MOST_MEMBERS))
        weights = contest.weights(finalists, most)
    if len(weights) == 1 and size > 2 * CLOSER_LOOK and options.kernel == "auto":
        weights = {_with_best_smoothness(next(iter(weights)), contest, data): 1.0}

    trials, fitter = [], Fitter(data, options.seed, progress.step, sparse, by_cv)
    for done, entry in enumerate(weights, start=1):
        progress.head_for(middle + (end - middle) * done / len(weights), steps=10)
        trials.append(fitter.fit(entry.recipe, entry.trial.known) if refits else entry.trial)
    members = [trial.candidate() for trial in trials]
    warnings = [*why_sparse(data, options, limits), *disclosures(members)]
    draws, sampling = list[Candidate](), None
    if samples:
        from gpengine.selection.sampling import misgivings, sampled  # slow to import

        draws, sampling = sampled(trials[0], options.seed, progress)
        warnings += misgivings(sampling)
    progress.finish()
    return Fitted(
        dataset=space.dataset,
        options=options,
        data=data,
        members=tuple(members),
        standings=contest.standings(weights),
        searched_rows=len(searched.x),
        warnings=tuple(warnings),
        seconds=perf_counter() - started,
        draws=tuple(draws),
        sampling=sampling,
    )


def _subset(data: TrainingData, count: int, seed: int) -> TrainingData:
    return data.rows(data.some_sets(count, np.random.default_rng(seed)))


def _with_best_smoothness(best: Entry, contest: Contest, data: TrainingData) -> Entry:
    """Roughness shows only between close conditions, and the search's subset has few of those."""
    if not data.varying:
        return best
    seed, plain = contest.fitter.seed, best.recipe.with_constant_noise()
    closer = Contest(Fitter(_subset(data, CLOSER_LOOK, seed), seed, contest.fitter.on_step))
    leader = closer.open(plain, best.trial.known)
    smoothness = PLAIN_KERNELS.index(plain.kernel) if plain.kernel in PLAIN_KERNELS else 0
    for kernel in PLAIN_KERNELS[smoothness + 1 :]:
        rivals = closer.enter([(plain.but(kernel=kernel), leader)], prune=True)
        leader = max([leader, *rivals], key=lambda entry: entry.evidence)
    found = contest.enter([(best.recipe.but(kernel=leader.recipe.kernel), best)])
    return found[0] if found else best
