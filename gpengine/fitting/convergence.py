"""Whether Markov chains agree, by the rank-normalised measures of Vehtari and others (2021).

Each function takes the draws of one quantity, with a row for each chain.
"""

import numpy as np
from arviz_stats.base import array_stats

from gpengine.numerics import Array

STUCK = 100.0  # the R-hat of chains that never move


def r_hat(chains: Array) -> float:
    """The worse of the split R-hats of the draws and of their distances from the median."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.fmin(array_stats.rhat(chains), STUCK))


def effective_size(chains: Array) -> float:
    """The bulk effective sample size. Chains that never move count as one draw."""
    return float(array_stats.ess(chains)) if np.ptp(chains, axis=1).any() else 1.0
