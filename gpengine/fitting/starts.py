"""Where the optimiser starts. The evidence often has a wiggly peak and a smooth, noisy one."""

from collections.abc import Mapping
from math import log

import numpy as np

from gpengine.fitting.periods import likely_periods
from gpengine.gp.gp import GP
from gpengine.likelihoods.noise import LEAST_NOISE
from gpengine.means import Trend
from gpengine.numerics import Array

STEEP = 5.0  # a trend's variance, past which the usual starts are too far off to reach it
TREND_RATIOS = np.geomspace(1e-2, 1e10, 25)  # of a trend's variance to the rest, two to a decade
RIDGE = 0.1  # about one row's worth, which steadies the slopes of collinear columns
LONG_TWIN, SHORT_TWIN = 2, 20  # factors that set two terms on one column a decade apart

Shift = Mapping[str, float]
"""Factors on the priors' centres, by role."""

FINE: Shift = {"noise": 0.1, "departure": 0.1}  # with the shortest length that the table shows
FINE_SPACINGS, LONGEST_FINE = 4, 0.4  # that length: a few conditions wide, and below the centre
SMOOTH: Shift = {"length": 3.0, "signal": 8.0, "noise": 0.3, "departure": 5.0}  # labs differ
INTERPOLATING: Shift = {"length": 0.2, "noise": 0.01}  # for a nearly noiseless, wiggly table
POLYNOMIAL: Shift = {"length": 10.0, "signal": 5000.0}  # a long, tall kernel acts as a polynomial
FEWEST_FOR_POLYNOMIAL = 4  # columns; with fewer, the smooth start reaches that peak too
# Without noise, a smoother kernel needs far shorter lengths than its parent, and can't climb there.
SHORTER: list[Shift] = [{"length": 0.4, "signal": 0.1}, {"length": 0.15, "signal": 0.01}]


def starting_points(gp: GP, known: Mapping[str, float] | None) -> list[Array]:
    """Values of θ's free entries to climb from. `known` values give one, or one a likely period."""
    parameters = gp.parameters
    free = [(slot, parameters.entries[slot]) for slot in parameters.free]
    new = {slot for slot, entry in free if entry.name not in (known or {})}
    centre = parameters.start(known)
    _spread_twins(gp, new, centre)
    _aim_direction(gp, new, centre)
    periods = {s: likely_periods(gp, e) for s, e in free if e.role == "period" and s in new}
    # The likeliest period meets every shift, and each other period meets the centre.
    ranks = range(1, min((len(found) for found in periods.values()), default=0))
    shifts: list[Shift] = [{}] if known or not free else _shifts(gp)
    if known and free and gp.is_nearly_noiseless(centre):
        shifts += SHORTER
    starts = []
    for shift, rank in [*(({}, rank) for rank in ranks), *((shift, 0) for shift in shifts)]:
        theta = centre.copy()
        for slot, entry in free:
            theta[slot] += log(shift.get(entry.role, 1.0))
        for slot, found in periods.items():
            theta[slot] = log(found[rank])
        starts.append(theta)
    if isinstance(trend := gp.process.mean.trend, Trend) and trend.slot in new and not periods:
        starts += _trend_first(gp, centre)
    return [np.clip(theta[parameters.free], *parameters.bounds) for theta in starts]


def _trend_first(gp: GP, centre: Array) -> list[Array]:
    """A start that gives the trend the steep slopes that ridge regression finds, if it does.

    Collinear inputs, such as a spectrum's, need slopes far larger than the prior expects.
    """
    process, parameters, replicates = gp.process, gp.parameters, gp.data.replicates
    assert isinstance(process.mean.trend, Trend)
    basis = process.mean.basis(centre, process.inputs(centre, replicates.conditions))
    y = replicates.total(gp.likelihood.values) / np.bincount(replicates.of_row)
    directions, sizes, _ = np.linalg.svd(basis - basis.mean(axis=0), full_matrices=False)
    signals, along = np.outer(TREND_RATIOS, sizes**2), directions.T @ y
    rest = np.maximum(y.var() - (signals / (1 + signals)) @ along**2 / len(y), LEAST_NOISE)
    best = np.argmin(len(y) * np.log(rest) + np.log1p(signals).sum(axis=1))
    if TREND_RATIOS[best] * rest[best] < STEEP:
        return []
    theta, cold = centre.copy(), parameters.start()
    for slot in parameters.free:
        role = parameters.entries[slot].role
        if role in ("signal", "noise", "length"):
            theta[slot] = cold[slot] if role == "length" else log(rest[best] / 2)
    theta[process.mean.trend.slot] += log(TREND_RATIOS[best] * rest[best])
    return [theta]


def _shifts(gp: GP) -> list[Shift]:
    """The priors' centres, and a start near each kind of peak that the evidence tends to have."""
    spacing = len(gp.data.replicates) ** (-1 / max(len(gp.data.varying), 1))
    fine = {"length": min(FINE_SPACINGS * spacing, LONGEST_FINE), **FINE}
    is_wide = len(gp.data.varying) >= FEWEST_FOR_POLYNOMIAL
    return [fine, SMOOTH, {}, INTERPOLATING, *([POLYNOMIAL] if is_wide else [])]


def _aim_direction(gp: GP, slots: set[int], theta: Array) -> None:
    """Point a new direction up the slope of a plane, since at 0 it would have no gradient."""
    entries = gp.parameters.entries
    if weights := [slot for slot in sorted(slots) if entries[slot].role == "direction"]:
        x = gp.process.inputs(theta, gp.data.x).values[:, list(gp.data.varying.values())]
        x = x - x.mean(axis=0)
        slopes = np.linalg.solve(x.T @ x + RIDGE * np.eye(len(weights)), x.T @ gp.likelihood.values)
        theta[weights] = slopes / (np.linalg.norm(slopes) or 1)


def _spread_twins(gp: GP, slots: set[int], theta: Array) -> None:
    """Set apart the lengthscales of terms on one column, which equal starts would keep equal."""
    by_column: dict[int | None, list[int]] = {}
    for slot in gp.parameters.free:
        entry = gp.parameters.entries[slot]
        if entry.role == "length":
            by_column.setdefault(entry.column, []).append(slot)
    for twins in by_column.values():
        if len(twins) > 1 and slots.issuperset(twins):
            theta[twins] += log(LONG_TWIN)
            theta[twins[-1]] -= log(SHORT_TWIN)
