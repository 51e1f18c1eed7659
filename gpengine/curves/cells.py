"""The results as the sampler needs them: each dose's replicates, summed up as one *cell*."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import betaln, gammaln, xlogy

from gpengine.curves import formula
from gpengine.curves.formula import Doses, Parts
from gpengine.curves.layout import Layout
from gpengine.inference.replicates import Replicates
from gpengine.numerics import Floats, Indices
from gpengine.records import Observations

COUNTED = ("successes", "binary")
SUMMED = ("count", "weight", "mean", "scatter", "sides")
LEAST_RATE = 1e-6
LOGISTIC_SD = 1.7  # a logistic CDF at this times z is within 0.01 of the normal one
FLAT_RANGE = 0.01  # of their size, for results that are all alike


@dataclass(frozen=True)
class Scale:
    """Standardises the target: as a share of its bound, or else by the range of the responses."""

    centre: float
    unit: float
    low: float
    range: float
    """With `low`, that of the standardised responses."""
    is_bounded: bool

    @classmethod
    def of(cls, observed: Observations) -> "Scale":
        low, high = observed.usual_range
        size = high - low or float(np.ptp(observed.values))
        size = size or FLAT_RANGE * abs(low) or 1.0
        if observed.high < np.inf:
            return cls(0.0, observed.high, low / observed.high, size / observed.high, True)
        return cls(low, size, 0.0, 1.0, False)

    @property
    def zero(self) -> float | None:
        """Where no signal lies, for a target with no upper bound."""
        return None if self.is_bounded else -self.centre / self.unit

    def standard(self, results: Floats) -> Floats:
        return (results - self.centre) / self.unit

    def own(self, responses: Floats) -> Floats:
        return self.centre + self.unit * responses

    def heights(self, responses: Floats) -> Floats:
        return (responses - self.low) * (1 / self.range)


@dataclass(frozen=True)
class Cells:
    """Arrays have a row for each cell. A cell's replicates are jointly Student's t.

    So a cell that scatters widely counts for little. For successes, the binomial deviance stands in
    for squared error. Results past a limit, or on a bound, form cells of their own.
    """

    scale: Scale
    x: Floats
    at: Doses
    of_row: Indices
    count: Floats
    weight: Floats
    """The sum of the rows' precisions, or of their trials."""
    mean: Floats
    scatter: Floats
    """The rows' squared error about `mean`."""
    sides: Floats
    is_counted: bool
    constant: float
    """What turns the sum of the cells' log likelihoods into that of the target in its own units."""

    @classmethod
    def of(cls, layout: Layout) -> "Cells":
        data, seen = layout.data, layout.data.observed
        scale, is_counted = Scale.of(seen), seen.kind in COUNTED
        y, sides = scale.standard(seen.values), _sides(seen)
        found = Replicates.find(np.column_stack([data.x, sides, y * np.abs(sides)]))
        precision = seen.trials if is_counted else _precisions(seen)
        assert precision is not None
        weight = found.total(precision)
        mean = found.total(precision * y) / weight
        about = found.of_rows(mean)
        if is_counted:
            misses = 2 * (_entropy(y) - xlogy(y, about) - xlogy(1 - y, 1 - about))
            ways = -betaln(y * precision + 1, (1 - y) * precision + 1) - np.log1p(precision)
            constants = ways + precision * _entropy(y) + np.log(2 * np.pi) / 2
        else:
            misses = (y - about) ** 2
            constants = (np.log(precision) / 2 - np.log(scale.unit)) * (sides == 0)
        own = np.bincount(found.of_row), weight, mean, found.total(precision * misses)
        columns = (each[:, None].astype(float) for each in (*own, found.conditions[:, -2]))
        summed, x = dict(zip(SUMMED, columns, strict=True)), found.conditions[:, :-2]
        at, constant = layout.doses(x)[1], float(constants.sum())
        return cls(scale, x, at, found.of_row, **summed, is_counted=is_counted, constant=constant)

    def __len__(self) -> int:
        return len(self.mean)

    def rows(self, which: Indices) -> "Cells":
        """Some cells, which still need their `at`."""
        return replace(self, **{name: getattr(self, name)[which] for name in ("x", *SUMMED)})

    def for_chains(self, chains: int) -> "Cells":
        """With a column for each chain, in single precision, since both make arithmetic faster."""

        def wide(array: Floats) -> Floats:
            return array.astype(np.float32).repeat(chains, axis=-1)

        at = Doses(self.at.series, *map(wide, self.at[1:]))
        return replace(self, at=at, **{name: wide(getattr(self, name)) for name in SUMMED})  # type: ignore[arg-type]

    def log_density(self, parts: Parts, response: Floats) -> Floats:
        """Each cell's log likelihood, less its `normaliser`."""
        at, shared = self.at, self.at.each(formula.shared_variance(parts))
        variance = formula.noise_sd(parts, at, self.scale.heights(response)) ** 2
        if self.is_counted:
            rate = np.clip(response, LEAST_RATE, 1 - LEAST_RATE)
            fitted = self.mean * np.log(rate) + (1 - self.mean) * np.log(1 - rate)
            miss, variance = 2 * (self._entropy - fitted), 1 + self._more_trials * variance
        else:
            miss = (self.mean - response) ** 2
        degrees = at.each(formula.degrees(parts))
        squares = self.scatter + miss * self.weight / (1 + shared * self._sharers)
        found = (degrees + self.count) * np.log(1 + squares / (variance * degrees))
        found = -0.5 * (found + self.count * np.log(variance))
        if len(past := self._past):
            z = (self.mean[past] - response[past]) / np.sqrt(variance[past] * (1 + shared[past]))
            found[past] = -self.count[past] * np.logaddexp(0, LOGISTIC_SD * self.sides[past] * z)
        return found

    def normaliser(self, parts: Parts) -> Floats:
        """The terms of the log likelihood that the curves don't move."""
        half, counts = formula.degrees(parts)[:1].astype(float) / 2, self._counts
        tails = gammaln(half + counts.conditions / 2) - gammaln(half)
        tails -= counts.conditions / 2 * np.log(2 * np.pi * half)
        shared = np.log1p(formula.shared_variance(parts)[:1] * self._sharers)
        return (tails[counts.of_row] - shared / 2) * (self.sides == 0)

    @cached_property
    def _sharers(self) -> Floats:
        return self.count if self.is_counted else self.weight

    @cached_property
    def _more_trials(self) -> Floats:
        return self.weight / self.count - 1

    @cached_property
    def _entropy(self) -> Floats:
        return _entropy(self.mean)

    @cached_property
    def _past(self) -> Indices:
        return np.flatnonzero(self.sides[:, 0])

    @cached_property
    def _counts(self) -> Replicates:
        return Replicates.find(self.count[:, :1])


def relative_errors(seen: Observations, errors: Floats) -> Floats:
    """Stated errors over the table's usual one. An SD of a few readings may be small by chance."""
    assert seen.errors is not None
    usual = np.nanmedian(seen.errors[seen.errors > 0]) if (seen.errors > 0).any() else 1.0
    return np.sqrt((1 + 3 * np.nan_to_num(errors / usual, nan=1) ** 2) / 4)


def _precisions(seen: Observations) -> Floats:
    return np.ones(len(seen)) if seen.errors is None else relative_errors(seen, seen.errors) ** -2


def _sides(seen: Observations) -> Floats:
    sides = np.zeros(len(seen)) if seen.sides is None else seen.sides
    if seen.trials is not None:
        return sides
    return np.where(sides != 0, sides, 1.0 * (seen.values == seen.high) - (seen.values == seen.low))


def _entropy(p: Floats) -> Floats:
    return xlogy(p, p) + xlogy(1 - p, 1 - p)
