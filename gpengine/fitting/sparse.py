"""The most probable hyperparameters of a sparse model."""

from collections.abc import Callable, Mapping
from math import inf

import numpy as np

from gpengine.fitting.evidence import most_probable
from gpengine.fitting.optimum import Optimum
from gpengine.gp.gp import GP
from gpengine.numerics.threads import blas_threads

FIRST_SUBSET = 500  # conditions, fitted exactly for a start; so many are still quick
MOST_LEARNED_ON = 10_000  # conditions; more hardly move θ, though the posterior takes them all
MOST_ROUNDS = 3  # of choosing a support and then θ; each costs a whole fit
SETTLED = 0.7  # a move in θ smaller than this leaves the support suitable


def most_probable_sparse(
    gp: GP,
    seed: int,
    on_step: Callable[[], None],
    known: Mapping[str, float] | None,
    to_beat: float,
) -> Optimum:
    """As `most_probable`, but choosing the inducing points and θ in turn until they agree."""

    def optimised(exact: GP, values: Mapping[str, float], to_beat: float) -> Optimum:
        with blas_threads(len(exact.data.replicates)):
            supported = exact.sparse(exact.parameters.start(values), seed)
        return most_probable(supported, seed, on_step, values, to_beat)

    values = known or most_probable(gp.subset(FIRST_SUBSET, seed), seed, on_step).values
    is_whole = len(gp.data.replicates) <= MOST_LEARNED_ON
    if to_beat < inf:
        part = gp if is_whole else gp.subset(MOST_LEARNED_ON, seed)
        for _ in range(MOST_ROUNDS):
            start, optimum = part.parameters.start(values), optimised(part, values, -inf)
            values = optimum.values
            if np.abs(optimum.theta - start).max(initial=0) < SETTLED:
                break
        if is_whole:
            return optimum
    return optimised(gp, values, inf)
