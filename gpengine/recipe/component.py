"""A problem with its θ decided, ready to forecast."""

from functools import partial
from typing import NamedTuple

import numpy as np

from gpengine.inference.pathwise import latent_draws
from gpengine.inference.posterior import Readings
from gpengine.inference.precision import Normal
from gpengine.inference.process import Projection
from gpengine.inference.uncertainty import Doubt, MeanShifts
from gpengine.likelihoods.base import Drawn
from gpengine.likelihoods.marginals import Marginals
from gpengine.likelihoods.noise import NOISELESS
from gpengine.numerics import Array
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
        return self.posterior.nbytes + 16 * self.posterior.readings.values.nbytes

    def project(self, x: Array) -> Projection:
        """Without the inflation."""
        at = self.posterior.project(self.problem.process.inputs(self.theta, x))
        if self._shifts:
            return at._replace(added=np.vstack([at.added, self._shifts(at.points).T]))
        return at

    def latent(self, x: Array) -> Normal:
        at = self.project(x)
        return Normal(at.mean, self.estimate.inflation * at.variance)

    def marginals(self, x: Array, trials: Array | None, include_noise: bool) -> Marginals:
        """`trials` is for all of these rows, or for none."""
        latent = self.latent(x)
        if not include_noise:
            return self.problem.likelihood.link.marginals(self._centre(x, latent), latent.variance)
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
        project = partial(problem.process.project, self.theta) if prior else self.project
        values, mean, variance = latent_draws(project, x, count, rng)
        inflation = 1.0 if prior else self.estimate.inflation
        centre = self._centre(x, Normal(mean, inflation * variance))
        f = Drawn(centre + np.sqrt(inflation) * (values - mean), centre, inflation * variance)
        if not include_noise:
            return problem.likelihood.link.response(*f)
        noise = self.estimate.inflation * problem.noise_at(self.theta, x, mean, trials)
        return problem.likelihood.measure(self.theta, f, noise, trials, rng)

    def _centre(self, x: Array, latent: Normal) -> Array:
        problem = self.problem
        return problem.supported_mean(latent, partial(problem.process.inputs, self.theta, x))
