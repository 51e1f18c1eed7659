"""A fitted model as its questions and plots see it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gpengine.errors import InputError
from gpengine.gp.training_data import ONE_STEP_A_UNIT, TrainingData
from gpengine.limits import Limits
from gpengine.model import arguments
from gpengine.model.results import Forecast, in_row_order
from gpengine.numerics import Array
from gpengine.options import FitOptions
from gpengine.predictive.ensemble import Ensemble
from gpengine.predictive.scores import even_levels
from gpengine.records import Conditions
from gpengine.tables import Dataset, Query, ReadingOptions, RowEncoder, Sought, Table
from gpengine.tables.cells import as_text, listing, quote, shorten
from gpengine.tables.files.sources import read_rows
from gpengine.tables.query.encoder import as_rows
from gpengine.tables.query.row_units import Conversion, conversions
from gpengine.tables.several import untried_by_all
from gpengine.tables.table import match_columns
from gpengine.tables.values.meanings import as_meant, inherited_by

STAND_INS = 20  # so that the outermost lie at the ends of a 95% interval


class Forecaster:
    """Reads rows in the user's units, and gives marginals and joint draws at them."""

    def __init__(
        self,
        ensemble: Ensemble,
        dataset: Dataset,
        data: TrainingData,
        options: FitOptions,
        limits: Limits,
    ) -> None:
        """`data` is the `dataset` as the members see it."""
        self.ensemble = replace(ensemble, stand_ins=_stand_ins(dataset))
        self.dataset, self.data = dataset, data
        self.schema, self.options, self.limits = dataset.schema, options, limits
        logged = [name for name, kind in options.input_transforms.items() if kind == "log"]
        self.encoder = RowEncoder(dataset, logged, options.case_sensitive)
        self.siblings = {self.schema.target.column: self}
        """Every target of the model, this one among them."""
        self._sought, seen = self.sought(), data.observed
        has_mass_on_bounds = seen.trials is not None or seen.on_bound.any()
        self._bottom = [seen.low] if has_mass_on_bounds else []
        self._top = [seen.high] if has_mass_on_bounds and seen.high < np.inf else []

    def of(self, target: Any, field: str = "target") -> "Forecaster":
        """That of one of the model's targets, or this one for None."""
        return self if target is None else self.siblings[named(target, list(self.siblings), field)]

    def each_of(self, targets: Any) -> "dict[str, Forecaster]":
        names = [targets] if isinstance(targets, str) else targets or ()
        return {own.schema.target.column: own for own in (self.of(n, "targets") for n in names)}

    @property
    def widest(self) -> "Forecaster":
        """That of the target with the most results."""
        return max(self.siblings.values(), key=lambda own: len(own.data.x))

    @property
    def untried(self) -> Table:
        return untried_by_all([own.dataset for own in self.siblings.values()])

    def conversions(self, units: Any, present: Iterable[str]) -> dict[str, Conversion]:
        """For the columns that a request gives a unit for. It may also name the other targets."""
        return conversions(self.schema, units, [*present, *self.siblings]) if units else {}

    def sought(self, **given: str | None) -> Sought:
        """Where a file has rows for this model, by a request's `sheet` and the like."""
        own = ReadingOptions.checked({name: value for name, value in given.items() if value})
        return Sought.of(own, self.options, self.schema.row_columns)

    def read(self, rows: Any, limits: Limits | None = None, **given: str | None) -> Table:
        """A user's table, or one row, read by the answers that settled the training table."""
        sought = self.sought(**given) if any(given.values()) else self._sought
        table = read_rows(as_rows(rows), limits or self.limits, sought)
        return as_meant(table, inherited_by(table, self.options))

    def encode(self, rows: Any, include_noise: bool, **how: Any) -> Query:
        """Check the rows and turn them into arrays. `how` is as for `RowEncoder.encode`."""
        if len(self.siblings) > 1 and isinstance(units := how.get("units"), Mapping):
            others = match_columns(units, self.siblings.keys() - {self.schema.target.column})
            how["units"] = {name: unit for name, unit in units.items() if name not in others}
        query, schema = self.encoder.encode(rows, limits=self.limits, **how), self.schema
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
        """The figures of `predict` at encoded rows, in the request's units."""
        levels, unit = arguments.quantile_levels(coverage, quantiles), query.target_unit
        arguments.check_values(len(query.x), len(levels) - 3, "quantiles", self.limits)
        thresholds = [] if threshold is None else [arguments.finite_number("threshold", threshold)]
        if unit:
            thresholds = unit(np.array(thresholds)).tolist()
        mean, variance, found, at_least, at_most = self._figures(
            query, include_noise, levels, [*thresholds, *self._top], self._bottom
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
            p_zero=at_most[:, 0] if self._bottom else None,
            p_one=at_least[:, -1] if self._top else None,
            warnings=in_row_order(query.warnings),
            errors=None if query.errors is None else in_row_order(query.errors),
            keep=query.keep,
        )

    def _figures(self, query: Query, *asked: Any) -> Sequence[Array]:
        """The ensemble's figures, with NaN at each row that has errors."""
        if not query.errors:
            return self.ensemble.figures(conditions_of(query), *asked)
        good = np.delete(np.arange(len(query.x)), list(query.errors))
        found = self.ensemble.figures(conditions_of(query).rows(good), *asked)
        whole = [np.full((len(query.x), *figure.shape[1:]), np.nan) for figure in found]
        for padded, figure in zip(whole, found, strict=True):
            padded[good] = figure
        return whole


def named(target: Any, targets: Sequence[str], field: str = "target") -> str:
    """The one of a model's targets that a request means. None means the first."""
    if target is None:
        return targets[0]
    if not isinstance(target, str) or not (found := match_columns([target], targets)):
        message = f"`{field}` names {quote(target)}, but the model has: {listing(targets)}."
        raise InputError.of("unknown_column", message, field=field, column=shorten(as_text(target)))
    return found[target]


def conditions_of(query: Query) -> Conditions:
    return Conditions(query.x, query.trials, query.blanks, query.stated, query.times)


def _stand_ins(dataset: Dataset) -> list[Array]:
    """A Latin hypercube of each column's known values, if the model imputes blanks."""
    if all(feature.imputed is None for feature in dataset.schema.features):
        return []
    known = dataset.x if dataset.blanks is None else np.where(dataset.blanks, np.nan, dataset.x)
    spread = np.nanquantile(known, even_levels(STAND_INS), axis=0, method="inverted_cdf")
    return list(np.random.default_rng(0).permuted(spread, axis=0))
