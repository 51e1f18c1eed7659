"""A dose-response curve, and the scatter about it, as functions of their named parts.

response = baseline + span × share(log dose) + departure

Each part is an array with a row for each series and a column for each draw. A *gate* is a part that
switches a feature on where it is above 0, so that a plain curve pays nothing for the feature.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from gpengine.numerics import Floats, Indices

Parts = Mapping[str, Floats]

WAVES = tuple(f"wave{k}" for k in range(7))
"""The weights of the departure, a Gaussian process made of bumps along the tested log doses."""
WAVE_WIDTH = 0.12  # of the tested range
SHAPE = ("midpoint", "slope", "skewed", "skew", "phased", "phase", "gap", "phase_slope")
LEVELS = ("baseline", "gain", "active", "rising", "size", "departs", "departure", *WAVES)
SCATTER = ("noise", "tilted", "tilt", "swell", "shared", "sharing", "tailed", "tails")

FAR = 1e3  # the log of no dose, and of a complete one
MOST_SKEW = 0.9  # at 1, one side of the curve would never level off
LEAST_GAP = 3.2  # in log dose at a slope of 1; closer phases would pass for one
PHASE_BIAS = 0.2  # a second phase more often adds to the first than opposes it
LIGHT_TAILS, FEWEST_DEGREES = 100.0, 2.5  # Student's degrees of freedom


class Doses(NamedTuple):
    """Where to evaluate the curves."""

    series: Indices
    logs: Floats
    waves: Floats
    """Each bump of the departure, at each dose."""
    forced: Floats
    """For each series: 1 if it must rise, −1 if it must fall, and otherwise 0."""

    def each(self, part: Floats) -> Floats:
        return part.take(self.series, axis=0)


def waves_at(positions: Floats) -> Floats:
    """The bumps, where the tested log doses run from 0 to 1. Past the highest they stay level."""
    centres = np.linspace(0, 1, len(WAVES))[:, None]
    steps = (np.clip(positions, -5, 1) - centres) / WAVE_WIDTH
    return np.exp(-0.5 * steps**2)[..., None] * (positions > -2)[:, None]


def share(parts: Parts, at: Doses) -> Floats:
    """How much of the whole effect a dose has: a Hill curve, perhaps skewed or of two phases.

    A second phase takes a weight w, and the first 1 − w. With w < 0 the curve is hormetic.
    """
    slope = _exp(parts["slope"])
    skew = (parts["skewed"] > 0) * (MOST_SKEW * np.tanh(parts["skew"]))
    weight = np.clip(parts["phase"] + PHASE_BIAS, -3, 1) * (parts["phased"] > 0)
    weight = np.maximum(weight, -3 * (at.forced == 0).astype(weight.dtype))
    gap = np.copysign(1 + np.abs(parts["gap"]), parts["gap"]) * (LEAST_GAP / np.sqrt(slope))
    first = parts["midpoint"] - np.maximum(weight, 0) * gap  # so that the centre stays put
    t = (at.logs - at.each(first)) * at.each(slope)
    main = _logistic(t + at.each(skew) * (np.sqrt(t * t + 4) - 2))
    other = (at.logs - at.each(first + gap)) * at.each(slope * _exp(parts["phase_slope"]))
    return main + at.each(weight) * (_logistic(other) - main)


def response(parts: Parts, at: Doses, shares: Floats, zero: float | None) -> Floats:
    """The response on the standardised scale, where a plate's gain stretches it about `zero`.

    If that is None the response is a share of a bound, and the effect takes part of what is left.
    """
    rises = np.where(at.forced == 0, parts["rising"], at.forced) > 0
    if zero is None:
        baseline = expit(parts["baseline"])
        span = expit(parts["size"]) * (rises - baseline)
    else:
        baseline = parts["baseline"] + np.expm1(parts["gain"].clip(-9, 9)) * (
            parts["baseline"] - zero
        )
        span = _exp(parts["size"] + parts["gain"])
        span = np.where(rises, span, -span)
    found = at.each(baseline) + at.each(span * (parts["active"] > 0)) * shares
    if (departs := (parts["departs"] > 0) & (at.forced == 0)).any():
        size = _exp(parts["departure"]) * departs
        for name, wave in zip(WAVES, at.waves, strict=True):
            found += at.each(parts[name] * size) * wave
    return found


def noise_sd(parts: Parts, at: Doses, heights: Floats) -> Floats:
    """A replicate's standard deviation, where the results' range gives `heights` from 0 to 1."""
    size, tilt = _exp(parts["noise"]), _exp(parts["tilt"] * (parts["tilted"] > 0))
    low, high, swell = (at.each(size * part) for part in (1 / tilt, tilt, _exp(parts["swell"])))
    heights = np.clip(heights, 0, 1)
    return low + heights * (high - low + swell * (1 - heights))


def shared_variance(parts: Parts) -> Floats:
    """What one dose's replicates share, as from a pipetting slip, in a replicate's variances."""
    return _exp(parts["sharing"]) * (parts["shared"] > 0)


def degrees(parts: Parts) -> Floats:
    return np.where(parts["tailed"] > 0, FEWEST_DEGREES + _exp(parts["tails"]), LIGHT_TAILS)


def _exp(x: Floats) -> Floats:
    return np.exp(np.minimum(np.maximum(x, -12), 12))


def _logistic(t: Floats) -> Floats:
    return 1 / (1 + np.exp(np.minimum(-t, 60)))  # several times as fast as expit
