"""The Laplace approximation, as Gaussian pseudo-observations that match at the mode.

Each Newton step is a regression on them (Rasmussen and Williams, 3.4 and 5.5.1), so replicates
collapse, and one posterior serves every likelihood. Row i's latent value g is f plus its own
overdispersion.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gpengine.inference.posterior import Posterior, PseudoObservations, TrainingPrior
from gpengine.likelihoods.base import Expansion, Likelihood
from gpengine.numerics import Array, Batched

MOST_STEPS = 60
# Of a step in g, in standard deviations of its site or of the latent function.
TOLERANCE, ROUGH_TOLERANCE = 1e-3, 0.05
LEAST_WEIGHT = 1e-7  # keeps a site's variance finite where the likelihood is flat
BACK_OFF, SHORTEST_STEP = 4, 1e-4  # of the line search


class Mode(NamedTuple):
    """The approximation about one set of latent values."""

    posterior: Posterior
    sites: PseudoObservations
    """The pseudo-observations, without the overdispersion."""
    latent: Array
    expansion: Expansion
    log_evidence: Batched


@dataclass(frozen=True)
class Laplace:
    """Finds the mode of a likelihood times a prior."""

    prior: TrainingPrior
    likelihood: Likelihood
    noise: Array

    def given(self, sites: PseudoObservations, jitter: Batched = 0.0) -> Mode:
        """The approximation that these sites give, without searching."""
        nugget = self.noise * self.likelihood.noise_is_latent
        posterior = self.prior.given(PseudoObservations(sites.values, sites.noise + nugget), jitter)
        alpha = posterior.row_alpha
        latent = sites.values - sites.noise * alpha
        expansion = self._expand(latent)
        of_sites = -0.5 * (np.log(2 * np.pi * sites.noise) + sites.noise * alpha**2)
        evidence = posterior.log_evidence + (expansion.log_density - of_sites).sum(axis=-1)
        return Mode(posterior, sites, latent, expansion, evidence)

    def search(self, start: PseudoObservations | None, rough: bool = False) -> Mode:
        """Find the mode by damped Newton steps. `start` may be a nearby θ's sites.

        A `rough` mode is near enough to steer θ by, and takes far fewer steps.
        """
        if start is None:
            own = self.likelihood.values
            start = PseudoObservations(own, 1 / np.maximum(self._expand(own).weight, LEAST_WEIGHT))
        mode = self.given(start)
        latent, alpha, here = mode.latent, mode.posterior.row_alpha, mode.expansion
        for _ in range(MOST_STEPS):
            del mode  # frees its factor
            mode = self.given(_sites(latent, here.gradient, here.step_weight))
            step, turn = mode.latent - latent, mode.posterior.row_alpha - alpha
            lengths = np.abs(step * np.sqrt(np.maximum(here.weight, 1)))
            is_open = lengths.max(axis=-1, keepdims=True) >= (
                ROUGH_TOLERANCE if rough else TOLERANCE
            )
            if not is_open.any():
                break
            height, there = _height(here, latent, alpha), mode.expansion
            share = np.ones(height.shape)
            while True:
                falls = is_open & (
                    _height(there, latent + share * step, alpha + share * turn) < height
                )
                if not (falls & (share > SHORTEST_STEP)).any():
                    break
                share[falls] /= BACK_OFF
                there = self._expand(latent + share * step)
            is_open &= share > SHORTEST_STEP  # or else rounding hides any further gain
            if not is_open.any():
                break
            latent, alpha, here = latent + share * step, alpha + share * turn, there
        if self.likelihood.is_log_concave:
            return mode
        return self.given(_sites(mode.latent, mode.posterior.row_alpha, mode.expansion.weight))

    def _expand(self, latent: Array) -> Expansion:
        return self.likelihood.expand(self.prior.theta, latent, self.noise)


def _sites(latent: Array, gradient: Array, weight: Array) -> PseudoObservations:
    noise = 1 / np.maximum(weight, LEAST_WEIGHT)
    return PseudoObservations(latent + noise * gradient, noise)


def _height(expansion: Expansion, latent: Array, alpha: Array) -> Array:
    """The log posterior density, up to a constant."""
    return (expansion.log_density - 0.5 * alpha * latent).sum(axis=-1, keepdims=True)
