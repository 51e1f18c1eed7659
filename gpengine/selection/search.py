"""Fits the default recipe, and keeps each warp only where the evidence pays for it."""

from collections.abc import Callable
from itertools import count
from time import perf_counter

import numpy as np

from gpengine.fitted import Fitted
from gpengine.fitting.evidence import most_probable
from gpengine.numerics.threads import blas_threads
from gpengine.recipe.candidate import Candidate
from gpengine.recipe.problem import Problem
from gpengine.selection.disclosures import disclosures
from gpengine.selection.space import Space


def choose(space: Space, progress: Callable[[float], None]) -> Fitted:
    started = perf_counter()
    steps, rng = count(), np.random.default_rng(space.options.seed)
    problem = Problem(space.first_recipe(), space.data)
    theta = most_probable(problem, rng, lambda: progress(1 - 0.97 ** next(steps)))
    with blas_threads(len(space.data.replicates)):
        candidate = Candidate(problem, theta)
    warnings, seconds = tuple(disclosures(candidate)), perf_counter() - started
    return Fitted(
        space.dataset, space.options, space.data, (candidate,), np.ones(1), warnings, seconds
    )
