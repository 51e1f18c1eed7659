"""Periods worth starting from. The evidence is far too jagged in a period to climb from afar."""

import numpy as np
from numpy.polynomial import Legendre

from gpengine.gp.gp import GP
from gpengine.numerics import Array
from gpengine.parameters import Parameter

MOST_PERIODS = 3  # each is another start, and the true one is seldom further down
MOST_CYCLES = 500  # across the column's range, which bounds the periodogram's cost
STEPS_PER_CYCLE = 8  # a peak is about one cycle wide, so this many frequencies find its top
FREQUENCY_BLOCK = 256  # frequencies at a time, which bounds the memory
FEWEST_VALUES = 6  # distinct ones; fewer can't show a cycle on top of a trend
FEWEST_FOR_CUBIC = 40  # with fewer values, a cubic trend would swallow a slow cycle


def likely_periods(gp: GP, period: Parameter) -> Array:
    """The strongest cycles along the parameter's column, in the parameter's units."""
    assert period.column is not None
    replicates, inputs = gp.data.replicates, gp.process.inputs
    x = inputs(gp.parameters.start(), replicates.conditions).values[:, period.column]
    values = gp.data.observed.values
    y = replicates.total(values) / replicates.total(np.ones_like(values))
    cycles, _ = strongest_cycles(x, y)
    span = inputs.width[period.column] / period.unit
    # The strongest cycle may be the second harmonic of the true one.
    return span / np.append(cycles, cycles[0] / 2)


def strongest_cycles(x: Array, y: Array) -> tuple[Array, Array]:
    """The peaks of the Lomb-Scargle periodogram of y, less its trend, where x spans one unit.

    It gives their frequencies, in cycles per unit of x, and their shares of the variance.
    """
    from scipy.signal import find_peaks, lombscargle  # slow to import

    levels = len(np.unique(x))
    if levels < FEWEST_VALUES or np.ptp(y) == 0:
        return np.ones(1), np.zeros(1)
    y = (y - y.mean()) / y.std()
    residual = y - Legendre.fit(x, y, 1 if levels < FEWEST_FOR_CUBIC else 3)(x)
    if not residual.any():
        return np.ones(1), np.zeros(1)
    frequencies = np.arange(1, min(levels / 2, MOST_CYCLES), 1 / STEPS_PER_CYCLE)
    blocks = np.split(frequencies, range(FREQUENCY_BLOCK, len(frequencies), FREQUENCY_BLOCK))
    shares = np.hstack([lombscargle(x, residual, 2 * np.pi * f, normalize=True) for f in blocks])
    peaks = find_peaks(np.pad(shares, 1, constant_values=-1))[0] - 1
    best = peaks[np.argsort(-shares[peaks])[:MOST_PERIODS]]
    return frequencies[best], shares[best]
