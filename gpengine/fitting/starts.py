"""Where the optimiser starts. The evidence often has a wiggly peak and a smooth, noisy one."""

from collections.abc import Iterator
from math import log

import numpy as np

from gpengine.fitting.periods import likely_periods
from gpengine.numerics import Array
from gpengine.recipe.problem import Problem

# Factors on the priors' centres, by role.
SHIFTS = (
    {"length": 1.0},
    {"length": 0.2, "noise": 0.1},
    {"length": 3.0, "signal": 4.0, "noise": 0.1, "departure": 5.0},
    {"length": 0.03, "noise": 0.01, "departure": 0.1},
)


def starting_points(problem: Problem) -> Iterator[Array]:
    parameters = problem.parameters
    free = [(slot, parameters.entries[slot]) for slot in parameters.free]
    centre = parameters.start()
    _spread_twins(problem, centre)
    periods = {
        slot: likely_periods(problem, entry) for slot, entry in free if entry.role == "period"
    }
    # The likeliest period meets every shift, and each other period meets the first.
    ranks = range(1, min((len(found) for found in periods.values()), default=0))
    for shift, rank in [*((shift, 0) for shift in SHIFTS), *((SHIFTS[0], r) for r in ranks)]:
        theta = centre.copy()
        for slot, entry in free:
            theta[slot] += log(shift.get(entry.role, 1.0))
        for slot, found in periods.items():
            theta[slot] = log(found[rank])
        yield np.clip(theta[parameters.free], *parameters.bounds)


def _spread_twins(problem: Problem, theta: Array) -> None:
    """Terms on one column would stay twins from equal starts, so the last one starts short."""
    by_column: dict[int | None, list[int]] = {}
    for slot in problem.parameters.free:
        entry = problem.parameters.entries[slot]
        if entry.role == "length":
            by_column.setdefault(entry.column, []).append(slot)
    for slots in by_column.values():
        if len(slots) > 1:
            theta[slots] += log(2)
            theta[slots[-1]] -= log(20)
