"""A fitted recipe, as one member of a model's mixture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gpengine.gp.paths import LatentPaths
from gpengine.gp.posterior import PosteriorGP
from gpengine.gp.recipe import Recipe
from gpengine.likelihoods.base import PartName
from gpengine.likelihoods.marginals import Marginals
from gpengine.numerics import Array
from gpengine.predictive.member import Paths, joined
from gpengine.records import Conditions


def full_name(part: PartName, hyperparameter: str) -> str:
    return hyperparameter if part == "response" else f"{part}.{hyperparameter}"


@dataclass(frozen=True)
class GPMember:
    """A `Member` made of one posterior for each part of its recipe's likelihood."""

    recipe: Recipe
    parts: Mapping[PartName, PosteriorGP]

    @property
    def response(self) -> PosteriorGP:
        return self.parts["response"]

    @property
    def log_evidence(self) -> float:
        return sum(posterior.log_evidence for posterior in self.parts.values())

    @property
    def nbytes(self) -> int:
        return sum(posterior.nbytes for posterior in self.parts.values())

    @property
    def known(self) -> dict[PartName, dict[str, float]]:
        """θ by part and name, for another fit to start from."""
        return {name: p.gp.parameters.by_name(p.theta) for name, p in self.parts.items()}

    @property
    def hyperparameters(self) -> dict[str, float]:
        return {
            full_name(part, name): value
            for part, posterior in self.parts.items()
            for name, value in posterior.gp.parameters.in_own_units(posterior.theta).items()
        }

    @property
    def has_linear_trend(self) -> bool:
        return self.recipe.has_linear_trend

    def is_log_like(self, column: str) -> bool:
        return self.recipe.input_transforms.get(column, "identity") != "identity"

    def marginals(self, at: Conditions, include_noise: bool) -> Marginals:
        each = {name: part.marginals(at, include_noise) for name, part in self.parts.items()}
        return self.recipe.traits.join(each, self._high, include_noise)

    def draw(
        self, at: Conditions, count: int, rng: np.random.Generator, include_noise: bool, prior: bool
    ) -> Array:
        first, *others = self.parts
        each = {
            name: self.parts[name].draw(at, count, rng, include_noise, prior)
            for name in (first, *reversed(others))  # another order would change what a seed gives
        }
        return self.recipe.traits.join_draws(each, self._high)

    def paths(self, count: int, rng: np.random.Generator) -> Paths:
        def join(draws: Sequence[Array]) -> Array:
            each = dict(zip(self.parts, draws, strict=True))
            return self.recipe.traits.join_draws(each, self._high)

        return joined([LatentPaths(part, count, rng) for part in self.parts.values()], join)

    @property
    def _high(self) -> float:
        return self.response.gp.data.whole.high
