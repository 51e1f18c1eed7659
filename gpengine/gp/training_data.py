"""A training table as the candidates see it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gpengine.gp.clock import Clock, timed
from gpengine.inference.replicates import Replicates
from gpengine.likelihoods.base import Part
from gpengine.numerics import Array, Indices
from gpengine.predictive.derived import Derived
from gpengine.records import Conditions, Observations
from gpengine.tables import Dataset, Feature
from gpengine.tables.dosing import Dosing
from gpengine.tables.table import match_columns

ONE_STEP_A_UNIT = ("count", "binary")
DIRECTIONS = {"increasing": 1, "decreasing": -1}


@dataclass(frozen=True, eq=False)
class TrainingData:
    """The encoded features and results of a table, or of some of its rows.

    Some rows keep the `whole` table's scales, so that θ carries over between them.
    """

    features: tuple[Feature, ...]
    x: Array
    observed: Observations
    whole: Observations
    whole_conditions: Array | None = None
    clock: Clock | None = None
    times: Array | None = None
    """Each row's time on the `clock`, if the table can show a drift."""
    dosing: Dosing | None = None
    monotone: tuple[int, int] | None = None
    """A column, and 1 if the response must rise along it or −1 if it must fall."""

    @classmethod
    def of(cls, dataset: Dataset, monotone: Mapping[str, str] = {}) -> "TrainingData":
        kind = dataset.schema.target.kind
        trials = np.ones(len(dataset.y)) if kind in ONE_STEP_A_UNIT else dataset.trials
        values = dataset.y if trials is None else dataset.y / trials
        zero = (dataset.schema.target.zero or 0.0) if kind in ("real", "amount") else 0.0
        observed = Observations(kind, values, trials, zero, dataset.sides, dataset.errors)
        when = dataset.batches if dataset.times is None else dataset.times
        features, x = dataset.schema.features, dataset.x
        places = {feature.column: k for k, feature in enumerate(features)}
        forced = (
            (places[column], DIRECTIONS[monotone[name]])
            for name, column in match_columns(monotone, places).items()
            if monotone[name] in DIRECTIONS
        )
        clock, times = timed(when, x)
        dosing, direction = Dosing.of(dataset), next(forced, None)
        return cls(features, x, observed, observed, None, clock, times, dosing, direction)

    def extended(self, derived: Derived) -> "TrainingData":
        """The same, with the derived inputs as further features."""
        if not derived:
            return self
        features, x = derived.described(self.x)
        own, ends = len(self.features), np.repeat(x[:1], 2, axis=0)
        ends[:, own:] = np.transpose([(feature.min, feature.max) for feature in features[own:]])
        frame = np.unique(np.vstack([x, ends]), axis=0)
        return replace(self, features=features, x=x, whole_conditions=frame)

    @cached_property
    def timed(self) -> "TrainingData":
        """The same, with the time as a last column of `x`. Replicates must share their time."""
        assert self.times is not None
        frame = self.whole_conditions
        frame = None if frame is None else np.column_stack([frame, np.ones(len(frame))])
        return replace(self, x=np.column_stack([self.x, self.times]), whole_conditions=frame)

    @property
    def conditions(self) -> Conditions:
        """Every row, as one to forecast."""
        return Conditions(self.x, self.observed.trials, errors=self.observed.errors)

    @cached_property
    def replicates(self) -> Replicates:
        return Replicates.find(self.x)

    @property
    def frame(self) -> Array:
        """The conditions that set the scale of the inputs."""
        whole = self.whole_conditions
        return self.replicates.conditions if whole is None else whole

    @property
    def numeric(self) -> dict[str, int]:
        return {f.column: k for k, f in enumerate(self.features) if f.role == "numeric"}

    @property
    def varying(self) -> dict[str, int]:
        return {name: k for name, k in self.numeric.items() if not self.features[k].constant}

    @property
    def labelled(self) -> dict[str, int]:
        """The group columns, which may gain levels later, and the factors that vary."""
        return {
            feature.column: k
            for k, feature in enumerate(self.features)
            if feature.role == "group" or (feature.role == "categorical" and not feature.constant)
        }

    @property
    def groups(self) -> dict[str, int]:
        return {f.column: k for k, f in enumerate(self.features) if f.role == "group"}

    def levels(self, column: str) -> tuple[str, ...]:
        return self.features[self.labelled[column]].levels or ()

    def rows(self, which: Indices) -> "TrainingData":
        observed, times = (
            self.observed.rows(which),
            None if self.times is None else self.times[which],
        )
        x, frame = self.x[which], self.frame
        return replace(self, x=x, observed=observed, whole_conditions=frame, times=times)

    def of_part(self, part: Part) -> "TrainingData":
        if part.observed is self.observed:
            return self
        return replace(self.rows(part.rows), observed=part.observed, whole=part.whole)

    def subset(self, count: int, seed: int) -> "TrainingData":
        return self.rows(self.some_sets(count, seed))

    def some_sets(self, count: int, seed: int) -> Indices:
        """The rows of `count` whole replicate sets, chosen at random."""
        chosen = np.zeros(len(self.replicates), dtype=bool)
        chosen[np.random.default_rng(seed).permutation(len(chosen))[:count]] = True
        return np.flatnonzero(chosen[self.replicates.of_row])
