"""A problem with its θ decided, ready to forecast."""

import numpy as np

from gpengine.likelihoods.marginals import Marginals
from gpengine.likelihoods.noise import NOISELESS
from gpengine.numerics import Array
from gpengine.numerics.linalg import normal_draws
from gpengine.recipe.problem import Problem


class Candidate:
    def __init__(self, problem: Problem, theta: Array, jitter: float = 0.0) -> None:
        self.problem, self.theta = problem, theta
        self.posterior, self.log_evidence, _ = problem.condition(theta, jitter=jitter)

    @property
    def jitter(self) -> float:
        """What was added to the diagonal, as a variance on the modelled scale."""
        added = self.posterior.jitter + (NOISELESS if self.problem.noise.slot is None else 0)
        return added * self.problem.likelihood.link.scale**2

    @property
    def nbytes(self) -> int:
        return self.posterior.factor.nbytes + 8 * self.posterior.readings.values.nbytes

    def marginals(self, x: Array, trials: Array | None, include_noise: bool) -> Marginals:
        """`trials` is for all of these rows, or for none."""
        likelihood = self.problem.likelihood
        mean, variance = self.posterior.marginal(x)
        if not include_noise:
            return likelihood.link.marginals(mean, variance)
        noise, _ = self.problem.noise.evaluate(self.theta, len(x), trials)
        return likelihood.marginals(self.theta, mean, variance, noise, trials)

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
        mean, covariance = (
            problem.process.joint(self.theta, x) if prior else self.posterior.joint(x)
        )
        f = normal_draws(mean, covariance, count, rng)
        if not include_noise:
            return problem.likelihood.link.response(f)
        noise, _ = problem.noise.evaluate(self.theta, len(x), trials)
        return problem.likelihood.measure(self.theta, f, noise, trials, rng)
