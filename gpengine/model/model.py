"""A fitted model."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from gpengine.diagnostics.cross_validation import Scale
from gpengine.diagnostics.study import Diagnostics, Study
from gpengine.errors import Notice
from gpengine.fitted import Fitted
from gpengine.limits import Limits
from gpengine.model import arguments
from gpengine.model.description import describe, summarise
from gpengine.model.results import Draws, Forecast
from gpengine.predictive.ensemble import Ensemble
from gpengine.recipe.training_data import ONE_STEP_A_UNIT
from gpengine.storage.saved_model import read_model, write_model
from gpengine.tables import Query, RowEncoder, Schema


class Model:
    """Made by `gpengine.fit` or `gpengine.load`. It never changes, so threads can share it."""

    def __init__(self, fitted: Fitted, limits: Limits) -> None:
        self._fitted, self._limits = fitted, limits
        self._ensemble = Ensemble(fitted.members, fitted.weights, len(fitted.data.replicates))
        logged = [name for name, kind in fitted.options.input_transforms.items() if kind == "log"]
        self._encoder = RowEncoder(fitted.dataset, positive=logged)
        self._study = Study(fitted, self._ensemble)
        seen = fitted.data.observed
        reaches_bounds = seen.trials is not None or seen.on_bound.any()
        self._bottom = [seen.low] if reaches_bounds else []
        self._top = [seen.high] if reaches_bounds and seen.high < np.inf else []

    @property
    def schema(self) -> Schema:
        """The target and the features, each with the reason for its role."""
        return self._fitted.dataset.schema

    @property
    def warnings(self) -> tuple[Notice, ...]:
        return self._fitted.dataset.warnings + self._fitted.warnings

    @property
    def log_evidence(self) -> float:
        """Of the target in its own units, under the heaviest candidate."""
        return self._fitted.members[0].log_evidence

    @property
    def nbytes(self) -> int:
        """Roughly the memory that the model holds."""
        return 3 * self._fitted.dataset.x.nbytes + sum(m.nbytes for m in self._fitted.members)

    def predict(
        self,
        rows: Any,
        *,
        coverage: float = 0.95,
        quantiles: Iterable[float] | None = None,
        threshold: float | None = None,
        include_noise: bool = True,
        keep: Sequence[str] = (),
        allow_new_groups: bool | Sequence[str] = False,
        average_over: Sequence[str] = (),
    ) -> Forecast:
        """Forecast a new measurement at each row or, without noise, the underlying response.

        `rows` is any table that `fit` takes, or one row as a dict. The rest is as in POST /predict.
        """
        levels = arguments.quantile_levels(coverage, quantiles)
        thresholds = [] if threshold is None else [arguments.finite_number("threshold", threshold)]
        query = self._encode(rows, include_noise, allow_new_groups, average_over, keep)
        arguments.check_values(len(query.x), len(levels) - 3, "quantiles", self._limits)
        at_least, at_most = [*thresholds, *self._top], self._bottom
        figures = self._ensemble.figures(
            query.x, query.trials, include_noise, levels, at_least, at_most
        )
        return Forecast(
            mean=figures.mean,
            variance=figures.variance,
            median=figures.quantiles[:, 0],
            lower=figures.quantiles[:, 1],
            upper=figures.quantiles[:, 2],
            quantiles=None if quantiles is None else figures.quantiles[:, 3:],
            p_at_least=figures.at_least[:, 0] if thresholds else None,
            p_zero=figures.at_most[:, 0] if self._bottom else None,
            p_one=figures.at_least[:, -1] if self._top else None,
            warnings=_row_warnings(query),
            keep=query.keep,
        )

    def sample(
        self,
        rows: Any,
        n_samples: int = 1,
        *,
        seed: int | None = None,
        prior: bool = False,
        include_noise: bool = False,
        allow_new_groups: bool | Sequence[str] = False,
        average_over: Sequence[str] = (),
    ) -> Draws:
        """Draw whole functions over the rows, as POST /samples does."""
        seed = arguments.checked_seed(seed)
        query = self._encode(rows, include_noise, allow_new_groups, average_over)
        arguments.check_draws(len(query.x), n_samples, self._limits)
        samples = self._ensemble.draws(query.x, query.trials, n_samples, seed, include_noise, prior)
        return Draws(samples, seed, _row_warnings(query))

    def diagnostics(self, scale: Scale = "identity") -> Diagnostics:
        """Cross-validation, baselines, groups and outliers, with scores on this scale.

        The first call refits the model many times. Later ones, on any scale, reuse that work.
        """
        return self._study.report(scale)

    def describe(self) -> dict[str, Any]:
        """What was chosen and learned, as GET /models/{ref} gives it."""
        return describe(self._fitted)

    def summary(self) -> str:
        """The same, as text to read."""
        return summarise(self.describe())

    def save(self, path: str | PathLike[str]) -> None:
        Path(path).write_bytes(self.to_bytes())

    def to_bytes(self) -> bytes:
        return write_model(self._fitted)

    def __repr__(self) -> str:
        return self.summary()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self.to_bytes(), self._limits)

    def _encode(
        self,
        rows: Any,
        include_noise: bool,
        allow_new_groups: bool | Sequence[str],
        average_over: Sequence[str],
        keep: Sequence[str] = (),
    ) -> Query:
        query = self._encoder.encode(
            rows,
            limits=self._limits,
            allow_new_groups=allow_new_groups,
            average_over=average_over,
            keep=keep,
        )
        if self.schema.target.kind in ONE_STEP_A_UNIT:
            query = replace(query, trials=np.ones(len(query.x)))
        if include_noise and average_over:  # a measurement comes from some plate: a new one
            for k, feature in enumerate(self.schema.features):
                if feature.levels:
                    codes = query.x[:, k]
                    codes[codes < 0] = len(feature.levels) + len(codes)
        return query


def load(source: str | PathLike[str] | bytes, *, limits: Limits | None = None) -> Model:
    """Open a saved model from its path or its bytes. Nothing in it is unpickled or evaluated."""
    limits = limits or Limits()
    content = source if isinstance(source, bytes) else Path(source).read_bytes()
    return Model(read_model(content, limits), limits)


def _unpickled(content: bytes, limits: Limits) -> Model:
    return load(content, limits=limits)


def _row_warnings(query: Query) -> tuple[Notice, ...]:
    return tuple(
        warning if warning.row else replace(warning, row=index + 1)
        for index in sorted(query.warnings)
        for warning in query.warnings[index]
    )
