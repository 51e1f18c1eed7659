"""Draws of θ from its posterior, from chains long enough to be checked and to give intervals."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gpengine.fitting.hamiltonian import Chains, State
from gpengine.fitting.optimum import Optimum
from gpengine.numerics import Array

DRAWS = 2_400  # in all the chains, since 95% intervals need some hundreds of effective ones
FEWEST_CHAINS, MOST_CHAINS = 4, 8  # R-hat needs several, and each needs a warm-up of its own
CELLS = 20_000  # in all the chains' matrices, past which a batch saves no time
WARM_UP = (40, 25)  # each chain's moves before and after the reparameterisation is learned
SETTLING = 8  # first moves, which still tell of the start, so nothing is learned from them
SCATTER = 1.2  # standard deviations about the peak; R-hat needs the chains to start apart
SPAN = 2.6  # of a trajectory, in standard deviations, before the steps' jitter shortens it
FIRST_LEAPS, MOST_LEAPS = 5, 32


class Sample(NamedTuple):
    theta: Array
    """By chain, draw and entry."""
    divergences: int


def chain_count(size: int) -> int:
    """How many chains a table of so many conditions gets. It divides the draws."""
    return int(np.clip(2 ** int(np.log2(max(CELLS / size**2, 1))), FEWEST_CHAINS, MOST_CHAINS))


def moves(chains: int) -> int:
    return sum(WARM_UP) + DRAWS // chains


def sample(optimum: Optimum, count: int, seed: int, on_step: Callable[[], None]) -> Sample:
    """Warm `count` chains up from about the optimum, and then draw θ from its posterior."""
    if not len(optimum.peak.point):
        return Sample(np.tile(optimum.theta, (count, DRAWS // count, 1)), 0)
    chains, (first, second) = Chains(optimum, count, SCATTER, seed), WARM_UP

    def leaps() -> int:
        return int(np.clip(np.rint(SPAN / np.median(chains.steps)), 2, MOST_LEAPS))

    seen = chains.run(first, FIRST_LEAPS, on_step, tune=True)
    chains.adapt(State(*(part[SETTLING:] for part in seen)))
    chains.run(second, leaps(), on_step, tune=True)
    chains.steps[:] = np.median(chains.steps)
    positions = chains.run(DRAWS // count, leaps(), on_step, tune=False).position
    return Sample(chains.target.theta(positions).swapaxes(0, 1), chains.divergences)
