"""Columns that give the target away, such as the raw reading that it was computed from."""

from collections.abc import Iterator

import numpy as np

from gpengine.errors import Notice
from gpengine.gp.training_data import TrainingData
from gpengine.numerics import Array, Indices

UNEXPLAINED = 1e-3  # of the target's variance; experiments are seldom this clean
FEWEST_SPARE_ROWS = 8
MOST_ROWS = 2_000


def possible_leaks(data: TrainingData, target: str) -> list[Notice]:
    """Warn of each column that all but determines the target, unless it is the only input."""
    data = data.rows(np.arange(0, len(data.x), len(data.x) // MOST_ROWS + 1))
    found = dict(_lines(data)) or dict(_ratios(data))
    return [
        Notice(
            "possible_leak",
            f"{column!r} seems to give {target!r} away: {how}. If it is only known after the "
            "experiment, the forecasts will look better than they are. Then name it in `ignore`.",
            column=column,
        )
        for column, how in (found | dict(_verdicts(data))).items()
    ]


def _lines(data: TrainingData) -> Iterator[tuple[str, str]]:
    if len(data.varying) < 2:
        return
    y, trials = data.observed.values, data.observed.trials
    splits = {"": np.zeros(len(y), dtype=np.intp)}
    splits |= {
        f" within each {name}": data.x[:, k].astype(np.intp) for name, k in data.labelled.items()
    }
    for name, k in data.varying.items():
        forms = [data.x[:, k]] if trials is None else [data.x[:, k], data.x[:, k] / trials]
        for where, levels in splits.items():
            if any(_on_lines(x, y, levels) for x in forms):
                yield name, f"the two lie on a straight line{where}"
                break


def _on_lines(x: Array, y: Array, levels: Indices) -> bool:
    counts = np.bincount(levels)
    x, y = (v - (np.bincount(levels, v) / np.maximum(counts, 1))[levels] for v in (x, y))
    if np.maximum(counts - 2, 0).sum() < FEWEST_SPARE_ROWS or not (x.any() and y.any()):
        return False
    x, y = x / np.abs(x).max(), y / np.abs(y).max()
    explained = np.bincount(levels, x * y) ** 2 / np.maximum(np.bincount(levels, x * x), 1e-300)
    return bool(explained.sum() > (1 - UNEXPLAINED) * (y @ y))


def _ratios(data: TrainingData) -> Iterator[tuple[str, str]]:
    names = [name for name, k in data.varying.items() if data.x[:, k].min() > 0]
    y = data.observed.values
    if len(data.varying) < 3 or len(names) < 2 or y.min() <= 0 or len(y) < FEWEST_SPARE_ROWS + 2:
        return
    logs = np.cov(np.log([y, *(data.x[:, data.varying[name]] for name in names)]))
    own, with_y = logs.diagonal()[1:], logs[0, 1:]
    left = logs[0, 0] + (own - 2 * with_y)[:, None] + (own + 2 * with_y) - 2 * logs[1:, 1:]
    top, bottom = np.unravel_index(left.argmin(), left.shape)
    if logs[0, 0] > 1e-20 and left[top, bottom] < UNEXPLAINED * logs[0, 0]:
        yield names[top], f"it is in proportion to this column over {names[bottom]!r}"


def _verdicts(data: TrainingData) -> Iterator[tuple[str, str]]:
    y = data.observed.values
    for name, k in data.labelled.items() if data.varying and np.ptp(y) else ():
        _, first, level = np.unique(data.x[:, k], return_index=True, return_inverse=True)
        if len(y) >= 4 * len(first) + FEWEST_SPARE_ROWS and (y == y[first][level]).all():
            yield name, "each of its labels always has the same result"
