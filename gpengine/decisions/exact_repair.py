"""The nearest row that meets tight constraints, by integer programming."""

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from gpengine.decisions.constraints import Constraints, tidy
from gpengine.numerics import Array

MOST_NODES = 2_000  # of the solver's search, for one row


class _Program:
    """Variables and linear rows, added one at a time."""

    def __init__(self) -> None:
        self.variables: list[tuple[float, float, bool, float]] = []
        self.rows: list[tuple[dict[int, float], float, float]] = []

    def add(self, low: float, high: float, is_whole: bool = False, cost: float = 0.0) -> int:
        self.variables.append((low, high, is_whole, cost))
        return len(self.variables) - 1

    def require(self, terms: dict[int, float], low: float = -np.inf, high: float = np.inf) -> None:
        self.rows.append((terms, low, high))

    def solved(self) -> Array | None:
        low, high, whole, costs = np.array(self.variables).T
        matrix = np.zeros((len(self.rows), len(costs)))
        for row, (terms, *_) in zip(matrix, self.rows, strict=True):
            row[list(terms)] = list(terms.values())
        rows = LinearConstraint(matrix, *np.array([row[1:] for row in self.rows]).T)
        options = {"node_limit": MOST_NODES, "mip_rel_gap": 0.2}
        return milp(
            costs, constraints=rows, integrality=whole, bounds=Bounds(low, high), options=options
        ).x


def nearest(rules: Constraints, row: Array, low: Array, high: Array) -> Array | None:
    """None if no row within the bounds meets the sums, the steps and the counts together."""
    program = _Program()
    for least, most in zip(low.tolist(), high.tolist(), strict=True):
        program.add(least, most)
    for k in np.flatnonzero(low < high).tolist():
        distance = program.add(0, np.inf, cost=1 / (high[k] - low[k]))
        program.require({k: 1, distance: -1}, high=row[k])
        program.require({k: 1, distance: 1}, low=row[k])
    for k, steps in rules.steps.items():
        if steps.listed is None:
            count = program.add(-np.inf, np.inf, is_whole=True)
            program.require({k: 1 / steps.size, count: -1}, *[steps.origin / steps.size] * 2)
        else:
            picks = {program.add(0, 1, is_whole=True): -own for own in steps.listed.tolist()}
            program.require(picks | {k: 1}, 0, 0)
            program.require(dict.fromkeys(picks, 1), 1, 1)
    for each in rules.sums:
        program.require(
            dict(zip(each.columns.tolist(), each.weights, strict=True)), each.low, each.high
        )
    for limit in rules.at_most:
        used = {program.add(0, 1, is_whole=True): k for k in limit.columns.tolist()}
        for switch, k in used.items():
            program.require({k: 1, switch: -max(high[k], 0)}, high=0)
            program.require({k: 1, switch: -min(low[k], 0)}, low=0)
        program.require(dict.fromkeys(used, 1), high=limit.count)
    if (found := program.solved()) is None:
        return None
    found = np.where(np.abs(found[: len(row)]) < 1e-9 * (high - low), 0, found[: len(row)])
    for k, steps in rules.steps.items():
        found[k] = steps.snapped(found[[k]])[0]
    return np.clip([tidy(own[None])[0] for own in found], low, high)
