"""The most probable hyperparameters of a sparse model, whose support must suit them in turn."""

from collections.abc import Callable, Mapping
from math import inf

import numpy as np

from gpengine.fitting.evidence import most_probable
from gpengine.fitting.solution import Solution
from gpengine.numerics.threads import blas_threads
from gpengine.recipe.problem import Problem

FIRST_SUBSET = 500  # conditions, fitted exactly for a start
MOST_LEARNED_ON = 10_000  # conditions; more hardly move θ, though the posterior takes them all
MOST_ROUNDS = 3
SETTLED = 0.7  # a move in θ smaller than this leaves the support suitable


def most_probable_sparse(
    problem: Problem,
    seed: int,
    on_step: Callable[[], None],
    known: Mapping[str, float] | None,
    rival: float,
) -> Solution:
    """As `most_probable`."""

    def solved(exact: Problem, values: Mapping[str, float], rival: float) -> Solution:
        with blas_threads(len(exact.data.replicates)):
            supported = exact.sparse(exact.parameters.start(values), seed)
        return most_probable(supported, seed, on_step, values, rival)

    values = known or most_probable(problem.some_sets(FIRST_SUBSET, seed), seed, on_step).values
    is_whole = len(problem.data.replicates) <= MOST_LEARNED_ON
    if rival < inf:
        part = problem if is_whole else problem.some_sets(MOST_LEARNED_ON, seed)
        for _ in range(MOST_ROUNDS):
            start, solution = part.parameters.start(values), solved(part, values, -inf)
            values = solution.values
            if np.abs(solution.theta - start).max(initial=0) < SETTLED:
                break
        if is_whole:
            return solution
    return solved(problem, values, inf)
