"""From the open choices to a model: Hill curves along a dose, or else Gaussian processes."""

from collections.abc import Callable
from dataclasses import replace
from time import perf_counter

from gpengine.fitted import Fitted
from gpengine.limits import Limits
from gpengine.selection import dose_response
from gpengine.selection.drift import with_any_drift
from gpengine.selection.processes import NEARLY_DONE, fit_processes
from gpengine.selection.progress import Progress
from gpengine.selection.refitting import is_routine
from gpengine.selection.space import Space

BEFORE_A_RIVAL = 0.4  # of the progress


def choose(space: Space, limits: Limits, report: Callable[[float], None] | None) -> Fitted:
    """Fit whichever kinds of model suit the table, and keep the better."""
    started, progress = perf_counter(), Progress(report or (lambda share: None))
    if not dose_response.is_timeless(space):
        space = with_any_drift(space, limits, progress.step)
    if not dose_response.suits_curves(space) or is_routine(space):
        fitted = fit_processes(space, limits, progress)[0]
    elif dose_response.needs_no_rival(space):
        fitted = dose_response.fit_curves(space, progress, NEARLY_DONE)
    else:
        curves = dose_response.fit_curves(space, progress, BEFORE_A_RIVAL)
        fitted = dose_response.better(curves, *fit_processes(space, limits, progress.rest()))
    progress.finish()
    return replace(fitted, seconds=perf_counter() - started)
