"""Limits on the targets, and the chance that one new run meets them all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from gpengine.model.forecaster import Forecaster, conditions_of
from gpengine.model.reader import Reader, is_blank, number, refusal
from gpengine.numerics import Array, Floats
from gpengine.predictive.sampled import spread_levels
from gpengine.records import Conditions
from gpengine.tables import Query
from gpengine.tables.cells import quote
from gpengine.tables.files.sources import is_column

BLOCK = 8_192  # rows
POINTS = 64  # of the integral over correlated results
MOST_PAIRS, PRIOR_PAIRS = 2_000, 8  # runs, in a correlation: at most, and imagined ones with none


class Limit(NamedTuple):
    """In the model's unit."""

    forecaster: Forecaster
    low: float
    high: float


@dataclass(frozen=True)
class Specification:
    limits: Sequence[Limit]

    @classmethod
    def read(cls, forecaster: Forecaster, given: Any, units: Any) -> "Specification | None":
        if not isinstance(given, Mapping | None):
            raise refusal("require", "require must pair targets with [lowest, highest].")
        limits = []
        for name, ends in (given or {}).items():
            own = forecaster.of(name, "require")
            if not is_column(ends) or len(ends) != 2 or all(map(is_blank, ends)):
                message = f"In `require`, {quote(name)} needs [lowest, highest]. One may be null."
                raise refusal("require", message, name)
            reader = Reader(own, False, (), units, units or ())
            low, high = (
                far if is_blank(end) else reader.own(number("require", end))
                for end, far in zip(ends, (-inf, inf), strict=True)
            )
            seen = own.data.observed
            if low > high or low > seen.high or high < seen.low:
                why = (
                    reader.why_impossible(number("require", ends[low <= seen.high]))
                    if low <= high
                    else ""
                )
                message = f"In `require`, nothing can lie within the limits of {quote(name)}. {why}"
                raise refusal("require", message.strip(), name)
            limits.append(Limit(own, low, high))
        return cls(limits) if limits else None

    def chance_at(self, x: Array) -> Array:
        """For runs that each have a target's usual number of trials."""
        return self.chance([own.data.observed.typical_at(x) for own, *_ in self.limits])

    def chance_of(self, queries: Sequence[Query]) -> Array:
        """The same for each limit's reading of one table, with NaN at a row that has errors."""
        found = np.full(len(queries[0].x), np.nan)
        good = np.delete(
            np.arange(len(found)), [k for query in queries for k in query.errors or ()]
        )
        for rows in np.array_split(good, len(good) // BLOCK + 1):
            found[rows] = self.chance([conditions_of(query).rows(rows) for query in queries])
        return found

    def chance(self, each: Sequence[Conditions]) -> Array:
        """`each` has the same rows for every limit.

        One run's results may err together, so a normal copula joins their distributions.
        """
        ends = []
        for (own, low, high), at in zip(self.limits, each, strict=True):
            y = np.tile(np.clip([low, high], -1e100, 1e100), (len(at), 1))
            below, at_most = own.ensemble.chances(at, y)
            ends.append(
                (below[:, 0] * (low > -inf), at_most[:, 1] if high < inf else np.ones(len(at)))
            )
        if len(ends) == 1:
            return np.maximum(ends[0][1] - ends[0][0], 0)
        return _within_box(ndtri(np.array(ends)), np.linalg.cholesky(self._correlations))

    @cached_property
    def _correlations(self) -> Array:
        """Between the results' misses in the same training run."""
        each = [_normal_scores(own) for own, *_ in self.limits]
        found = np.eye(len(each))
        for i, j in zip(*np.triu_indices(len(each), 1), strict=True):
            pairs = np.array([(z, each[j][run]) for run, z in each[i].items() if run in each[j]])
            if len(pairs) > 2 and pairs.std(axis=0).all():
                weight = len(pairs) / (len(pairs) + PRIOR_PAIRS)
                found[i, j] = found[j, i] = weight * np.corrcoef(pairs.T)[0, 1]
        least = min(np.linalg.eigvalsh(found)[0] - 0.01, 0)  # pairs of different runs may disagree
        return (found - least * np.eye(len(each))) / (1 - least)


def _normal_scores(forecaster: Forecaster) -> dict[Any, float]:
    dataset, data = forecaster.dataset, forecaster.data
    rows = np.arange(len(data.x))[-MOST_PAIRS:]
    at = replace(data.conditions, times=dataset.times).rows(rows)
    below, at_most = forecaster.ensemble.chances(at, data.observed.values[rows, None])
    scores = ndtri(np.clip((below + at_most)[:, 0] / 2, 1e-3, 1 - 1e-3))
    return dict(zip(dataset.runs[-MOST_PAIRS:], scores.tolist(), strict=True))


def _within_box(ends: Array, root: Floats) -> Array:
    """The chance that correlated normals all lie between their `ends` (Genz, 1992)."""
    chances, drawn = np.ones((ends.shape[2], POINTS)), list[Array]()
    for k, own in enumerate(ends):
        shift = sum(weight * z for weight, z in zip(root[k], drawn, strict=False))
        low, high = ndtr((own[..., None] - shift) / root[k, k])
        chances *= np.maximum(high - low, 0)
        drawn.append(
            ndtri(np.clip(low + spread_levels(POINTS, k) * (high - low), 1e-15, 1 - 1e-15))
        )
    return chances.mean(axis=1)
