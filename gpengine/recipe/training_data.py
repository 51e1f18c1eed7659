"""A training table as the candidates see it."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf

import numpy as np

from gpengine.inference.replicates import Replicates
from gpengine.likelihoods.base import Observed
from gpengine.numerics import Array, Indices
from gpengine.tables import Dataset, Feature

BOUNDS = {
    "real": (-inf, inf),
    "amount": (0.0, inf),
    "count": (0.0, inf),
    "percent": (0.0, 100.0),
    "fraction": (0.0, 1.0),
    "successes": (0.0, 1.0),
    "binary": (0.0, 1.0),
}
ONE_STEP_A_UNIT = ("count", "binary")


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Part of a table keeps the whole table's scales, so that θ carries over between them."""

    features: tuple[Feature, ...]
    kind: str
    x: Array
    observed: Observed
    whole: Observed
    zero: float = 0.0
    """Where a log of the target starts from: absolute zero, for a temperature."""
    whole_conditions: Array | None = None

    @classmethod
    def of(cls, dataset: Dataset) -> "TrainingData":
        kind = dataset.schema.target.kind
        trials = np.ones(len(dataset.y)) if kind in ONE_STEP_A_UNIT else dataset.trials
        values = dataset.y if trials is None else dataset.y / trials
        observed = Observed(values, trials, *BOUNDS[kind])
        zero = (dataset.schema.target.zero or 0.0) if kind in ("real", "amount") else 0.0
        return cls(dataset.schema.features, kind, dataset.x, observed, observed, zero)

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
        """A factor with one level has nothing to tell, but a lone lab may get company."""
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
        observed = self.observed.rows(which)
        return replace(self, x=self.x[which], observed=observed, whole_conditions=self.frame)

    def some_sets(self, count: int, rng: np.random.Generator) -> Indices:
        """The rows of whole replicate sets, chosen at random."""
        chosen = np.zeros(len(self.replicates), dtype=bool)
        chosen[rng.permutation(len(chosen))[:count]] = True
        return np.flatnonzero(chosen[self.replicates.of_row])
