"""The difference between two conditions, from joint draws."""

from typing import NamedTuple

import numpy as np

from gpengine.numerics import Array
from gpengine.predictive.ensemble import Ensemble
from gpengine.records import Conditions

DRAWS = 100_000


class Difference(NamedTuple):
    mean: float
    sd: float
    quantiles: Array
    p_greater: float
    """A tie counts as half, so that two conditions that are alike give ½."""


def difference(
    ensemble: Ensemble, at: Conditions, include_noise: bool, levels: Array, seed: int
) -> Difference:
    """The distribution of the first row's result minus the second's."""
    # Drawn in sorted order, so that swapping the rows only changes the sign.
    x = at.filled_from(np.array(np.inf)).x  # so that a blank equals only another blank
    x = x if at.times is None else np.column_stack([x, np.nan_to_num(at.times, nan=np.inf)])
    order = np.lexsort(x.T) if include_noise else np.unique(x, axis=0, return_index=True)[1]
    draws = ensemble.draws(at.rows(order), DRAWS, seed, include_noise)
    gaps = (draws[:, 0] - draws[:, -1]) * (1 if order[0] == 0 else -1)
    means = ensemble.figures(at, include_noise, np.empty(0)).mean
    quantiles = np.quantile(gaps, levels) + 0.0
    chance = (1 + np.sign(gaps).mean()) / 2
    return Difference(float(means[0] - means[1]), float(gaps.std()), quantiles, float(chance))
