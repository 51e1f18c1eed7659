"""Periods worth starting from. The evidence is far too jagged in a period to climb from afar."""

import numpy as np
from numpy.polynomial import Legendre

from gpengine.numerics import Array
from gpengine.parameters import Parameter
from gpengine.recipe.problem import Problem

MOST_PERIODS = 3
MOST_CYCLES = 500
STEPS_PER_CYCLE = 8
FREQUENCY_BLOCK = 256


def likely_periods(problem: Problem, period: Parameter) -> Array:
    """The strongest cycles along the parameter's column, in the parameter's units."""
    assert period.column is not None
    replicates, inputs = problem.data.replicates, problem.process.inputs
    x = inputs(problem.parameters.start(), replicates.conditions).values[:, period.column]
    values = problem.data.observed.values
    y = replicates.total(values) / replicates.total(np.ones_like(values))
    cycles, _ = strongest_cycles(x, y)
    span = inputs.width[period.column] / period.unit
    # The strongest cycle may be the second harmonic of the true one.
    return span / np.append(cycles, cycles[0] / 2)


def strongest_cycles(x: Array, y: Array) -> tuple[Array, Array]:
    """Peaks of the periodogram of y less its trend: cycles per unit of x, and shares of variance.

    x spans one unit.
    """
    levels = len(np.unique(x))
    if levels < 6 or np.ptp(y) == 0:
        return np.ones(1), np.zeros(1)
    y = (y - y.mean()) / y.std()
    residual = y - Legendre.fit(x, y, 1 if levels < 40 else 3)(x)
    frequencies = np.arange(1, min(levels / 2, MOST_CYCLES), 1 / STEPS_PER_CYCLE)
    blocks = np.split(frequencies, range(FREQUENCY_BLOCK, len(frequencies), FREQUENCY_BLOCK))
    sums = np.concatenate([np.exp(2j * np.pi * np.outer(block, x)) @ residual for block in blocks])
    shares = 2 * np.abs(sums) ** 2 / (len(x) * (residual @ residual) + 1e-300)
    padded = np.pad(shares, 1, constant_values=-1)
    peaks = np.flatnonzero((shares >= padded[:-2]) & (shares >= padded[2:]))
    best = peaks[np.argsort(-shares[peaks])[:MOST_PERIODS]]
    return frequencies[best], shares[best]
