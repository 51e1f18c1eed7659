"""A fitted model as its questions and plots see it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gpengine.fitted import Fitted
from gpengine.limits import Limits
from gpengine.model import arguments
from gpengine.model.results import Forecast, in_row_order
from gpengine.numerics import Array
from gpengine.predictive.ensemble import Ensemble
from gpengine.recipe.training_data import ONE_STEP_A_UNIT
from gpengine.tables import Query, RowEncoder, Table
from gpengine.tables.files.sources import read_rows
from gpengine.tables.query.encoder import as_rows
from gpengine.tables.values.meanings import as_meant, inherited_by


@dataclass(frozen=True)
class Forecaster:
    """Reads rows in the user's units, and gives marginals and joint draws at them."""

    fitted: Fitted
    ensemble: Ensemble
    encoder: RowEncoder
    limits: Limits
    bottom: list[float]
    top: list[float]
    """Each holds its bound, if the forecast has mass there."""

    @classmethod
    def of(cls, fitted: Fitted, limits: Limits) -> "Forecaster":
        logged = [name for name, kind in fitted.options.input_transforms.items() if kind == "log"]
        seen = fitted.data.observed
        reaches_bounds = seen.trials is not None or seen.on_bound.any()
        return cls(
            fitted,
            Ensemble(*fitted.mixture, len(fitted.data.replicates)),
            RowEncoder(fitted.dataset, logged, fitted.options.case_sensitive),
            limits,
            bottom=[seen.low] if reaches_bounds else [],
            top=[seen.high] if reaches_bounds and seen.high < np.inf else [],
        )

    def read(self, rows: Any, sheet: str | None = None, limits: Limits | None = None) -> Table:
        """A user's table, or one row, read by the answers that settled the training table."""
        table = read_rows(as_rows(rows), limits or self.limits, sheet)
        return as_meant(table, inherited_by(table, self.fitted.options))

    def encode(self, rows: Any, include_noise: bool, **how: Any) -> Query:
        query, schema = (
            self.encoder.encode(rows, limits=self.limits, **how),
            self.fitted.dataset.schema,
        )
        if schema.target.kind in ONE_STEP_A_UNIT:
            query = replace(query, trials=np.ones(len(query.x)))
        if include_noise and how["average_over"]:  # a measurement comes from some plate: a new one
            for k, feature in enumerate(schema.features):
                if feature.levels:
                    codes = query.x[:, k]
                    codes[codes < 0] = len(feature.levels) + len(codes)
        return query

    def forecast(
        self,
        query: Query,
        include_noise: bool,
        coverage: float,
        quantiles: Iterable[float] | None,
        threshold: float | None,
    ) -> Forecast:
        levels, unit = arguments.quantile_levels(coverage, quantiles), query.target_unit
        arguments.check_values(len(query.x), len(levels) - 3, "quantiles", self.limits)
        thresholds = [] if threshold is None else [arguments.finite_number("threshold", threshold)]
        if unit:
            thresholds = unit(np.array(thresholds)).tolist()
        mean, variance, found, at_least, at_most = self._figures(
            query, include_noise, levels, [*thresholds, *self.top], self.bottom
        )
        if unit:
            mean, variance, found = unit.back(mean), variance / unit.factor**2, unit.back(found)
        return Forecast(
            mean=mean,
            variance=variance,
            median=found[:, 0],
            lower=found[:, 1],
            upper=found[:, 2],
            quantiles=None if quantiles is None else found[:, 3:],
            p_at_least=at_least[:, 0] if thresholds else None,
            p_zero=at_most[:, 0] if self.bottom else None,
            p_one=at_least[:, -1] if self.top else None,
            warnings=in_row_order(query.warnings),
            errors=None if query.errors is None else in_row_order(query.errors),
            keep=query.keep,
        )

    def _figures(self, query: Query, *asked: Any) -> Sequence[Array]:
        """NaN at each row that has errors."""
        if not query.errors:
            return self.ensemble.figures(query.x, query.trials, *asked)
        good = np.delete(np.arange(len(query.x)), list(query.errors))
        trials = None if query.trials is None else query.trials[good]
        found = self.ensemble.figures(query.x[good], trials, *asked)
        whole = [np.full((len(query.x), *figure.shape[1:]), np.nan) for figure in found]
        for padded, figure in zip(whole, found, strict=True):
            padded[good] = figure
        return whole
