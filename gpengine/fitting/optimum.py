"""A GP at its best θ, and what the curvature there says about θ."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpengine.fitting.newton import Peak
from gpengine.gp.gp import GP, PosteriorSummary
from gpengine.gp.posterior import PosteriorGP
from gpengine.inference.precision import Normal
from gpengine.inference.uncertainty import ThetaCovariance
from gpengine.numerics import Array
from gpengine.numerics.linalg import forward_solve, small_cholesky

NEGLIGIBLE_LEVERAGE = 0.02  # of a held-out forecast's variance; below it, forecasts skip the cost
MOST_LEVERAGE = 1.0  # past a doubled variance, a first-order correction means nothing


def occam_factor(curvature: Array) -> float:
    """The log volume of θ that fits, by Laplace's method: ½ log det(2π curvature⁻¹)."""
    return 0.5 * float(len(curvature) * np.log(2 * np.pi) - np.linalg.slogdet(curvature)[1])


@dataclass(frozen=True, eq=False)
class Optimum:
    """A GP's fitted θ, with a normal approximation to the posterior of θ around it."""

    gp: GP
    theta: Array
    peak: Peak[PosteriorSummary]

    @property
    def summary(self) -> PosteriorSummary:
        return self.peak.local.detail

    @cached_property
    def integrated_evidence(self) -> float:
        """The log evidence with the hyperparameters integrated out."""
        return self.peak.value + occam_factor(self.peak.local.curvature)

    @property
    def values(self) -> dict[str, float]:
        return self.gp.parameters.by_name(self.theta)

    @cached_property
    def root(self) -> Array:
        """R, where R Rᵀ is the covariance of θ."""
        free = self.gp.parameters.free
        root = np.zeros((len(self.theta), len(free)))
        root[free] = forward_solve(small_cholesky(self.peak.local.curvature), np.eye(len(free))).T
        return root

    @cached_property
    def inflation(self) -> float:
        """The factor on every variance for a learned scale, which makes forecasts Student-t."""
        gp = self.gp
        scales = [e for e in gp.parameters.entries if e.role in ("signal", "noise")]
        if not gp.likelihood.learns_scale or any(e.fixed is not None for e in scales):
            return 1.0
        return 1 + 2 / max(len(gp.data.x) - 3, 2)  # ν / (ν − 2), with ν = rows − 1 and at least 4

    @cached_property
    def leverage(self) -> Array:
        """The share of each held-out condition's variance that θ's uncertainty adds."""
        added = ((self.summary.slope.held_out_moves @ self.root) ** 2).sum(axis=1)
        return np.minimum(added * self.summary.held_out_precision, MOST_LEVERAGE)

    def posterior(self) -> PosteriorGP:
        matters = self.leverage.mean() > NEGLIGIBLE_LEVERAGE and not self.gp.has_neighbourhoods
        covariance = (
            ThetaCovariance(self.root, self.summary.slope.moves @ self.root) if matters else None
        )
        return PosteriorGP(self.gp, self.theta, self.summary.sites, covariance, self.inflation)

    def held_out(self, whole_sets: bool) -> Normal:
        """The latent function at each row, without that row or without its replicate set.

        θ has seen the row, which flatters a flexible model. To first order, unlearning it widens
        the miss and the variance by the leverage.
        """
        summary, of_row = self.summary, self.gp.data.replicates.of_row
        mean, variance = summary.without_condition
        shift = -self.leverage * summary.held_out_misses
        added = self.leverage / summary.held_out_precision
        if whole_sets:
            return Normal((mean + shift)[of_row], self.inflation * (variance + added)[of_row])
        alone = np.bincount(of_row) == 1
        mean, variance = summary.without_row
        return Normal(
            mean + (shift * alone)[of_row], self.inflation * (variance + (added * alone)[of_row])
        )
