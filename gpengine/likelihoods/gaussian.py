"""Normal noise on the transformed target."""

from functools import cached_property

import numpy as np

from gpengine.likelihoods.base import Likelihood
from gpengine.likelihoods.marginals import Marginals, Rounded
from gpengine.numerics import Array


class Gaussian(Likelihood):
    """g(y) = centre + scale × (f + noise). A fraction of trials is rounded to a whole count."""

    name = "gaussian"

    @cached_property
    def standardised(self) -> Array:
        return (
            self.link.transform.forward(self.observed.values) - self.link.centre
        ) / self.link.scale

    @cached_property
    def log_jacobian(self) -> float:
        """Turns a density of the standardised values into one of the target in its own units."""
        return float(
            np.log(self.link.transform.slope(self.observed.values) / self.link.scale).sum()
        )

    @property
    def one_trial_variance(self) -> float:
        """Binomial noise on the standardised scale, at the pooled rate.

        It is exact for the arcsine. A row's own rate would give its lucky zeros too much weight.
        """
        assert self.observed.trials is not None
        trials = self.observed.trials
        rate = np.array((self.observed.values @ trials + 0.5) / (trials.sum() + 1))
        return float(rate * (1 - rate) * (self.link.transform.slope(rate) / self.link.scale) ** 2)

    def marginals(
        self, theta: Array, mean: Array, variance: Array, noise: Array, trials: Array | None
    ) -> Marginals:
        continuous = self.link.marginals(mean, variance + noise)
        return continuous if trials is None else Rounded(continuous, trials)

    def measure(
        self, theta: Array, f: Array, noise: Array, trials: Array | None, rng: np.random.Generator
    ) -> Array:
        return rounded(self._noisy_response(f, noise, rng), trials)


def rounded(fractions: Array, trials: Array | None) -> Array:
    if trials is None:
        return fractions
    return np.where(np.isnan(trials), fractions, np.rint(fractions * trials) / trials)
