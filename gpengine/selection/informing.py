"""Fits each target. One with few results leans on one with many, where that forecasts better."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from time import perf_counter

import numpy as np
from scipy.special import stdtr

from gpengine.fitted import Fitted
from gpengine.fitting.candidate import Candidate
from gpengine.limits import Limits
from gpengine.predictive.derived import Helper
from gpengine.predictive.scores import crps_products
from gpengine.selection.choosing import choose
from gpengine.selection.dose_response import suits_curves
from gpengine.selection.drift import with_any_drift
from gpengine.selection.processes import fit_processes
from gpengine.selection.progress import Progress
from gpengine.selection.space import Space

MORE_ROWS = 1.5  # times as many, for another target to know something that this one doesn't
BY_CHANCE = 0.02  # for a correlation to be worth a second search
WORTHWHILE = 0.95  # of the held-out CRPS

Report = Callable[[float], None]


def choose_each(
    spaces: Sequence[Space], limits: Limits, report: Report | None
) -> tuple[Fitted, ...]:
    """The fit of every target, in their order. Those with the most results are fitted first."""
    fits: dict[int, Fitted] = {}
    for done, k in enumerate(sorted(range(len(spaces)), key=lambda k: -len(spaces[k].dataset.y))):

        def share(own: float, done: int = done) -> None:
            if report:
                report((done + own) / len(spaces))

        helper = _likeliest_helper(spaces[k], list(fits.values()))
        fits[k] = (
            _with_or_without(spaces[k], helper, limits, share)
            if helper
            else choose(spaces[k], limits, share)
        )
    return tuple(fits[k] for k in range(len(spaces)))


def _likeliest_helper(space: Space, fits: Sequence[Fitted]) -> Helper | None:
    """The target whose forecasts best follow these results, if better than by chance."""
    data, found = space.plain, []
    offered = [f for f in fits if len(f.data.x) >= MORE_ROWS * len(data.x) and f.helper is None]
    if not offered or space.options.kernel != "auto" or data.monotone or suits_curves(space):
        return None
    for fit in offered:
        helper = Helper(fit.dataset.schema.target.column, fit.ensemble)
        pair = helper.ensemble.typical(data.x), data.observed.values
        if np.ptp(pair, axis=1).all() and (spare := len(data.replicates) - 2) > 0:
            ranks = np.argsort(np.argsort(pair, axis=1), axis=1)
            r = min(max(abs(np.corrcoef(each)[0, 1]) for each in (np.array(pair), ranks)), 1 - 1e-9)
            found.append((2 * stdtr(spare, -r * np.sqrt(spare / (1 - r * r))), helper))
    chance, best = min(found, key=lambda each: each[0], default=(1, None))
    return best if chance < BY_CHANCE else None


def _with_or_without(space: Space, helper: Helper, limits: Limits, report: Report) -> Fitted:
    started, progress = perf_counter(), Progress(lambda share: report(share / 2))
    space = with_any_drift(space, limits, progress.step)
    alone = fit_processes(space, limits, progress)
    progress = Progress(lambda share: report((1 + share) / 2))
    helped = fit_processes(replace(space, helper=helper), limits, progress)
    progress.finish()
    fitted, _ = helped if _held_out(*helped) < WORTHWHILE * _held_out(*alone) else alone
    return replace(fitted, seconds=perf_counter() - started)


def _held_out(fitted: Fitted, candidates: Sequence[Candidate]) -> float:
    products = crps_products(candidates[0].results, [each.quantiles for each in candidates])
    return float(fitted.weights @ products @ fitted.weights)
