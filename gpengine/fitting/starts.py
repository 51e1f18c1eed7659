"""Where the optimiser starts. The evidence often has a wiggly peak and a smooth, noisy one."""

from collections.abc import Mapping
from math import log

import numpy as np

from gpengine.fitting.periods import likely_periods
from gpengine.numerics import Array
from gpengine.recipe.problem import Problem

STEEP = 5.0  # times the prior's typical variance of a trend

Shift = Mapping[str, float]
"""Factors on the priors' centres, by role."""


def starting_points(problem: Problem, known: Mapping[str, float] | None) -> list[Array]:
    """The free entries. With `known` values there is one start, or one for each likely period."""
    parameters = problem.parameters
    free = [(slot, parameters.entries[slot]) for slot in parameters.free]
    new = {slot for slot, entry in free if entry.name not in (known or {})}
    centre = parameters.start(known)
    _spread_twins(problem, new, centre)
    periods = {s: likely_periods(problem, e) for s, e in free if e.role == "period" and s in new}
    # The likeliest period meets every shift, and each other period meets the first.
    ranks = range(1, min((len(found) for found in periods.values()), default=0))
    shifts = [{}] if known or not free else _shifts(problem)
    starts = []
    for shift, rank in [*((shifts[0], rank) for rank in ranks), *((shift, 0) for shift in shifts)]:
        theta = centre.copy()
        for slot, entry in free:
            theta[slot] += log(shift.get(entry.role, 1.0))
        for slot, found in periods.items():
            theta[slot] = log(found[rank])
        starts.append(theta)
    if problem.process.mean.trend and problem.process.mean.trend.slot in new and not periods:
        starts += _trend_first(problem, centre)
    return [np.clip(theta[parameters.free], *parameters.bounds) for theta in starts]


def _trend_first(problem: Problem, centre: Array) -> list[Array]:
    """Collinear inputs, such as a spectrum's, need slopes far larger than the prior expects.

    If ridge regression finds so, this start gives the trend those, and the kernel what is left.
    """
    process, parameters, replicates = problem.process, problem.parameters, problem.data.replicates
    assert process.mean.trend is not None
    basis = process.mean.basis(centre, process.inputs(centre, replicates.conditions))
    y = replicates.total(problem.likelihood.standardised()) / np.bincount(replicates.of_row)
    directions, sizes, _ = np.linalg.svd(basis - basis.mean(axis=0), full_matrices=False)
    ratios = np.geomspace(1e-2, 1e10, 25)  # of the trend's variance to the rest
    signals, along = np.outer(ratios, sizes**2), directions.T @ y
    rest = np.maximum(y.var() - (signals / (1 + signals)) @ along**2 / len(y), 1e-8)
    best = np.argmin(len(y) * np.log(rest) + np.log1p(signals).sum(axis=1))
    if ratios[best] * rest[best] < STEEP:
        return []
    theta, cold = centre.copy(), parameters.start()
    for slot in parameters.free:
        role = parameters.entries[slot].role
        if role in ("signal", "noise", "length"):
            theta[slot] = cold[slot] if role == "length" else log(rest[best] / 2)
    theta[process.mean.trend.slot] += log(ratios[best] * rest[best])
    return [theta]


def _shifts(problem: Problem) -> list[Shift]:
    """The second is about as short as the spacing of the conditions can show."""
    spacing = len(problem.data.replicates) ** (-1 / max(len(problem.data.varying), 1))
    return [
        {},
        {"length": min(4 * spacing, 0.4), "noise": 0.1, "departure": 0.1},
        {"length": 3.0, "signal": 8.0, "noise": 0.3, "departure": 5.0},
        {"length": 0.2, "noise": 0.01},
        *([{"length": 10.0, "signal": 5000.0}] if len(problem.data.varying) > 3 else []),
    ]


def _spread_twins(problem: Problem, slots: set[int], theta: Array) -> None:
    """Terms on one column would stay twins from equal starts, so the last one starts short."""
    by_column: dict[int | None, list[int]] = {}
    for slot in problem.parameters.free:
        entry = problem.parameters.entries[slot]
        if entry.role == "length":
            by_column.setdefault(entry.column, []).append(slot)
    for twins in by_column.values():
        if len(twins) > 1 and slots.issuperset(twins):
            theta[twins] += log(2)
            theta[twins[-1]] -= log(20)
