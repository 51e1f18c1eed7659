"""The most probable hyperparameters: the peak of the evidence times their prior."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from math import inf

from gpengine.fitting.newton import Local, Peak, maximise
from gpengine.fitting.optimum import Optimum, occam_factor
from gpengine.fitting.starts import starting_points
from gpengine.gp.gp import GP, PosteriorSummary
from gpengine.inference.posterior import PseudoObservations
from gpengine.numerics import Array
from gpengine.numerics.threads import blas_threads

TOLERANCE = 0.05  # of log posterior density: far less than would change a comparison
TOLERANCE_EACH = 5e-4  # for each condition, where that is more: a large table's steps are costly
ROUGH_TOLERANCE = 0.3  # on a subset, whose peaks are only starts
SAME_PEAK = 2.0  # squared standard deviations, within which a climb would find a known peak
MOST_FOR_MANY_STARTS = 300  # conditions; a larger table finds its starts on a subset
SUBSET, SUBSET_DIVISOR = 120, 6  # at least so many, and a sixth: a step there is far cheaper


@dataclass
class LogPosterior:
    """The log evidence plus the log prior, as an objective over the free entries of θ."""

    gp: GP
    on_step: Callable[[], None] = lambda: None
    sites: PseudoObservations | None = None
    """From the last accepted step, to start the next search for a mode."""

    def __call__(self, point: Array) -> tuple[float, Callable[[], Local[PosteriorSummary]]]:
        self.on_step()
        gp, free, theta = self.gp, self.gp.parameters.free, self.gp.parameters.with_free(point)
        conditioned = gp.condition(theta, sites=self.sites, rough=True)
        density, pull = gp.parameters.log_prior(theta)

        def finish() -> Local[PosteriorSummary]:
            summary = gp.summarise(conditioned)
            self.sites, slope = summary.sites, summary.slope
            curvature = slope.information[free[:, None], free] + gp.parameters.prior_curvature(
                theta
            )
            return Local(slope.gradient[free] + pull, curvature, summary)

        return conditioned.log_evidence + density, finish


def most_probable(
    gp: GP,
    seed: int,
    on_step: Callable[[], None] = lambda: None,
    known: Mapping[str, float] | None = None,
    to_beat: float = -inf,
) -> Optimum:
    """Find the MAP estimate of θ: from several starts, or from a like fit's `known` values.

    The climb ends early if the integrated evidence can't plausibly reach `to_beat`. If that is
    infinite, θ stays where it starts.
    """
    objective, size = LogPosterior(gp, on_step), len(gp.data.replicates)
    starts = starting_points(gp, known)[: 1 if to_beat == inf else None]
    # Once a wiggly start and a smooth one agree, other peaks are unlikely, but for a period's.
    settles = all(entry.role != "period" for entry in gp.parameters.entries)
    is_warm, is_large = bool(known) and settles, size > MOST_FOR_MANY_STARTS
    if len(starts) > 1 and (is_warm or is_large):  # only the highest start is worth a climb
        if not is_warm:
            part = LogPosterior(gp.subset(max(SUBSET, size // SUBSET_DIVISOR), seed), on_step)
            starts = [peak.point for peak in climb(part, starts, ROUGH_TOLERANCE, -inf, settles)]
        starts = [_highest(objective, starts)]
    peak = climb(objective, starts, max(TOLERANCE, TOLERANCE_EACH * size), to_beat, settles)[0]
    return Optimum(gp, gp.parameters.with_free(peak.point), peak)


def _highest(objective: LogPosterior, points: list[Array]) -> Array:
    with blas_threads(len(objective.gp.data.replicates)):
        return max(points, key=lambda point: objective(point)[0]) if points[1:] else points[0]


def climb(
    objective: LogPosterior,
    starts: Iterable[Array],
    tolerance: float,
    to_beat: float = -inf,
    until_repeated: bool = False,
) -> list[Peak[PosteriorSummary]]:
    """The distinct peaks reached from these starts, highest first."""
    peaks: list[Peak[PosteriorSummary]] = []

    def is_known(here: Peak[PosteriorSummary]) -> bool:
        gaps = ((peak, here.point - peak.point) for peak in peaks)
        near = SAME_PEAK * len(here.point) ** 0.5
        return any(
            here.value <= p.value and gap @ p.local.curvature @ gap < near for p, gap in gaps
        )

    def give_up(here: Peak[PosteriorSummary], expected_gain: float) -> bool:
        lost = (
            to_beat > -inf
            and here.value + occam_factor(here.local.curvature) + expected_gain <= to_beat
        )
        return lost or is_known(here)

    bounds = objective.gp.parameters.bounds
    with blas_threads(len(objective.gp.data.replicates)):
        for start in starts:
            objective.sites = None
            peak = maximise(objective, start, bounds, tolerance, give_up)
            if not is_known(peak):
                peaks.append(peak)
            elif until_repeated:
                break
    return sorted(peaks, key=lambda peak: -peak.value)
