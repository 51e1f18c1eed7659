"""Forecasts of each row from the other rows, with no refitting (Rasmussen and Williams, 5.4.2).

θ has seen the row, which flatters a flexible model. Unlearning it widens the miss and the variance
by the *leverage*: the variance that θ's doubt adds to the forecast, as a share of the rest.
"""

from typing import NamedTuple

import numpy as np

from gpengine.gp.gp import GP
from gpengine.inference.precision import Normal, Unseen
from gpengine.numerics import Array

MOST_LEVERAGE = 1.0  # the draws can't tell how much more than half of a forecast a row has set


class HeldOut(NamedTuple):
    """The latent function at each row, and the θ and the factor that give the row's noise."""

    latent: Normal
    theta: Array
    inflation: float

    @classmethod
    def at_peak(cls, theta: Array, unseen: Unseen, leverage: Array, inflation: float) -> "HeldOut":
        """`leverage` has an entry for each row."""
        mean, variance = _unlearned(unseen, leverage)
        return cls(Normal(mean, inflation * variance), theta, inflation)

    @classmethod
    def over_draws(cls, gp: GP, draws: Array, unseen: Unseen) -> "HeldOut":
        """The moments of the mixture, where `unseen` has a row for each draw."""
        spread, typical = unseen.mean.var(axis=0), draws.mean(axis=0)
        average = Unseen(*np.array(unseen).mean(axis=1))
        # Dividing the row's own normal likelihood out of the draws' spread leaves this leverage.
        leverage = spread / np.maximum(
            average.miss_variance - spread, spread / MOST_LEVERAGE + 1e-300
        )
        mean, variance = _unlearned(average, leverage)
        noises = gp.mean_noise(draws).mean(), gp.mean_noise(typical)
        latent = Normal(mean, np.maximum(variance, average.variance + spread))
        return cls(latent, typical, noises[0] / noises[1])


def _unlearned(unseen: Unseen, leverage: Array) -> Normal:
    mean, variance, miss, miss_variance = unseen
    return Normal(mean - leverage * miss, variance + leverage * miss_variance)
