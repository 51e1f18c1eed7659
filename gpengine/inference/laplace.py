"""Other likelihoods, as Gaussian readings that match them at the posterior's mode.

Each Newton step is a regression on such readings (Rasmussen and Williams, 3.4 and 5.5.1),
so replicates collapse, and one posterior serves every likelihood. Row i's latent value g is f plus
its own overdispersion.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gpengine.inference.posterior import Posterior, Readings, TrainingPrior
from gpengine.likelihoods.base import Expansion, Likelihood
from gpengine.numerics import Array

MOST_STEPS = 60
TOLERANCE = 1e-3  # of a step in g, in standard deviations of its reading or of the latent function
LEAST_WEIGHT = 1e-7


class Mode(NamedTuple):
    posterior: Posterior
    sites: Readings
    """The readings without the overdispersion."""
    latent: Array
    expansion: Expansion
    log_evidence: float


@dataclass(frozen=True)
class Laplace:
    prior: TrainingPrior
    likelihood: Likelihood
    noise: Array

    def given(self, sites: Readings, jitter: float = 0.0) -> Mode:
        nugget = self.noise if self.likelihood.noise_is_latent else 0.0
        posterior = self.prior.given(Readings(sites.values, sites.noise + nugget), jitter)
        alpha = posterior.row_alpha
        latent = sites.values - sites.noise * alpha
        expansion = self._expand(latent)
        of_sites = -0.5 * (np.log(2 * np.pi * sites.noise) + sites.noise * alpha**2)
        evidence = posterior.log_evidence + float((expansion.log_density - of_sites).sum())
        return Mode(posterior, sites, latent, expansion, evidence)

    def search(self, start: Readings | None) -> Mode:
        """`start` may be the sites of a nearby θ."""
        if start is None:
            rough = self.likelihood.standardised()
            start = Readings(rough, 1 / np.maximum(self._expand(rough).weight, LEAST_WEIGHT))
        mode = self.given(start)
        latent, alpha, here = mode.latent, mode.posterior.row_alpha, mode.expansion
        for _ in range(MOST_STEPS):
            del mode  # frees its factor
            mode = self.given(_sites(latent, here.gradient, here.step_weight))
            step, turn = mode.latent - latent, mode.posterior.row_alpha - alpha
            if np.abs(step * np.sqrt(np.maximum(here.weight, 1))).max() < TOLERANCE:
                break
            height, share, there = _height(here, latent, alpha), 1.0, mode.expansion
            while (
                _height(there, latent + share * step, alpha + share * turn) < height
                and share > 1e-4
            ):
                share /= 4
                there = self._expand(latent + share * step)
            if share <= 1e-4:  # rounding hides any further gain
                break
            latent, alpha, here = latent + share * step, alpha + share * turn, there
        if self.likelihood.noise_is_latent:
            return mode
        return self.given(_sites(mode.latent, mode.posterior.row_alpha, mode.expansion.weight))

    def _expand(self, latent: Array) -> Expansion:
        return self.likelihood.expand(self.prior.theta, latent, self.noise)


def _sites(latent: Array, gradient: Array, weight: Array) -> Readings:
    noise = 1 / np.maximum(weight, LEAST_WEIGHT)
    return Readings(latent + noise * gradient, noise)


def _height(expansion: Expansion, latent: Array, alpha: Array) -> float:
    """The log posterior density, up to a constant."""
    return float(expansion.log_density.sum() - 0.5 * alpha @ latent)
