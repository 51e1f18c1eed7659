"""How alike labs, runs or plates are, from posterior draws on the target's own scale."""

from typing import Any

import numpy as np

from gpengine.gp.training_data import TrainingData
from gpengine.kernels.labels import AVERAGE
from gpengine.numerics import Array
from gpengine.predictive.ensemble import Ensemble
from gpengine.records import Conditions

DRAWS = 400
ROWS_FOR_SPREAD, ROWS_FOR_OFFSET = 80, 20


def describe_groups(ensemble: Ensemble, data: TrainingData) -> dict[str, Any]:
    """Each group column's spread and offsets, with the other groups at their average level."""
    rng = np.random.default_rng(0)
    typical = data.x.copy()
    typical[:, [k for k in data.groups.values() if not data.features[k].constant]] = AVERAGE
    some = rng.permutation(len(typical))[:ROWS_FOR_SPREAD]
    columns, within = [], _within_sd(ensemble, data.rows(some))
    for name, k in data.groups.items():
        levels = data.levels(name)
        shared, departures = _departures(ensemble, typical[some], k, len(levels))
        between, common = np.mean(departures**2), shared.var(axis=1).mean() + within**2
        offsets = []
        for code, level in enumerate(levels):
            own = np.flatnonzero(data.x[:, k] == code)
            at = typical[rng.permutation(own)[:ROWS_FOR_OFFSET]]
            offset = _departures(ensemble, at, k, code)[1].mean(axis=1)
            lower, upper = np.quantile(offset, [0.025, 0.975]).tolist()
            figures = {"offset": float(offset.mean()), "lower": lower, "upper": upper}
            offsets.append({"level": level, "n_rows": len(own), **figures})
        columns.append(
            {
                "column": name,
                "nested_in": data.features[k].nested_in,
                "similarity": float(common / (common + between)) if between else 1.0,
                "between_sd": float(np.sqrt(between)),
                "levels": offsets,
            }
        )
    return {"within_sd": within, "columns": columns}


def _departures(ensemble: Ensemble, typical: Array, column: int, code: int) -> tuple[Array, Array]:
    """Draws of the average response, and of one level's difference from it."""
    average, own = typical.copy(), typical.copy()
    average[:, column], own[:, column] = AVERAGE, code
    draws = ensemble.draws(Conditions(np.vstack([average, own])), DRAWS, 0, include_noise=False)
    shared, level = np.hsplit(np.clip(draws, -1e140, 1e140), 2)
    return shared, level - shared


def _within_sd(ensemble: Ensemble, data: TrainingData) -> float:
    """The standard deviation of a replicate, from pairs that share each draw of the response."""
    draws = ensemble.draws(data.conditions.repeated(2), DRAWS, 0, include_noise=True)
    first, second = np.hsplit(np.clip(draws, -1e140, 1e140), 2)
    return float(np.sqrt(np.mean((first - second) ** 2) / 2))
