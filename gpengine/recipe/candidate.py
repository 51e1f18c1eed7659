"""A fitted recipe: one member of a model's mixture."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gpengine.likelihoods.marginals import Marginals
from gpengine.numerics import Array
from gpengine.recipe.choices import Recipe
from gpengine.recipe.component import Component
from gpengine.recipe.parts import PartName, combined


def full_name(part: PartName, hyperparameter: str) -> str:
    return hyperparameter if part == "response" else f"{part}.{hyperparameter}"


@dataclass(frozen=True)
class Candidate:
    """Without noise, a hurdle's classifiers give their likelier answer."""

    recipe: Recipe
    components: Mapping[PartName, Component]

    @property
    def response(self) -> Component:
        return self.components["response"]

    @property
    def log_evidence(self) -> float:
        return sum(component.log_evidence for component in self.components.values())

    @property
    def nbytes(self) -> int:
        return sum(component.nbytes for component in self.components.values())

    @property
    def known(self) -> dict[PartName, dict[str, float]]:
        """θ by part and name, for another fit to start from."""
        return {name: c.problem.parameters.by_name(c.theta) for name, c in self.components.items()}

    @property
    def hyperparameters(self) -> dict[str, float]:
        return {
            full_name(part, name): value
            for part, component in self.components.items()
            for name, value in component.problem.parameters.in_own_units(component.theta).items()
        }

    def marginals(self, x: Array, trials: Array | None, include_noise: bool) -> Marginals:
        chances = {}
        for name, classifier in self._classifiers().items():
            chance = classifier.marginals(x, None, include_noise=False)
            likelier = 1 - chance.cdf(np.full((len(x), 1), 0.5))[:, 0]
            chances[name] = chance.moments()[0] if include_noise else likelier
        return combined(self.response.marginals(x, trials, include_noise), chances, self._top)

    def draw(
        self,
        x: Array,
        trials: Array | None,
        count: int,
        rng: np.random.Generator,
        include_noise: bool,
        prior: bool,
    ) -> Array:
        draws = self.response.draw(x, trials, count, rng, include_noise, prior)
        for name, classifier in reversed(self._classifiers().items()):
            yes = classifier.draw(x, np.ones(len(x)), count, rng, include_noise, prior) > 0.5
            draws[yes] = 0.0 if name == "at_zero" else self._top
        return draws

    def _classifiers(self) -> dict[PartName, Component]:
        return {name: part for name, part in self.components.items() if name != "response"}

    @property
    def _top(self) -> float:
        return self.response.problem.data.whole.high
