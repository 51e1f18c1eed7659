"""A problem with its θ decided, ready to forecast."""

from typing import NamedTuple

import numpy as np

from gpengine.inference.exact import Readings
from gpengine.inference.precision import Normal
from gpengine.inference.uncertainty import Doubt, MeanShifts
from gpengine.likelihoods.base import Drawn
from gpengine.likelihoods.marginals import Marginals
from gpengine.likelihoods.noise import NOISELESS
from gpengine.numerics import Array
from gpengine.numerics.linalg import normal_draws
from gpengine.recipe.problem import Problem


class Estimate(NamedTuple):
    """What fitting decided about one problem."""

    theta: Array
    sites: Readings | None = None
    doubt: Doubt | None = None
    inflation: float = 1.0
    """A factor on every variance, for doubt about their common size."""
    jitter: float = 0.0


class Component:
    def __init__(self, problem: Problem, estimate: Estimate) -> None:
        theta, sites, doubt, _, jitter = estimate
        conditioned = problem.condition(theta, sites=sites, settled=True, jitter=jitter)
        self.problem, self.theta = problem, theta
        self.posterior, self.log_evidence = conditioned.posterior, conditioned.log_evidence
        self.estimate = estimate._replace(jitter=self.posterior.jitter)
        self._shifts = None if doubt is None else MeanShifts(self.posterior, doubt)

    @property
    def interpolates(self) -> bool:
        return self.problem.noise.slot is None and self.estimate.sites is None

    @property
    def jitter(self) -> float:
        """What was added to the diagonal, as a variance on the modelled scale."""
        added = self.posterior.jitter + NOISELESS * self.interpolates
        return added * self.problem.likelihood.link.scale**2

    @property
    def nbytes(self) -> int:
        return self.posterior.factor.nbytes + 16 * self.posterior.readings.values.nbytes

    def latent(self, x: Array) -> Normal:
        points = self.problem.process.inputs(self.theta, x)
        mean, variance = self.posterior.marginal(points)
        if self._shifts:
            variance += (self._shifts(points) ** 2).sum(axis=1)
        return Normal(mean, self.estimate.inflation * variance)

    def joint(self, x: Array) -> tuple[Array, Array]:
        points = self.problem.process.inputs(self.theta, x)
        mean, covariance = self.posterior.joint(points)
        if self._shifts:
            shifts = self._shifts(points)
            covariance += shifts @ shifts.T
        return mean, self.estimate.inflation * covariance

    def marginals(self, x: Array, trials: Array | None, include_noise: bool) -> Marginals:
        """`trials` is for all of these rows, or for none."""
        latent = self.latent(x)
        if not include_noise:
            return self.problem.likelihood.link.marginals(*latent)
        return self.problem.measurement(
            self.estimate.theta, x, latent, trials, self.estimate.inflation
        )

    def draw(
        self,
        x: Array,
        trials: Array | None,
        count: int,
        rng: np.random.Generator,
        include_noise: bool,
        prior: bool,
    ) -> Array:
        problem = self.problem
        mean, covariance = problem.process.joint(self.theta, x) if prior else self.joint(x)
        f = Drawn(
            normal_draws(mean, covariance, count, rng), mean, np.maximum(covariance.diagonal(), 0)
        )
        if not include_noise:
            return problem.likelihood.link.response(*f)
        noise = self.estimate.inflation * problem.noise_at(self.theta, x, mean, trials)
        return problem.likelihood.measure(self.theta, f, noise, trials, rng)
