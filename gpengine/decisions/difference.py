"""The difference between two conditions, from joint draws."""

from typing import NamedTuple

import numpy as np

from gpengine.numerics import Array
from gpengine.predictive.ensemble import Ensemble

DRAWS = 100_000


class Difference(NamedTuple):
    mean: float
    sd: float
    quantiles: Array
    p_greater: float
    """A tie counts as half, so that two conditions that are alike give ½."""


def difference(
    ensemble: Ensemble,
    x: Array,
    trials: Array | None,
    include_noise: bool,
    levels: Array,
    seed: int,
) -> Difference:
    """Of the first row of `x`, minus the second."""
    # Drawn in sorted order, so that swapping the rows only changes the sign.
    order = np.lexsort(x.T) if include_noise else np.unique(x, axis=0, return_index=True)[1]
    counted = None if trials is None else trials[order]
    draws = ensemble.draws(x[order], counted, DRAWS, seed, include_noise, prior=False)
    gaps = (draws[:, 0] - draws[:, -1]) * (1 if order[0] == 0 else -1)
    means = ensemble.figures(x, trials, include_noise, np.empty(0)).mean
    quantiles = np.quantile(gaps, levels) + 0.0
    chance = (1 + np.sign(gaps).mean()) / 2
    return Difference(float(means[0] - means[1]), float(gaps.std()), quantiles, float(chance))
