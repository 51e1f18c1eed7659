"""Where the training rows lie, and so which rows to predict are extrapolations."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpengine.errors import Notice
from gpengine.tables.cells import listing, quote, shorten
from gpengine.tables.dataset import Dataset
from gpengine.tables.mixtures import Blend, blends_among

ROUNDING = 1e-12
"""A value within this relative distance of a bound is on it, as 0.1 + 0.2 is on 0.3."""


class _Scope:
    """The range of each numeric column, for each combination of some label columns' levels."""

    def __init__(self, dataset: Dataset, by: Sequence[int], numeric: Sequence[int]) -> None:
        self.by = list(by)
        keys, inverse = np.unique(dataset.x[:, self.by], axis=0, return_inverse=True)
        order = np.argsort(inverse.ravel(), kind="stable")
        starts = np.searchsorted(inverse.ravel()[order], np.arange(len(keys)))
        values = dataset.x[:, list(numeric)][order]
        self.index = {tuple(key): i for i, key in enumerate(keys.tolist())}
        self.min = np.minimum.reduceat(values, starts)
        self.max = np.maximum.reduceat(values, starts)
        # The last row has no bounds. It serves the combinations that training never saw.
        unbounded = np.full(len(numeric), np.inf)
        self.low = np.vstack([self.min - ROUNDING * np.abs(self.min), -unbounded])
        self.high = np.vstack([self.max + ROUNDING * np.abs(self.max), unbounded])

    def locate(self, x: NDArray[np.float64]) -> NDArray[np.intp]:
        if not self.by:
            return np.zeros(len(x), np.intp)
        keys = zip(*x[:, self.by].T.tolist(), strict=True)
        return np.array([self.index.get(key, -1) for key in keys], np.intp)


class Ranges:
    """Ranges overall, within each lab or level, and within each combination of them."""

    def __init__(self, dataset: Dataset) -> None:
        self._x, self._features = dataset.x, (features := dataset.schema.features)
        self._numeric = [j for j, feature in enumerate(features) if feature.levels is None]
        labelled = [j for j, f in enumerate(features) if f.levels is not None and not f.constant]
        partitions = [[], *([j] for j in labelled), *([labelled] if len(labelled) > 1 else [])]
        self._scopes = [_Scope(dataset, by, self._numeric) for by in partitions if self._numeric]

    @cached_property
    def blends(self) -> list[Blend]:
        inputs = [not (f.levels or f.describes or f.dates) for f in self._features]
        return blends_among(np.flatnonzero(inputs), self._x)

    def off_blend(self, blend: Blend, instead: str, **where: Any) -> Notice:
        names = listing([quote(self._features[k].column) for k in blend.parts])
        message = (
            f"{names} sum to {blend.total:g} in every training row, but {instead}. Nothing shows "
            "what another total does, so treat this forecast with care."
        )
        return Notice("extrapolation", message, min=blend.total, max=blend.total, **where)

    def warnings(
        self, x: NDArray[np.float64], lines: Sequence[int] | None = None
    ) -> dict[int, list[Notice]]:
        """A warning for each value outside, about the widest such range, and each broken blend."""
        found: dict[int, list[Notice]] = {}
        values = x[:, self._numeric]
        unreported = np.ones(values.shape, np.bool_)
        for scope in self._scopes:
            at = scope.locate(x)
            outside = unreported & ((values < scope.low[at]) | (values > scope.high[at]))
            if not outside.any():
                continue
            unreported &= ~outside
            rows, columns = np.nonzero(outside)
            described: dict[tuple[int, int], tuple[str, str, float | str, float | str]] = {}
            for row, k, i, value in zip(
                rows.tolist(),
                columns.tolist(),
                at[rows].tolist(),
                values[outside].tolist(),
                strict=True,
            ):
                if (i, k) not in described:
                    described[i, k] = self._describe(scope, i, k, x[row])
                message, column, low, high = described[i, k]
                shown = self._features[self._numeric[k]].shown(value)
                line = None if lines is None else lines[row]
                notice = Notice("extrapolation", message, row + 1, line, column, shown, low, high)
                found.setdefault(row, []).append(notice)
        for blend in self.blends:
            for row, total in blend.misses(x).items():
                line = None if lines is None else lines[row]
                where = {"row": row + 1, "line": line, "value": total}
                found.setdefault(row, []).append(self.off_blend(blend, f"{total:g} here", **where))
        return found

    def _describe(
        self, scope: _Scope, i: int, k: int, row: NDArray[np.float64]
    ) -> tuple[str, str, float | str, float | str]:
        measured = self._features[self._numeric[k]]
        column = measured.column
        low, high = float(scope.min[i, k]), float(scope.max[i, k])
        levels = [
            f"{shorten(feature.column)} {quote(feature.levels[int(row[j])])}"
            for j in scope.by
            if (feature := self._features[j]).levels is not None
        ]
        within = f" for {' and '.join(levels)}" if levels else ""
        first, last = measured.worded(low), measured.worded(high)
        seen = f"only {first}" if low == high else f"{first} to {last}"
        if measured.unit:  # The request's may be another.
            seen += f" {measured.unit}"
        message = (
            f"{quote(column)} is outside what the training table covers{within} ({seen}), "
            "so treat this forecast with care."
        )
        return message, column, measured.shown(low), measured.shown(high)
