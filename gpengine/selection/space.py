"""The choices that a request leaves open on a table."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gpengine.fitted import WarmStart
from gpengine.fitting.candidate import Known
from gpengine.gp.clock import FEWEST_TIMES
from gpengine.gp.recipe import InputTransform, Recipe
from gpengine.gp.training_data import TrainingData
from gpengine.kernels.base import Kernel
from gpengine.kernels.binding import columns_of
from gpengine.kernels.parser import parse
from gpengine.likelihoods import DEFAULT_LIKELIHOOD, LIKELIHOODS
from gpengine.likelihoods.base import Likelihood
from gpengine.options import FitOptions
from gpengine.predictive.derived import Derived, Helper
from gpengine.tables import Dataset
from gpengine.transforms.inputs import evening_offset

Changes = dict[str, Any]
"""Fields of a recipe."""

DEFAULT_KERNEL = "matern52"  # between the smoothest and the rough ones, so a fair start for either
SKEWED = 1.0  # a column whose evening offset is below this starts out warped
MOST_GROWTH = 2  # times a parent's rows; with more, its choices say little about the table
FEWEST_LEVELS = 3  # two levels depart equally from their mean, so they can't differ in how
MOST_OWN_LEVELS = 60  # each adds a hyperparameter, and Newton's step is dense in those
ROWS_A_CURVE = 10  # the usual rule of thumb for the rows that one input needs


@dataclass(frozen=True)
class Space:
    """A table with the fields of its fit, and the recipes that they allow."""

    dataset: Dataset
    options: FitOptions
    start: WarmStart | None = None
    drifts: bool = False
    helper: Helper | None = None

    @cached_property
    def plain(self) -> TrainingData:
        return TrainingData.of(self.dataset, self.options.monotone)

    @cached_property
    def untimed(self) -> TrainingData:
        return self.plain.extended(Derived(self.plain.features, self.helper))

    @property
    def usable_start(self) -> WarmStart | None:
        """The parent's recipes and θ, if they were for the same inputs."""
        start, has_dose = self.start, self.data.dosing is not None
        recipes = [recipe for recipe, *_ in start.members] if start else []
        suits = (
            r.input_transforms.keys() == self.data.numeric.keys() and (r.mean != "hill" or has_dose)
            for r in recipes
        )
        return start if all(suits) else None

    @property
    def data(self) -> TrainingData:
        return self.untimed.timed if self.drifts else self.untimed

    @cached_property
    def drift(self) -> Changes:
        """A walk for the whole response, and for each group whose levels come back in time."""
        if not self.drifts:
            return {"drifts": False, "drifting": ()}
        x, levels = self.data.x, self.data.levels
        lasting = (
            name
            for name, k in self.data.groups.items()
            if 1 < len(levels(name)) <= len(np.unique(x[:, [k, -1]], axis=0)) / FEWEST_TIMES
        )
        return {"drifts": True, "drifting": tuple(lasting)}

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
            and name in self.plain.numeric
            and len(np.unique(data.replicates.conditions[:, k])) > 2
        ]

    @cached_property
    def likelihoods(self) -> list[Changes]:
        """The likelihoods to try, each with its output transform. The first leads the search."""
        asked, transform = LIKELIHOODS.get(self.options.likelihood), self.options.output_transform
        interpolates = self.options.noise == "none" and self.data.observed.kind != "binary"
        if asked is None and (self.fixes_scale or interpolates):
            asked = DEFAULT_LIKELIHOOD
        if asked and asked.has_link:
            return [self._with(asked, asked.default_transform)]
        if transform == "auto" and self.fixes_scale:
            transform = "identity"
        able = (each for each in LIKELIHOODS.values() if not each.lacks(self.data.observed))
        unasked = [each for each in able if not each.robust_form_of]
        found = [
            self._with(each, own)
            for each in ([asked] if asked else sorted(unasked, key=lambda e: not e.leads_search))
            for own in each.transforms_to_try(self.data.observed)
            if transform in ("auto", own)
        ]
        last = asked or DEFAULT_LIKELIHOOD
        return found or [
            self._with(last, last.default_transform if transform == "auto" else transform)
        ]

    @property
    def is_thin(self) -> bool:
        """Whether there is too little to learn a curve for each column. A yes or no tells less."""
        values, kind = self.data.observed.values, self.data.observed.kind
        rows = min(values.sum(), (1 - values).sum()) if kind == "binary" else len(values)
        return bool(rows < ROWS_A_CURVE * len(self.data.varying))

    @property
    def is_settled(self) -> bool:
        """Whether the request leaves too little open for a search to be worth a subset."""
        options = self.options
        is_open = "auto" in (options.kernel, options.mean) or options.noise in ("auto", "varying")
        return not (is_open or self.warpable or self.data.labelled or len(self.likelihoods) > 1)

    @property
    def placeable(self) -> tuple[str, ...]:
        """The factors whose levels can lie at distances within the kernel."""
        data = self.data
        factors = [name for name in data.labelled if name not in data.groups]
        few = tuple(name for name in factors if len(data.levels(name)) <= MOST_OWN_LEVELS)
        return few if self.options.kernel == "auto" else ()

    def first_recipe(self) -> Recipe:
        """The plainest recipe that the request allows, with skewed columns warped."""
        options, data = self.options, self.data
        inputs: dict[str, InputTransform] = {}
        for name, k in data.numeric.items():
            skewed = name in self.warpable and evening_offset(data.frame[:, k]) < SKEWED
            asked = options.input_transforms.get(name)
            skewed |= name in self.warpable and options.mean == "hill" and self._is_dose(name)
            inputs[name] = "log" if asked == "log" else "warp" if skewed else "identity"
        return Recipe(
            kernel=DEFAULT_KERNEL if options.kernel == "auto" else str(parse(options.kernel)),
            mean="constant" if options.mean == "auto" else options.mean,
            input_transforms=inputs,
            placed=self.placeable,
            **self.likelihoods[0],
            **self.drift,
        )

    def general_recipe(self) -> Recipe:
        """The first recipe with as much freedom as the rows can carry, for priors to hold back."""
        first, is_wide = self.first_recipe(), len(self.data.varying) > 1
        return first.but(
            input_transforms=first.input_transforms | dict.fromkeys(self.warpable, "warp"),
            alike_lengths=is_wide,
            oblique=is_wide and not self.is_thin,
            per_level=self.with_levels(MOST_OWN_LEVELS),
        )

    def with_levels(self, most: float) -> tuple[str, ...]:
        """The label columns with levels enough to differ in how they depart, up to `most`."""
        data = self.data
        return tuple(
            name for name in data.labelled if FEWEST_LEVELS <= len(data.levels(name)) <= most
        )

    def opening(self) -> tuple[Recipe, Known | None]:
        """The recipe and θ to search from: a parent model's, unless the table has outgrown it."""
        recipe, start = self.first_recipe(), self.usable_start
        if start is None or len(self.data.x) > MOST_GROWTH * start.rows:
            return recipe, None
        old = start.recipe
        kept = {name: old.input_transforms[name] for name in self.warpable}
        placed = tuple(name for name in recipe.placed if name in old.placed)
        fields = ("kernel", "mean", "alike_lengths", "uneven")
        changes = {field: getattr(old, field) for field in fields}
        inputs = recipe.input_transforms | kept
        return recipe.but(input_transforms=inputs, placed=placed, **changes), start.values

    def _is_dose(self, column: str) -> bool:
        return bool(self.data.dosing and self.data.dosing.dose == self.data.numeric[column])

    def _with(self, likelihood: type[Likelihood], transform: str) -> Changes:
        noise = "constant" if self.options.noise in ("auto", "varying") else self.options.noise
        return {
            "likelihood": likelihood.name,
            "output_transform": transform,
            "squeeze": likelihood.squeeze(self.data.observed, transform),
            "noise": noise if likelihood.has_noise else "none",
        }
