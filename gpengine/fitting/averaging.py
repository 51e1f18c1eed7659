"""Averages a fit over draws of θ, from chains that are only just long enough to forecast with."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gpengine.fitting.candidate import Candidate
from gpengine.fitting.hamiltonian import Chains
from gpengine.fitting.optimum import Optimum
from gpengine.numerics import Array
from gpengine.numerics.threads import blas_threads

CELLS = 6_000  # in all the chains' matrices, where the arithmetic starts to outweigh the overhead
MOST_CHAINS, SCATTER = 16, 0.5  # they start half a standard deviation from the peak
WARM_UP, LEAPS = 4, 4  # moves, and the steps of each; five times the work forecast no better
DRAWS, FEWEST_MOVES, MOST_MOVES = 32, 3, 12


def averaged(candidate: Candidate, on_step: Callable[[], None]) -> Candidate:
    """The candidate with draws of θ for each part. Without a θ to learn it is unchanged."""
    if not all(len(each.peak.point) for each in candidate.optima.values()):
        return candidate
    size = len(candidate.data.replicates)
    with blas_threads(size):
        optima = {
            name: replace(optimum, draws=_draws(optimum, size, candidate.seed, on_step))
            for name, optimum in candidate.optima.items()
        }
    return replace(candidate, optima=optima)


def _draws(optimum: Optimum, size: int, seed: int, on_step: Callable[[], None]) -> Array:
    count = int(np.clip(CELLS / size**2, 1, MOST_CHAINS))
    moves = int(np.clip(DRAWS / count, FEWEST_MOVES, MOST_MOVES))
    chains = Chains(optimum, count, SCATTER, seed)
    positions = chains.run(WARM_UP + moves, LEAPS, on_step, tune=True).position[WARM_UP:]
    return chains.target.theta(np.concatenate(positions))
