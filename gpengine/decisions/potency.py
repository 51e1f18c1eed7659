"""A dose-response curve's figures, worked out in each of its draws."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from gpengine.numerics import Array

Direction = Literal["falling", "rising", "flat", "biphasic"]

STEPS = 72
BELOW = np.log(100) * np.linspace(-1, 0, 9)[:-1]  # so that an interval may start under the doses
SURE = 0.975
LEAST_TURN = 0.05  # of a curve's range: a smaller hump is no second phase
OFF_PLATEAU = 0.1  # of the effect
LAST_STEP = np.log(3)


def log_doses(tested: Array) -> Array:
    """A grid that is fine both on a log scale and among the doses, and starts below them."""
    logs = np.log(tested[tested > 0])
    places = np.linspace(0, 1, len(logs)) + (logs - logs[0]) / np.ptp(logs)
    inside = np.interp(np.linspace(0, 2, STEPS + 1), places, logs)
    return np.append(inside[0] + BELOW, inside)


@dataclass(frozen=True)
class DrawnCurve:
    """Arrays have an entry for each draw. Doses are logs, and infinite beyond either end."""

    logs: Array
    baseline: Array
    responses: Array
    """A column for each of `logs`."""
    least: float
    """The smallest change that counts as an effect."""

    @property
    def emax(self) -> Array:
        return self.responses[:, -1]

    @property
    def lowest(self) -> float:
        return float(self.logs[len(BELOW)])

    @cached_property
    def change(self) -> float:
        """1 if the highest dose surely raises the response, −1 if it surely lowers it, or 0."""
        return self._sure_sign(self.emax - self.baseline)

    @cached_property
    def turn(self) -> float:
        """1 if the curve surely passes above both of its ends, −1 if below, or 0."""
        usual, ends = self._usual, (float(np.median(self.baseline)), self._usual[-1])
        for sign in (1.0, -1.0):
            peak = int(np.argmax(sign * usual))
            if min(sign * (usual[peak] - end) for end in ends) > LEAST_TURN * np.ptp(
                [*usual, *ends]
            ):
                gaps = (self._tested[:, peak] - end for end in (self.baseline, self.emax))
                if all(self._sure_sign(gap) == sign for gap in gaps):
                    return sign
        return 0.0

    @property
    def direction(self) -> Direction:
        if self.turn:
            return "biphasic"
        return "flat" if not self.change else "rising" if self.change > 0 else "falling"

    def reaching(self, effect: float, complete: Array | float) -> tuple[Array, Array]:
        """Where each draw first gets `effect` of the way to `complete`, and its slope there."""
        span, draws = complete - self.baseline, np.arange(len(self.baseline))
        shares = (self.responses - self.baseline[:, None]) / np.where(span, span, np.inf)[:, None]
        past = shares >= effect
        past[:, : len(BELOW)] &= past[:, [len(BELOW)]]  # draws wander where nothing was tested
        after = past.argmax(axis=1)
        before = np.maximum(after - 1, 0)
        left, right = shares[draws, before], shares[draws, after]
        rise, step = np.maximum(right - left, 1e-12), self.logs[after] - self.logs[before]
        where = self.logs[before] + step * np.clip((effect - left) / rise, 0, 1)
        slopes = rise / np.where(after > 0, step, np.nan) / (effect * (1 - effect))
        return np.where(after > 0, where, np.where(past[:, 0], -np.inf, np.inf)), slopes

    def hill_slopes(self, ec: Array, slopes: Array, effect: float) -> Array:
        """The slope of the Hill curve that is as steep at `ec` and has the same top dose.

        One that is still rising there looks steeper, by 1 / (1 − (ec / top)ʰ).
        """
        found, room = slopes, np.where(np.isfinite(ec), self.logs[-1] - ec, np.nan)
        for _ in range(30):
            found = slopes * np.maximum(-np.expm1(-found * room), 1 - effect)
        return found

    def mean_response(self) -> Array:
        """Over log dose, across the range tested."""
        logs = self.logs[len(BELOW) :]
        return np.asarray(np.trapezoid(self._tested, logs, axis=1)) / np.ptp(logs)

    def open_ends(self) -> tuple[bool, bool]:
        """Whether the lowest dose already acts, and whether the curve still moves at the top."""
        logs, usual, start = self.logs[len(BELOW) :], self._usual, float(np.median(self.baseline))
        earlier = np.interp(logs[-1] - min(LAST_STEP, np.ptp(logs) / 6), logs, usual)
        least = OFF_PLATEAU * abs(usual[-1] - start)
        return bool(abs(usual[0] - start) > least / 2), bool(abs(usual[-1] - earlier) > least)

    def _sure_sign(self, gaps: Array) -> float:
        sign = float((gaps > 0).mean() > SURE) - float((gaps < 0).mean() > SURE)
        return sign * (abs(float(np.median(gaps))) > self.least)

    @property
    def _tested(self) -> Array:
        return self.responses[:, len(BELOW) :]

    @cached_property
    def _usual(self) -> Array:
        return self._tested.mean(axis=0)


def quantiles(values: Array, levels: Array) -> Array:
    """The median and the two ends. A draw with no value widens the interval at both."""
    known = np.sort(values[~np.isnan(values)])
    gaps = (len(values) - len(known)) * np.array([0.5, 1, 0])
    places = np.ceil(levels * len(values) - gaps).astype(np.intp)
    return np.concatenate([[-np.inf], known, [np.inf]])[places.clip(0, len(known) + 1)]
