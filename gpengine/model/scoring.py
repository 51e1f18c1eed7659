"""Scores a model's forecasts of rows that carry their results."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from gpengine.errors import InputError
from gpengine.model.forecaster import Forecaster
from gpengine.model.questions.checking import placed, seen_rows, with_results
from gpengine.numerics import Array, Indices, Mask
from gpengine.predictive.scores import crps, even_levels
from gpengine.predictive.track import COVERAGE, Amended, BatchScore, LevelScore, Score
from gpengine.tables import Dataset, Query, Table, training_table
from gpengine.tables.appending.retractions import changed_ids

LEVELS = even_levels(100)
FARTHEST = 3.0  # standard deviations, so that one wild result raises no alarm
MOST_TRACKED = 5_000  # rows of a batch
MOST_LEVELS = 30  # of a group column; more are plates or runs, which don't come back


@dataclass(frozen=True)
class RowScores:
    """An entry for each row. One that has no result, or can't be forecast, is not `known`."""

    known: Mask
    seen: Mask
    """Whether the model was fitted to it."""
    crps: Array
    miss: Array
    z: Array
    inside: Mask

    def over(self, rows: Indices) -> Score:
        miss = self.miss[rows]
        return Score(
            n=len(rows),
            crps=self.crps[rows].mean(),
            rmse=np.hypot.reduce(miss) / np.sqrt(len(rows)),
            bias=miss.mean(),
            coverage=self.inside[rows].mean(),
            z=self.z[rows].mean(),
        )


def row_scores(
    forecaster: Forecaster, table: Table, report: bool = False, units: Any = None
) -> RowScores:
    """With `report`, a row that can't be read is passed over. A lab may be new to the model."""

    def encode(rows: Table) -> Query:
        return forecaster.encode(
            rows, True, allow_new_groups=True, average_over=(), units=units, report=report
        )

    query, seen = with_results(forecaster, table, encode, units, report)
    forecast = placed(
        forecaster, query, seen, forecaster.forecast(query, True, COVERAGE, LEVELS, None)
    )
    assert forecast.quantiles is not None
    assert forecast.percentile is not None
    assert forecast.outside_interval is not None
    quantiles = seen.as_reported(np.arange(len(seen)), forecast.quantiles)
    is_held = (quantiles != forecast.quantiles).any(axis=1)
    return RowScores(
        known=~np.isnan(seen.values),
        seen=seen_rows(forecaster, table, query, seen),
        crps=crps(seen.values, quantiles),
        miss=seen.values - np.where(is_held, quantiles.mean(axis=1), forecast.mean),
        z=np.clip(ndtri(forecast.percentile / 100), -FARTHEST, FARTHEST),
        inside=~forecast.outside_interval,
    )


def score_batch(forecaster: Forecaster, grown: Dataset, batch: int) -> BatchScore | None:
    """How a model forecast the rows that are new in `grown`. None if it can forecast none."""
    own, schema = forecaster.schema, grown.schema
    if own.target.column != schema.target.column or not grown.added:
        return None
    new = np.arange(len(grown.y) - grown.added, len(grown.y))
    new = new[:: -(-len(new) // MOST_TRACKED)]
    units = {
        n: c.unit
        for n, c in schema.by_name.items()
        if c.unit and n in own.by_name and c is not schema.time
    }
    try:
        scores = row_scores(forecaster, training_table(grown).take(new), True, units)
    except InputError:  # such as a version from another upload, with other columns
        return None
    if not len(rows := np.flatnonzero(scores.known & ~scores.seen)):
        return None
    groups = [
        LevelScore(column=feature.column, level=level, **dict(scores.over(rows[where])))
        for feature, codes in zip(schema.features, grown.x[new[rows]].T, strict=True)
        if feature.role == "group" and 1 < len(feature.levels or ()) <= MOST_LEVELS
        for code, level in enumerate(feature.levels or ())
        if (where := codes == code).any()
    ]
    time = (
        None
        if grown.times is None or not schema.time
        else schema.time.shown(float(grown.times[new].max()))
    )
    arrival = float(grown.batch_of_rows[new].max())
    return BatchScore(
        batch=batch, time=time, score=scores.over(rows), groups=tuple(groups), arrival=arrival
    )


def amended(old: Dataset, new: Dataset) -> list[Amended]:
    """The results of `old` that `new` has corrected or taken out."""
    changed = changed_ids(old, new)
    ids = {each for change, own in changed.items() if change != "restored" for each in own}
    groups = [(j, f) for j, f in enumerate(old.schema.features) if f.role == "group"]
    return [
        Amended(
            float(old.batch_of_rows[k]),
            {f.column: (f.levels or ())[int(old.x[k, j])] for j, f in groups},
        )
        for k, name in enumerate(old.ids or ())
        if name in ids
    ]
