"""Which columns matter: how far the forecast moves when one is shuffled (a total Sobol index)."""

from typing import Any

import numpy as np

from gpengine.gp.training_data import TrainingData
from gpengine.numerics import Array
from gpengine.predictive.ensemble import Ensemble
from gpengine.records import Conditions

ROWS = 600


def relevance(
    ensemble: Ensemble, data: TrainingData, leaks: set[str | None]
) -> list[dict[str, Any]]:
    """Each column's effect, largest first, on the median, which stays tame at odd combinations."""
    rng = np.random.default_rng(0)
    x, others = (data.x[rng.integers(len(data.x), size=ROWS)] for _ in range(2))

    def forecast(rows: Array) -> Array:
        return ensemble.figures(Conditions(rows), False, np.array([0.5])).quantiles[:, 0]

    base, effects = forecast(x), []
    for k in range(x.shape[1]):
        change = forecast(np.where(np.arange(x.shape[1]) == k, others, x)) - base
        effects.append(float(np.hypot.reduce(change) / np.sqrt(2 * ROWS)))
    total = float(np.hypot.reduce(effects)) or 1.0
    found = [
        {
            "column": feature.column,
            "effect": effect,
            "share": (effect / total) ** 2,
            "possible_leak": feature.column in leaks,
        }
        for feature, effect in zip(data.features, effects, strict=True)
    ]
    return [found[k] for k in np.argsort(-np.array(effects), kind="stable")]
