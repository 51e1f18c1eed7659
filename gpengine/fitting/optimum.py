"""A GP at its best θ, and what the curvature there says about θ."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpengine.fitting.held_out import HeldOut
from gpengine.fitting.newton import Peak
from gpengine.gp.gp import GP, PosteriorSummary
from gpengine.gp.posterior import PosteriorGP
from gpengine.inference.posterior import PseudoObservations
from gpengine.inference.precision import Unseen
from gpengine.inference.uncertainty import ThetaCovariance
from gpengine.numerics import Array
from gpengine.numerics.linalg import forward_solve, small_cholesky
from gpengine.predictive.scores import even_levels

NEGLIGIBLE_LEVERAGE = 0.02  # of a held-out forecast's variance; below it, forecasts skip the cost
MOST_LINEAR_LEVERAGE = 0.3  # past it, the first-order figure overstates how far θ would move


def occam_factor(curvature: Array) -> float:
    """The log volume of θ that fits, by Laplace's method: ½ log det(2π curvature⁻¹)."""
    return 0.5 * float(len(curvature) * np.log(2 * np.pi) - np.linalg.slogdet(curvature)[1])


@dataclass(frozen=True, eq=False)
class Optimum:
    """A GP's fitted θ, with a normal approximation to its posterior, and perhaps draws of it."""

    gp: GP
    theta: Array
    peak: Peak[PosteriorSummary]
    draws: Array | None = None
    """Values of θ, as rows. Forecasts then average over these, in place of the approximation."""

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
        """For each row, the share of its condition's held-out variance that θ's doubt adds."""
        added = ((self.summary.slope.held_out_moves @ self.root) ** 2).sum(axis=1)
        shares = (
            self.gp.data.replicates.of_rows(added) / self.summary.without_condition.miss_variance
        )
        return np.minimum(shares, MOST_LINEAR_LEVERAGE)

    def posterior(self) -> PosteriorGP:
        """At the peak."""
        covariance, is_linearised = None, self.draws is None and not self.gp.has_neighbourhoods
        if is_linearised and self.leverage.mean() > NEGLIGIBLE_LEVERAGE:
            covariance = ThetaCovariance(self.root, self.summary.slope.moves @ self.root)
        return PosteriorGP(self.gp, self.theta, self._sites(self.theta), covariance, self.inflation)

    def posterior_at_draws(self, count: int) -> PosteriorGP:
        """At up to `count` of the draws, spread evenly from the least noise to the most."""
        assert self.draws is not None
        gp, count = self.gp, min(count, len(self.draws))
        order = np.argsort(gp.mean_noise(self.draws), kind="stable")
        draws = self.draws[order[(even_levels(count) * len(order)).astype(int)]]
        return PosteriorGP(gp, draws, self._sites(draws))

    def held_out(self, whole_sets: bool) -> HeldOut:
        """Each row's forecast, without that row or without its replicate set."""
        if self.draws is not None:
            return HeldOut.over_draws(self.gp, self.draws, self._unseen_at_draws[not whole_sets])
        summary, replicates = self.summary, self.gp.data.replicates
        if whole_sets:
            return HeldOut.at_peak(
                self.theta, summary.without_condition, self.leverage, self.inflation
            )
        alone = replicates.of_rows(np.bincount(replicates.of_row) == 1)
        return HeldOut.at_peak(
            self.theta, summary.without_row, self.leverage * alone, self.inflation
        )

    def _sites(self, theta: Array) -> PseudoObservations | None:
        """Those at θ, to full precision, since a climb finds them only roughly."""
        rough = self.summary.sites
        return rough and self.gp.condition(theta, sites=rough).sites

    @cached_property
    def _unseen_at_draws(self) -> tuple[Unseen, Unseen]:
        assert self.draws is not None
        conditioned = self.gp.condition(self.draws, sites=self.summary.sites, rough=True)
        precision, _ = self.gp.invert(conditioned, with_moves=False)
        return precision.without_each_condition(), precision.without_each_row()
