"""The choices that a request leaves open on a table, and the refusal of those that can't work."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpengine.errors import InputError, Notice
from gpengine.kernels.base import Kernel
from gpengine.kernels.binding import columns_of
from gpengine.kernels.parser import parse
from gpengine.numerics import Array, Mask
from gpengine.options import FitOptions
from gpengine.recipe.choices import InputTransform, Recipe
from gpengine.recipe.problem import Problem
from gpengine.recipe.training_data import TrainingData
from gpengine.tables import Dataset
from gpengine.transforms.inputs import evening_offset

DEFAULT_KERNEL = "matern52"
SKEWED = 1.0  # a column whose evening offset is below this starts out warped


@dataclass(frozen=True)
class Space:
    dataset: Dataset
    options: FitOptions

    @cached_property
    def data(self) -> TrainingData:
        return TrainingData.of(self.dataset)

    @cached_property
    def terms(self) -> list[Kernel]:
        return [] if self.options.kernel == "auto" else list(parse(self.options.kernel).terms())

    @cached_property
    def fixes_scale(self) -> bool:
        """Whether a value was given in the target's units."""
        mean, noise = self.options.mean, self.options.noise
        known = mean == "zero" or not isinstance(mean, str) or not isinstance(noise, str)
        return known or any("variance" in term.fixed for term in self.terms)

    @cached_property
    def warpable(self) -> list[str]:
        """The columns whose transform is ours to choose. Two values can't show a bend."""
        data = self.data
        varies = {name: not data.features[k].constant for name, k in data.numeric.items()}
        pinned = {
            c for term in self.terms if not term.allows_warp for c in columns_of(term, varies)
        }
        return [
            name
            for name, k in data.numeric.items()
            if self.options.input_transforms.get(name, "auto") == "auto"
            and name not in pinned
            and len(np.unique(data.replicates.conditions[:, k])) > 2
        ]

    def first_recipe(self) -> Recipe:
        options, data = self.options, self.data
        inputs: dict[str, InputTransform] = {}
        for name, k in data.numeric.items():
            skewed = (
                name in self.warpable and evening_offset(data.replicates.conditions[:, k]) < SKEWED
            )
            asked = options.input_transforms.get(name)
            inputs[name] = "log" if asked == "log" else "warp" if skewed else "identity"
        output = options.output_transform
        if output == "auto":
            bounded = data.observed.high < np.inf and np.ptp(data.observed.values) > 0
            output = "arcsine" if bounded and not self.fixes_scale else "identity"
        return Recipe(
            kernel=DEFAULT_KERNEL if options.kernel == "auto" else str(parse(options.kernel)),
            mean="constant" if options.mean == "auto" else options.mean,
            noise="constant" if options.noise == "auto" else options.noise,
            input_transforms=inputs,
            output_transform=output,
            squeeze=self.squeeze(output),
        )

    def squeeze(self, transform: str) -> float:
        """Half the smallest gap to a bound that the table resolves. The evidence never sets it."""
        seen = self.data.observed
        if transform == "log":
            positive = seen.values[seen.values > 0]
            return 0.0 if len(positive) == len(seen.values) else float(positive.min(initial=1)) / 2
        if transform == "identity" or not seen.on_bound.any():
            return 0.0
        if transform == "arcsine":
            return 1e-4
        shares = seen.values[~seen.on_bound] / seen.high
        return float(np.clip(np.minimum(shares, 1 - shares).min(initial=0.04) / 2, 0.002, 0.02))

    def check(self) -> None:
        problems = [*self._input_problems(), *self._output_problems(), *self._noise_problems()]
        if problems:
            raise InputError(problems)
        Problem(self.first_recipe(), self.data)

    def _input_problems(self) -> list[Notice]:
        problems, numeric = [], self.data.numeric
        for name, transform in self.options.input_transforms.items():
            if name not in numeric:
                message = (
                    f"input_transforms names {name[:80]!r}, which is not a numeric feature. "
                    f"Those are: {', '.join(numeric) or 'none'}."
                )
                problems.append(Notice("unknown_column", message, column=name[:80]))
            elif transform == "log":
                values = self.data.x[:, numeric[name]]
                advice = (
                    "has no log. Leave its transform as auto, which takes zeros and finds a log."
                )
                problems += self._at_rows(values <= 0, "not_positive", name, values, advice)
        return problems

    def _output_problems(self) -> list[Notice]:
        transform, seen = self.options.output_transform, self.data.observed
        column = self.dataset.schema.target.column
        if transform in ("logit", "arcsine") and seen.high == np.inf:
            message = (
                f"output_transform={transform} needs a bounded target, but {column!r} is of kind "
                f"{self.data.kind}. Pass kind=fraction or kind=percent, or another transform."
            )
            return [Notice("conflicting_fields", message, column=column)]
        if transform == "log":
            advice = "has no log. Leave output_transform as auto, or pass identity."
            return self._at_rows(seen.values < 0, "not_positive", column, seen.values, advice)
        return []

    def _noise_problems(self) -> list[Notice]:
        if self.options.noise not in ("none", 0):
            return []
        values, of_row = self.data.observed.values, self.data.replicates.of_row
        first = np.unique(of_row, return_index=True)[1][of_row]
        advice = (
            "differs from an earlier row with the same conditions, and noise=none can't pass "
            "through both. Leave noise as auto, or average such rows."
        )
        column = self.dataset.schema.target.column
        return self._at_rows(
            values != values[first], "conflicting_replicates", column, values, advice
        )

    def _at_rows(
        self, wrong: Mask, code: str, column: str, values: Array, advice: str
    ) -> list[Notice]:
        return [
            Notice(
                code,
                f"{column!r} is {value:g}, which {advice}",
                int(row),
                column=column,
                value=value,
            )
            for row, value in zip(self.dataset.rows[wrong], values[wrong].tolist(), strict=True)
        ]
