"""Expectation propagation, for results that are only known to lie past a limit.

Such a row says that g = f + noise is on one side of its limit. Its site is the Gaussian observation
of g that gives the same mean and variance as that fact does (Rasmussen and Williams, 3.6). At the
fixed point the evidence has the gradient of an ordinary regression on the sites. Laplace's method
would put the mode at the limit itself, and so be far too sure of what lies beyond.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import erfcx, log_ndtr

from gpengine.inference.inversion import precision_of
from gpengine.inference.posterior import Posterior, PseudoObservations, TrainingPrior
from gpengine.numerics import Array, Batched

MOST_SWEEPS = 80
TOLERANCE, ROUGH_TOLERANCE = 1e-3, 0.02  # of a row's moments, in its own standard deviations
FIRST_SHARE, LEAST_SHARE = 0.8, 0.1  # of a step: like rows all move at once, and so overshoot
LEAST_PULL = 1e-6  # keeps a site's variance finite where the limit tells nothing
FARTHEST = 100.0  # standard deviations on the wrong side of a limit, past which rounding rules


class Matched(NamedTuple):
    posterior: Posterior
    sites: PseudoObservations
    """Without the noise. A measured row's is its value, with no variance."""
    log_evidence: Batched


class _Sweep(NamedTuple):
    sites: PseudoObservations
    """Those that would match each row's moments, were the others held."""
    mismatch: float
    log_evidence: Batched


@dataclass(frozen=True)
class Propagation:
    """Finds the sites of a Gaussian likelihood with censored rows."""

    prior: TrainingPrior
    values: Array
    """Each row's result, or its limit."""
    sides: Array
    """−1 where the result lies below its limit, 1 where above, and otherwise 0."""
    noise: Array

    def given(self, sites: PseudoObservations, jitter: Batched = 0.0) -> Matched:
        """The approximation that these sites give, without searching."""
        evidence = self._sweep(sites, jitter).log_evidence
        return Matched(self._posterior(sites, jitter), sites, evidence)

    def search(self, start: PseudoObservations | None, rough: bool = False) -> Matched:
        """Update all the sites at once, by damped steps. `start` may be a nearby θ's sites."""
        own = start or PseudoObservations(self.values, np.abs(self.sides))
        sites = PseudoObservations(*np.broadcast_arrays(*own, self.noise)[:2])
        sweep, share = self._sweep(sites), FIRST_SHARE
        for _ in range(MOST_SWEEPS):
            if sweep.mismatch < (ROUGH_TOLERANCE if rough else TOLERANCE):
                break
            sites, before = self._towards(sites, sweep.sites, share), sweep.mismatch
            sweep = self._sweep(sites)
            share = max(share * 0.7, LEAST_SHARE) if sweep.mismatch > before else share
        return Matched(self._posterior(sites), sites, sweep.log_evidence)

    def _posterior(self, sites: PseudoObservations, jitter: Batched = 0.0) -> Posterior:
        return self.prior.given(PseudoObservations(sites.values, sites.noise + self.noise), jitter)

    def _sweep(self, sites: PseudoObservations, jitter: Batched = 0.0) -> _Sweep:
        posterior, past = self._posterior(sites, jitter), self.sides != 0
        unseen = precision_of(posterior, with_moves=False).without_each_row()
        mean, variance = unseen.mean[..., past], (unseen.variance + self.noise)[..., past]
        side, sd = self.sides[past], np.sqrt(variance)
        z = side * (mean - self.values[past]) / sd
        held = np.maximum(z, -FARTHEST)
        ratio = np.sqrt(2 / np.pi) / erfcx(-held / np.sqrt(2))  # φ(z) / Φ(z)
        pull = np.clip(ratio * (ratio + held), LEAST_PULL, 1 - LEAST_PULL)
        step = side * (ratio + held - z)  # of the truncated normal's mean, in standard deviations

        total, miss = variance + sites.noise[..., past], sites.values[..., past] - mean
        gap = np.abs(sd * miss / total - step) + np.abs(variance / total - pull)
        of_sites = -0.5 * (np.log(2 * np.pi * total) + miss**2 / total)
        matched = PseudoObservations(sites.values.copy(), sites.noise.copy())
        matched.values[..., past] = mean + sd * step / pull
        matched.noise[..., past] = variance * (1 - pull) / pull
        evidence = posterior.log_evidence + (log_ndtr(z) - of_sites).sum(axis=-1)
        return _Sweep(matched, float(np.nan_to_num(gap).max(initial=0)), evidence)

    def _towards(
        self, old: PseudoObservations, new: PseudoObservations, share: float
    ) -> PseudoObservations:
        """Part of the way from the old sites to the new, in their precisions as seen from f."""
        kept, taken = (1 - share) / (old.noise + self.noise), share / (new.noise + self.noise)
        values = (kept * old.values + taken * new.values) / (kept + taken)
        noise = (kept * old.noise + taken * new.noise) / (kept + taken)
        return PseudoObservations(np.where(self.sides, values, self.values), noise)
