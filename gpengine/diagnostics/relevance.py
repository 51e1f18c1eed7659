"""Which columns matter: how far the forecast moves when one is shuffled (a total Sobol index)."""

from typing import Any

import numpy as np

from gpengine.gp.training_data import TrainingData
from gpengine.inference.replicates import Replicates
from gpengine.predictive.ensemble import Ensemble

ROWS = 256


def relevance(
    ensemble: Ensemble, data: TrainingData, leaks: set[str | None]
) -> list[dict[str, Any]]:
    """Each column's effect, largest first, on the median, which stays tame at odd combinations."""
    rng = np.random.default_rng(0)
    x, others = (
        data.x[rng.permutation(np.resize(rng.permutation(len(data.x)), ROWS))] for _ in range(2)
    )
    shuffled = [np.where(np.arange(x.shape[1]) == k, others, x) for k in range(x.shape[1])]
    asked = Replicates.find(np.vstack([x, *shuffled]))
    base, *moved = asked.of_rows(ensemble.typical(asked.conditions)).reshape(-1, ROWS)
    effects = [float(np.hypot.reduce(each - base) / np.sqrt(2 * ROWS)) for each in moved]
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
