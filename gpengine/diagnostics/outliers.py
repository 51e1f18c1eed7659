"""Rows that the rest of the table, their own replicates included, makes very unlikely."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gpengine.likelihoods.marginals import Marginals
from gpengine.numerics import Array, Indices
from gpengine.records import Observations
from gpengine.tables import Dataset

FALSE_ALARMS = 0.1  # expected in a clean table, whatever its size
# A heavy-tailed model expects outliers, so distance counts too, in interquartile ranges.
FAR, UNUSUAL = 4.0, 0.02


def outliers(
    forecasts: Iterable[tuple[Indices, Marginals]],
    observed: Observations,
    dataset: Dataset,
) -> list[dict[str, Any]]:
    """Rows far outside their leave-one-out forecasts, least likely first."""
    each = [(rows, *_placed(observed, rows, forecast)) for rows, forecast in forecasts]
    scored, chance, quantiles = map(np.concatenate, zip(*each, strict=True))
    y, (lower, first, median, third, upper) = observed.values[scored], quantiles.T
    is_far = (third > first) & (np.abs(y - median) > FAR * (third - first)) & (chance < UNUSUAL)
    odd = np.flatnonzero((chance < FALSE_ALARMS / len(y)) | is_far)
    figures = {"observed": y, "median": median, "lower": lower, "upper": upper, "p_value": chance}
    return [
        {
            **dataset.locate(scored[k]),
            "conditions": dataset.conditions(scored[k]),
            **censoring(observed, scored[k]),
            **{name: float(values[k]) for name, values in figures.items()},
        }
        for k in odd[np.argsort(chance[odd], kind="stable")]
    ]


def _placed(observed: Observations, rows: Indices, forecast: Marginals) -> tuple[Array, Array]:
    """The chance of a result as far out as each, and its forecast's quantiles."""
    y, sides = observed.values[rows, None], 0 if observed.sides is None else observed.sides[rows]
    # A result past a limit may be as ordinary as its forecast allows on that side.
    low = np.where(np.greater(sides, 0), 1, forecast.cdf(y)[:, 0])
    high = np.where(np.less(sides, 0), 1, 1 - forecast.below(y)[:, 0])
    quantiles = forecast.quantiles(np.array([0.025, 0.25, 0.5, 0.75, 0.975]))
    return np.clip(2 * np.minimum(low, high), 0, 1), quantiles


def censoring(observed: Observations, index: int) -> dict[str, str]:
    """The field that marks a row whose `observed` is a limit."""
    side = 0 if observed.sides is None else observed.sides[index]
    return {"censored": "below" if side < 0 else "above"} if side else {}
