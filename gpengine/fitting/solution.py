"""A problem at its peak, and what the curvature there says about θ."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpengine.fitting.newton import Peak
from gpengine.inference.precision import Normal
from gpengine.inference.uncertainty import Doubt
from gpengine.likelihoods.gaussian import Gaussian
from gpengine.numerics import Array
from gpengine.numerics.linalg import forward_solve, small_cholesky
from gpengine.recipe.component import Estimate
from gpengine.recipe.problem import Examined, Problem

NEGLIGIBLE_DOUBT = 0.02  # of a held-out forecast's variance; below it, forecasts skip the cost
MOST_LEVERAGE = 1.0


def occam_factor(curvature: Array) -> float:
    """The log volume of θ that fits, by Laplace's method."""
    return 0.5 * float(len(curvature) * np.log(2 * np.pi) - np.linalg.slogdet(curvature)[1])


@dataclass(frozen=True, eq=False)
class Solution:
    problem: Problem
    theta: Array
    peak: Peak[Examined]

    @property
    def examined(self) -> Examined:
        return self.peak.local.detail

    @cached_property
    def integrated_evidence(self) -> float:
        """The log evidence with the hyperparameters integrated out."""
        return self.peak.value + occam_factor(self.peak.local.curvature)

    @property
    def values(self) -> dict[str, float]:
        return self.problem.parameters.by_name(self.theta)

    @cached_property
    def root(self) -> Array:
        """R, where R Rᵀ is the covariance of θ."""
        free = self.problem.parameters.free
        root = np.zeros((len(self.theta), len(free)))
        root[free] = forward_solve(small_cholesky(self.peak.local.curvature), np.eye(len(free))).T
        return root

    @cached_property
    def inflation(self) -> float:
        """A learned scale makes the forecast a Student-t, and this is that t's variance."""
        problem = self.problem
        scales = [e for e in problem.parameters.entries if e.role in ("signal", "noise")]
        if not isinstance(problem.likelihood, Gaussian) or any(e.fixed is not None for e in scales):
            return 1.0
        return 1 + 2 / max(len(problem.data.x) - 3, 2)

    @cached_property
    def leverage(self) -> Array:
        """The share of each held-out condition's variance that doubt about θ adds."""
        added = ((self.examined.slope.held_out_moves @ self.root) ** 2).sum(axis=1)
        return np.minimum(added * self.examined.held_out_precision, MOST_LEVERAGE)

    def estimate(self) -> Estimate:
        matters = self.leverage.mean() > NEGLIGIBLE_DOUBT and not self.problem.has_neighbourhoods
        doubt = Doubt(self.root, self.examined.slope.moves @ self.root) if matters else None
        return Estimate(self.theta, self.examined.sites, doubt, self.inflation)

    def held_out(self, whole_sets: bool) -> Normal:
        """The latent function at each row, without that row or without its replicate set.

        θ has seen the row, which flatters a flexible model. To first order, unlearning it widens
        the miss and the variance by the leverage.
        """
        examined, of_row = self.examined, self.problem.data.replicates.of_row
        mean, variance = examined.without_condition
        shift = -self.leverage * examined.held_out_misses
        added = self.leverage / examined.held_out_precision
        if whole_sets:
            return Normal((mean + shift)[of_row], self.inflation * (variance + added)[of_row])
        alone = np.bincount(of_row) == 1
        mean, variance = examined.without_row
        return Normal(
            mean + (shift * alone)[of_row], self.inflation * (variance + (added * alone)[of_row])
        )
