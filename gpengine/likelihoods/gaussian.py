"""Normal noise on the transformed target."""

from functools import cached_property

import numpy as np

from gpengine.likelihoods.base import Drawn, Likelihood, Observed
from gpengine.likelihoods.marginals import Marginals, Rounded
from gpengine.numerics import Array
from gpengine.transforms.outputs import OutputTransform


class Gaussian(Likelihood):
    """g(y) = centre + scale × (f + noise). A discrete target is rounded to its grid."""

    name = "gaussian"

    @staticmethod
    def rough_latent(observed: Observed, transform: OutputTransform) -> Array:
        return transform.forward(observed.values)

    @staticmethod
    def scale_of(z: Array, centre: float, transform: OutputTransform) -> float:
        spread, size = float(np.sqrt(np.mean((z - centre) ** 2))), float(np.abs(z).max())
        if spread > max(1e-13 * size, 1e-140):
            return spread
        # A constant target has no scale of its own.
        return 0.01 * (size if size > 1e-100 else transform.high if transform.high < np.inf else 1)

    @cached_property
    def values(self) -> Array:
        return self.standardised()

    @cached_property
    def log_jacobians(self) -> Array:
        """They turn densities of the standardised values into those of the target's own units."""
        return np.log(self.link.transform.slope(self.observed.values) / self.link.scale)

    def one_trial_variance(self) -> float:
        """Binomial noise on the standardised scale, at the pooled rate.

        It is exact for the arcsine. A row's own rate would give its lucky zeros too much weight.
        """
        trials = self.whole.trials
        assert trials is not None
        rate = np.array((self.whole.values @ trials + 0.5) / (trials.sum() + 1))
        return float(rate * (1 - rate) * (self.link.transform.slope(rate) / self.link.scale) ** 2)

    def marginals(
        self, theta: Array, mean: Array, variance: Array, noise: Array, trials: Array | None
    ) -> Marginals:
        return self._on_grid(self.link.marginals(mean, variance + noise), trials)

    def measure(
        self, theta: Array, f: Drawn, noise: Array, trials: Array | None, rng: np.random.Generator
    ) -> Array:
        values = self._noisy_response(f, noise, rng)
        if trials is None:
            return values
        return np.where(np.isnan(trials), values, np.rint(values * trials) / trials)

    def _on_grid(self, continuous: Marginals, trials: Array | None) -> Marginals:
        return continuous if trials is None else Rounded(continuous, trials)
