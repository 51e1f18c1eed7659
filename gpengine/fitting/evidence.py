"""The most probable hyperparameters: the peak of the evidence times their prior."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from gpengine.fitting.newton import Local, Peak, maximise
from gpengine.fitting.starts import starting_points
from gpengine.numerics import Array
from gpengine.numerics.threads import blas_threads
from gpengine.recipe.problem import Problem

TOLERANCE = 0.02  # of log posterior density
SAME_PEAK = 2.0  # squared standard deviations
MOST_FOR_MANY_STARTS = 300  # conditions; a larger table finds its starts on a subset
SUBSET = 150


@dataclass
class LogPosterior:
    """Of the free entries of θ."""

    problem: Problem
    on_step: Callable[[], None] = lambda: None

    def theta(self, point: Array) -> Array:
        theta = self.problem.parameters.start()
        theta[self.problem.parameters.free] = point
        return theta

    def __call__(self, point: Array) -> tuple[float, Callable[[], Local]]:
        self.on_step()
        problem, free, theta = self.problem, self.problem.parameters.free, self.theta(point)
        conditioned = problem.condition(theta, for_gradient=True)
        density, pull, precision = problem.parameters.log_prior(theta)

        def finish() -> Local:
            slope = problem.slope(conditioned)
            return Local(
                slope.gradient[free] + pull, slope.information[np.ix_(free, free)] + precision
            )

        return conditioned.log_evidence + density, finish


def most_probable(problem: Problem, rng: np.random.Generator, on_step: Callable[[], None]) -> Array:
    objective = LogPosterior(problem, on_step)
    if not len(problem.parameters.free):
        return objective.theta(np.empty(0))
    starts = list(starting_points(problem))
    size = len(problem.data.replicates)
    if size > MOST_FOR_MANY_STARTS:
        part = Problem(problem.recipe, problem.data.subset(max(SUBSET, size // 5), rng))
        starts = [peak.point for peak in climb(LogPosterior(part, on_step), starts, 10 * TOLERANCE)]
        if len(starts) > 1:
            with blas_threads(size):
                starts = [max(starts, key=lambda point: objective(point)[0])]
    return objective.theta(climb(objective, starts, TOLERANCE)[0].point)


def climb(objective: LogPosterior, starts: Iterable[Array], tolerance: float) -> list[Peak]:
    """The distinct peaks reached from these starts, highest first."""
    peaks: list[Peak] = []

    def is_known(here: Peak, promised: float = 0.0) -> bool:
        gaps = ((peak, here.point - peak.point) for peak in peaks)
        near = SAME_PEAK * len(here.point) ** 0.5
        return any(
            here.value <= p.value and gap @ p.local.curvature @ gap < near for p, gap in gaps
        )

    with blas_threads(len(objective.problem.data.replicates)):
        for start in starts:
            peak = maximise(
                objective, start, objective.problem.parameters.bounds, tolerance, is_known
            )
            if not is_known(peak):
                peaks.append(peak)
    return sorted(peaks, key=lambda peak: -peak.value)
