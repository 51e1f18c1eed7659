"""The choices that a request leaves open on a table."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gpengine.fitted import WarmStart
from gpengine.fitting.trial import Known
from gpengine.kernels.base import Kernel
from gpengine.kernels.binding import columns_of
from gpengine.kernels.parser import parse
from gpengine.options import FitOptions
from gpengine.recipe.choices import InputTransform, Recipe
from gpengine.recipe.training_data import TrainingData
from gpengine.tables import Dataset
from gpengine.transforms.inputs import evening_offset

Changes = dict[str, Any]
"""Fields of a recipe."""

DEFAULT_KERNEL = "matern52"
SKEWED = 1.0  # a column whose evening offset is below this starts out warped
MOST_GROWTH = 2  # times a parent's rows
ROWS_A_CURVE = 10
HURDLE_SHARE, HURDLE_ROWS = 0.05, 6

_BOUNDED = (("gaussian", "arcsine"), ("gaussian", "logit"), ("gaussian", "identity"))
WORTH_TRYING = {
    "real": (("gaussian", "identity"), ("gaussian", "log")),
    "amount": (("gaussian", "identity"), ("gaussian", "log")),
    "fraction": (*_BOUNDED, ("hurdle", "logit")),
    "percent": (*_BOUNDED, ("hurdle", "logit")),
    "successes": (*_BOUNDED, ("binomial", "logit")),
    "count": (("poisson", "log"), ("gaussian", "identity"), ("gaussian", "log")),
    "binary": (("bernoulli", "logit"),),
}
"""Likelihoods and output transforms by kind. The first one leads the search."""

LINKS = {"binomial": "logit", "bernoulli": "logit", "poisson": "log"}


@dataclass(frozen=True)
class Space:
    dataset: Dataset
    options: FitOptions
    start: WarmStart | None = None

    @cached_property
    def data(self) -> TrainingData:
        return TrainingData.of(self.dataset)

    @cached_property
    def terms(self) -> list[Kernel]:
        return [] if self.options.kernel == "auto" else list(parse(self.options.kernel).terms())

    @cached_property
    def states_prior(self) -> bool:
        """Whether the response's mean or variance was given."""
        mean = self.options.mean
        known = mean == "zero" or not isinstance(mean, str)
        return known or any("variance" in term.fixed for term in self.terms)

    @property
    def fixes_scale(self) -> bool:
        """Whether a value was given in the target's units."""
        return self.states_prior or not isinstance(self.options.noise, str)

    @cached_property
    def is_constant(self) -> bool:
        return not np.ptp(self.data.observed.values)

    @cached_property
    def warpable(self) -> list[str]:
        """The columns whose transform is ours to choose. Two values can't show a bend."""
        data = self.data
        varies = {name: name in data.varying for name in data.numeric}
        pinned = {
            c for term in self.terms if not term.allows_warp for c in columns_of(term, varies)
        }
        return [
            name
            for name, k in data.varying.items()
            if self.options.input_transforms.get(name, "auto") == "auto"
            and name not in pinned
            and len(np.unique(data.replicates.conditions[:, k])) > 2
        ]

    @cached_property
    def observations(self) -> list[Changes]:
        """The likelihoods and output transforms to try."""
        likelihood, transform = self.options.likelihood, self.options.output_transform
        interpolates = self.options.noise == "none" and self.data.kind != "binary"
        if likelihood == "auto" and (self.fixes_scale or interpolates):
            likelihood = "gaussian"
        if likelihood in LINKS:
            return [self._observation(likelihood, LINKS[likelihood])]
        if transform == "auto" and self.fixes_scale:
            transform = "identity"
        pairs = [pair for pair in WORTH_TRYING[self.data.kind] if self._suits(*pair)]
        if likelihood == "student_t":
            pairs = [(likelihood, g) for own, g in pairs if own == "gaussian" and g != "log"]
        pairs = [
            (own, g) for own, g in pairs if likelihood in ("auto", own) and transform in ("auto", g)
        ]
        fallback = "logit" if likelihood == "hurdle" else "identity"
        asked = (
            "gaussian" if likelihood == "auto" else likelihood,
            fallback if transform == "auto" else transform,
        )
        return [self._observation(*pair) for pair in pairs or [asked]]

    @property
    def is_thin(self) -> bool:
        """Whether there is too little to learn a curve for each column. A yes or no tells less."""
        values = self.data.observed.values
        rows = min(values.sum(), (1 - values).sum()) if self.data.kind == "binary" else len(values)
        return bool(rows < ROWS_A_CURVE * len(self.data.varying))

    @property
    def is_settled(self) -> bool:
        """Whether the request leaves too little open for a search to be worth a subset."""
        options = self.options
        is_open = "auto" in (options.kernel, options.mean) or options.noise in ("auto", "varying")
        return not (is_open or self.warpable or self.data.labelled or len(self.observations) > 1)

    def first_recipe(self) -> Recipe:
        options, data = self.options, self.data
        inputs: dict[str, InputTransform] = {}
        for name, k in data.numeric.items():
            skewed = name in self.warpable and evening_offset(data.frame[:, k]) < SKEWED
            asked = options.input_transforms.get(name)
            inputs[name] = "log" if asked == "log" else "warp" if skewed else "identity"
        return Recipe(
            kernel=DEFAULT_KERNEL if options.kernel == "auto" else str(parse(options.kernel)),
            mean="constant" if options.mean == "auto" else options.mean,
            input_transforms=inputs,
            **self.observations[0],
        )

    def opening(self) -> tuple[Recipe, Known | None]:
        """A parent's structure and peak, unless the table has outgrown them."""
        recipe, start = self.first_recipe(), self.start
        if start is None or len(self.data.x) > MOST_GROWTH * start.rows:
            return recipe, None
        old = start.recipe
        kept = {name: old.input_transforms[name] for name in self.warpable}
        inputs = recipe.input_transforms | kept
        changes = {
            field: getattr(old, field) for field in ("kernel", "mean", "alike_lengths", "uneven")
        }
        return recipe.but(input_transforms=inputs, **changes), start.values

    def _suits(self, likelihood: str, transform: str) -> bool:
        seen = self.data.observed
        if likelihood == "hurdle":
            on_bound = int(seen.on_bound.sum())
            fewest = max(HURDLE_ROWS, HURDLE_SHARE * len(seen.values))
            return fewest <= on_bound <= len(seen.values) - HURDLE_ROWS
        if likelihood != "gaussian" or transform == "identity":
            return True
        return not self.is_constant and (transform != "log" or seen.values.min() >= self.data.zero)

    def _observation(self, likelihood: str, transform: str) -> Changes:
        noise = "constant" if self.options.noise in ("auto", "varying") else self.options.noise
        is_transformed = likelihood in ("gaussian", "student_t")
        return {
            "likelihood": likelihood,
            "output_transform": transform,
            "squeeze": self._squeeze(transform) if is_transformed else 0.0,
            "noise": "none" if likelihood == "bernoulli" else noise,
        }

    def _squeeze(self, transform: str) -> float:
        """Half the smallest gap to a bound that the table resolves. The evidence never sets it."""
        seen = self.data.observed
        if transform == "log":
            positive = seen.values[seen.values > self.data.zero] - self.data.zero
            smallest = float(positive.min()) if len(positive) else 1.0
            return 0.0 if len(positive) == len(seen.values) else smallest / 2
        if transform == "identity" or not seen.on_bound.any():
            return 0.0
        if transform == "arcsine":
            return 1e-4
        shares = seen.values[~seen.on_bound] / seen.high
        return float(np.clip(np.minimum(shares, 1 - shares).min(initial=0.04) / 2, 0.002, 0.02))
