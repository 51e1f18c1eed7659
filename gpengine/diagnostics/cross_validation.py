"""Forecasts of rows that the model didn't see, and their scores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from gpengine.errors import InputError
from gpengine.gp.training_data import TrainingData
from gpengine.numerics import Array, Indices
from gpengine.predictive.scores import crps, even_levels
from gpengine.records import Observations

Scale = Literal["identity", "log", "logit"]
LEVELS = even_levels(50)
LOWER, UPPER = 2, -3  # where LEVELS has 0.05 and 0.95
FOLDS, FOLDS_IF_LARGE, LARGE = 10, 5, 600  # each fold of groups costs a factorisation


class Forecasts(NamedTuple):
    mean: Array
    quantiles: Array
    """At LEVELS."""

    @classmethod
    def empty(cls, rows: int) -> "Forecasts":
        return cls(np.empty(rows), np.empty((rows, len(LEVELS))))

    def as_reported(self, observed: Observations, rows: Indices) -> "Forecasts":
        """Held to the assay's limits, since nothing shows how right a forecast is beyond them."""
        quantiles = observed.as_reported(rows, self.quantiles)
        is_moved = (quantiles != self.quantiles).any(axis=1)
        return Forecasts(np.where(is_moved, quantiles.mean(axis=1), self.mean), quantiles)


@dataclass(frozen=True)
class Folds:
    """Which fold each row is held out in."""

    unit: Literal["row", "set", "group"]
    """What a fold is: one row, one replicate set, or some whole levels of a group column."""
    of_row: Indices
    scored: Indices
    """The rows to forecast, in order."""

    @classmethod
    def of_sets(cls, data: TrainingData, scored: Indices) -> "Folds":
        # Where a set is the whole table or a whole level, nothing is left to forecast it from.
        if data.varying or sum(len(data.levels(name)) > 1 for name in data.labelled) > 1:
            return cls("set", data.replicates.of_row, scored)
        return cls("row", np.arange(len(data.x)), scored)

    @classmethod
    def of_groups(cls, data: TrainingData, column: str, scored: Indices) -> "Folds":
        _, level = np.unique(data.x[:, data.groups[column]], return_inverse=True)
        count = FOLDS if len(data.replicates) <= LARGE else FOLDS_IF_LARGE
        return cls(
            "group", np.random.default_rng(0).permutation(level.max() + 1)[level] % count, scored
        )

    def __len__(self) -> int:
        return int(self.of_row.max()) + 1


def rescaling(scale: str, observed: Observations) -> Callable[[Array], Array] | None:
    """The map to a scale for scoring, or None for the target's own.

    Values are first kept half the table's smallest gap away from where the scale ends.
    """
    values = observed.values
    if scale == "identity":
        return None
    if scale == "log" and values.min() >= 0 and values.max() > 0:
        least = values[values > 0].min() / 2
        return lambda y: np.log(np.maximum(y, least))
    if scale == "logit" and observed.high < np.inf:
        top, inside = observed.high, values[~observed.on_bound]
        gap = np.minimum(inside, top - inside).min(initial=0.02 * top) / 2
        return lambda y: np.log(np.clip(y, gap, top)) - np.log(np.clip(top - y, gap, top))
    needs = {
        "log": "scale=log needs a target with no negative values, and some above zero.",
        "logit": "scale=logit needs a target with two bounds, such as a fraction or a percent.",
    }
    raise InputError.of("invalid_field", needs.get(scale, "scale must be identity, log or logit."))


def scores(
    observed: Array, held_out: Forecasts, rescale: Callable[[Array], Array] | None
) -> dict[str, float]:
    mean, quantiles = held_out
    coverage = _coverage(observed, quantiles, LOWER)
    if rescale:
        observed, quantiles = rescale(observed), rescale(quantiles)
        mean = quantiles.mean(axis=1)
    return {
        "crps": float(crps(observed, quantiles).mean()),
        "rmse": float(np.hypot.reduce(observed - mean) / np.sqrt(len(mean))),
        "median_miss": float(np.median(np.abs(observed - mean))),
        "coverage": coverage,
    }


def calibration(observed: Array, held_out: Forecasts) -> list[dict[str, float]]:
    """The share of results inside central intervals of 10% to 90%, and of 98%."""
    return [
        {
            "stated": round(float(1 - 2 * LEVELS[k]), 2),
            "coverage": _coverage(observed, held_out.quantiles, k),
        }
        for k in (22, 17, 12, 7, LOWER, 0)
    ]


def _coverage(observed: Array, quantiles: Array, lower: int) -> float:
    slack, ends = 1e-9 * np.abs(observed), quantiles[:, [lower, -1 - lower]]
    return float(np.mean((ends[:, 0] - slack <= observed) & (observed <= ends[:, 1] + slack)))
