"""Whether the response wanders in time, which the evidence settles before the search."""

from collections.abc import Callable
from dataclasses import replace

from gpengine.capacity import allows
from gpengine.errors import FitError
from gpengine.fitting.candidate import Fitter
from gpengine.limits import Limits
from gpengine.selection.space import Space

CLEAR_DRIFT = (
    2.0  # of log evidence: a drift that isn't there costs time, and widens later forecasts
)
MOST_JUDGED = 1_500  # conditions


def with_any_drift(space: Space, limits: Limits, on_step: Callable[[], None]) -> Space:
    """The space in which every recipe drifts, if the table supports that, and else this one."""
    data, options = space.data, space.options
    if data.clock is None or space.fixes_scale or options.noise == "none" or space.is_constant:
        return space
    drifting = replace(space, drifts=True)
    if not allows(drifting.data, options, limits):
        return space
    rows = drifting.data.some_sets(MOST_JUDGED, options.seed)
    recipe, known = space.opening()
    try:
        steady = Fitter(data.rows(rows), options.seed, on_step).fit(recipe, known)
        start = dict(steady.known)
        start["response"] = {**(known or {}).get("response", {}), **start["response"]}
        bar = steady.evidence + CLEAR_DRIFT
        moving = Fitter(drifting.data.rows(rows), options.seed, on_step).fit(
            recipe.but(**drifting.drift), start, bar
        )
    except FitError:
        return space
    return drifting if moving.evidence > bar else space
