"""The most probable hyperparameters: the peak of the evidence times their prior."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from math import inf

import numpy as np

from gpengine.fitting.newton import Local, Peak, maximise
from gpengine.fitting.solution import Solution, occam_factor
from gpengine.fitting.starts import starting_points
from gpengine.inference.posterior import Readings
from gpengine.numerics import Array
from gpengine.numerics.threads import blas_threads
from gpengine.recipe.problem import Examined, Problem

TOLERANCE = 0.03  # of log posterior density
TOLERANCE_EACH = 2e-4  # for each condition, where that is more
SAME_PEAK = 2.0  # squared standard deviations
MOST_FOR_MANY_STARTS = 300  # conditions; a larger table finds its starts on a subset
SUBSET = 120


@dataclass
class LogPosterior:
    """Of the free entries of θ."""

    problem: Problem
    on_step: Callable[[], None] = lambda: None
    sites: Readings | None = None
    """From the last accepted step, to start the next search for a mode."""

    def __post_init__(self) -> None:
        self._fixed = self.problem.parameters.start()

    def theta(self, point: Array) -> Array:
        theta = self._fixed.copy()
        theta[self.problem.parameters.free] = point
        return theta

    def __call__(self, point: Array) -> tuple[float, Callable[[], Local[Examined]]]:
        self.on_step()
        problem, free, theta = self.problem, self.problem.parameters.free, self.theta(point)
        conditioned = problem.condition(theta, sites=self.sites)
        density, pull, precision = problem.parameters.log_prior(theta)

        def finish() -> Local[Examined]:
            examined = problem.examine(conditioned)
            self.sites, slope = examined.sites, examined.slope
            curvature = slope.information[np.ix_(free, free)] + precision
            return Local(slope.gradient[free] + pull, curvature, examined)

        return conditioned.log_evidence + density, finish


def most_probable(
    problem: Problem,
    seed: int,
    on_step: Callable[[], None] = lambda: None,
    known: Mapping[str, float] | None = None,
    rival: float = -inf,
) -> Solution:
    """From several starts or, given the `known` values of a like fit, from those alone.

    The climb ends early if the integrated evidence can't plausibly reach `rival`. With an
    infinite one, θ stays where it starts.
    """
    objective, size = LogPosterior(problem, on_step), len(problem.data.replicates)
    starts = starting_points(problem, known)
    if size > MOST_FOR_MANY_STARTS and len(starts) > 1:
        part = LogPosterior(problem.some_sets(max(SUBSET, size // 6), seed), on_step)
        has_period = any(entry.role == "period" for entry in problem.parameters.entries)
        # A large table has few peaks: once two starts agree, the rest are skipped.
        peaks = climb(part, starts, 10 * TOLERANCE, until_repeated=not has_period)
        starts = [peak.point for peak in peaks]
        if len(starts) > 1:
            with blas_threads(size):
                starts = [max(starts, key=lambda point: objective(point)[0])]
    peak = climb(objective, starts, max(TOLERANCE, TOLERANCE_EACH * size), rival)[0]
    return Solution(problem, objective.theta(peak.point), peak)


def climb(
    objective: LogPosterior,
    starts: Iterable[Array],
    tolerance: float,
    rival: float = -inf,
    until_repeated: bool = False,
) -> list[Peak[Examined]]:
    """The distinct peaks reached from these starts, highest first."""
    peaks: list[Peak[Examined]] = []

    def is_known(here: Peak[Examined]) -> bool:
        gaps = ((peak, here.point - peak.point) for peak in peaks)
        near = SAME_PEAK * len(here.point) ** 0.5
        return any(
            here.value <= p.value and gap @ p.local.curvature @ gap < near for p, gap in gaps
        )

    def give_up(here: Peak[Examined], hope: float) -> bool:
        lost = rival > -inf and here.value + occam_factor(here.local.curvature) + hope <= rival
        return lost or is_known(here)

    bounds = objective.problem.parameters.bounds
    with blas_threads(len(objective.problem.data.replicates)):
        for start in starts:
            objective.sites = None
            peak = maximise(objective, start, bounds, tolerance, give_up)
            if not is_known(peak):
                peaks.append(peak)
            elif until_repeated:
                break
    return sorted(peaks, key=lambda peak: -peak.value)
