"""A training table as the candidates see it."""

from dataclasses import dataclass
from functools import cached_property
from math import inf

import numpy as np

from gpengine.inference.replicates import Replicates
from gpengine.likelihoods.base import Observed
from gpengine.numerics import Array, Indices
from gpengine.tables import Dataset, Feature

BOUNDS = {
    "real": (-inf, inf),
    "count": (0.0, inf),
    "percent": (0.0, 100.0),
    "fraction": (0.0, 1.0),
    "successes": (0.0, 1.0),
    "binary": (0.0, 1.0),
}


@dataclass(frozen=True)
class TrainingData:
    features: tuple[Feature, ...]
    kind: str
    x: Array
    observed: Observed
    part_of: "TrainingData | None" = None

    @classmethod
    def of(cls, dataset: Dataset) -> "TrainingData":
        kind = dataset.schema.target.kind
        values = dataset.y if dataset.trials is None else dataset.y / dataset.trials
        return cls(
            dataset.schema.features,
            kind,
            dataset.x,
            Observed(values, dataset.trials, *BOUNDS[kind]),
        )

    @cached_property
    def replicates(self) -> Replicates:
        return Replicates.find(self.x)

    @property
    def numeric(self) -> dict[str, int]:
        return {f.column: k for k, f in enumerate(self.features) if f.role == "numeric"}

    @property
    def labelled(self) -> dict[str, int]:
        """A factor with one level has nothing to tell, but a lone lab may get company."""
        return {
            feature.column: k
            for k, feature in enumerate(self.features)
            if feature.role == "group" or (feature.role == "categorical" and not feature.constant)
        }

    @property
    def whole(self) -> "TrainingData":
        """The table that sets the scales, so that θ carries over from a part of it."""
        return self.part_of or self

    def rows(self, which: Indices) -> "TrainingData":
        seen = self.observed
        trials = None if seen.trials is None else seen.trials[which]
        part = Observed(seen.values[which], trials, seen.low, seen.high)
        return TrainingData(self.features, self.kind, self.x[which], part, self.whole)

    def subset(self, conditions: int, rng: np.random.Generator) -> "TrainingData":
        """Whole replicate sets, chosen at random."""
        chosen = np.zeros(len(self.replicates), dtype=bool)
        chosen[rng.permutation(len(chosen))[:conditions]] = True
        return self.rows(np.flatnonzero(chosen[self.replicates.of_row]))
