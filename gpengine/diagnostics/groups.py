"""How alike labs, runs or plates are, from posterior draws on the target's own scale."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gpengine.gp.training_data import TrainingData
from gpengine.inference.replicates import Replicates
from gpengine.kernels.labels import AVERAGE
from gpengine.numerics import Array, Indices
from gpengine.predictive.ensemble import Ensemble
from gpengine.records import Conditions

DRAWS = 400
ROWS_FOR_SPREAD, ROWS_FOR_OFFSET = 80, 20
LEVELS_AT_ONCE = 10  # which share the overhead of a joint draw, and keep its matrix small


def describe_groups(ensemble: Ensemble, data: TrainingData) -> dict[str, Any]:
    """Each group column's spread and offsets, with the other groups at their average level."""
    rng = np.random.default_rng(0)
    typical = data.x.copy()
    typical[:, [k for k in data.groups.values() if not data.features[k].constant]] = AVERAGE
    some = rng.permutation(len(typical))[:ROWS_FOR_SPREAD]
    ensemble = ensemble.thinned()
    columns, within = [], _within_sd(ensemble, data.rows(some))
    for name, k in data.groups.items():
        levels = data.levels(name)
        shared, departures = _departures(ensemble, typical[some], k, len(levels))
        between, common = np.mean(departures**2), shared.var(axis=1).mean() + within**2
        codes = np.unique(data.x[:, k]).astype(np.intp)
        own = [rng.permutation(np.flatnonzero(data.x[:, k] == code)) for code in codes]
        drawn = _offsets(
            ensemble, typical, k, [rows[:ROWS_FOR_OFFSET] for rows in own], data.x[:, k]
        )
        offsets = []
        for level, rows, offset in zip(np.take(levels, codes).tolist(), own, drawn, strict=True):
            lower, upper = np.quantile(offset, [0.025, 0.975]).tolist()
            figures = {"offset": float(offset.mean()), "lower": lower, "upper": upper}
            offsets.append({"level": level, "n_rows": len(rows), **figures})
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


def _offsets(
    ensemble: Ensemble, typical: Array, column: int, levels: Sequence[Indices], codes: Array
) -> Iterator[Array]:
    """Draws of each level's mean difference from the average, over the rows given for it."""
    for start in range(0, len(levels), LEVELS_AT_ONCE):
        some = levels[start : start + LEVELS_AT_ONCE]
        rows, ends = np.concatenate(some), np.cumsum([len(own) for own in some])
        _, departures = _departures(ensemble, typical[rows], column, codes[rows])
        yield from (own.mean(axis=1) for own in np.hsplit(departures, ends[:-1]))


def _departures(
    ensemble: Ensemble, typical: Array, column: int, codes: Array | int
) -> tuple[Array, Array]:
    """Draws of the average response, and of these levels' differences from it."""
    average, own = typical.copy(), typical.copy()
    average[:, column], own[:, column] = AVERAGE, codes
    asked = Replicates.find(np.vstack([average, own]))
    draws = ensemble.draws(Conditions(asked.conditions), DRAWS, 0, include_noise=False)
    shared, level = np.hsplit(asked.of_rows(np.clip(draws, -1e140, 1e140)), 2)
    return shared, level - shared


def _within_sd(ensemble: Ensemble, data: TrainingData) -> float:
    """The standard deviation of a replicate, from pairs that share each draw of the response."""
    draws = ensemble.draws(data.conditions.repeated(2), DRAWS, 0, include_noise=True)
    first, second = np.hsplit(np.clip(draws, -1e140, 1e140), 2)
    return float(np.sqrt(np.mean((first - second) ** 2) / 2))
