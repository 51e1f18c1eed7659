"""A whole recipe fitted to a table, without the matrices that forecasting needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import inf

import numpy as np

from gpengine.fitting.cross_validated import cross_validated
from gpengine.fitting.evidence import most_probable
from gpengine.fitting.solution import Solution
from gpengine.fitting.sparse import most_probable_sparse
from gpengine.inference.precision import Normal
from gpengine.likelihoods.marginals import Marginals
from gpengine.numerics import Indices
from gpengine.numerics.threads import blas_threads
from gpengine.recipe.candidate import Candidate
from gpengine.recipe.choices import Recipe
from gpengine.recipe.component import Component
from gpengine.recipe.parts import Part, PartName, combined, parts_of
from gpengine.recipe.problem import Problem
from gpengine.recipe.training_data import TrainingData

Known = Mapping[PartName, Mapping[str, float]]
"""Hyperparameters by part and name, to start from."""


@dataclass(frozen=True, eq=False)
class Trial:
    recipe: Recipe
    data: TrainingData
    parts: Mapping[PartName, Part]
    solutions: Mapping[PartName, Solution]

    @property
    def integrated_evidence(self) -> float:
        return sum(solution.integrated_evidence for solution in self.solutions.values())

    @property
    def known(self) -> Known:
        return {name: solution.values for name, solution in self.solutions.items()}

    def candidate(self) -> Candidate:
        with blas_threads(len(self.data.replicates)):
            components = {
                name: Component(s.problem, s.estimate()) for name, s in self.solutions.items()
            }
        return Candidate(self.recipe, components)

    def held_out(self, rows: Indices, whole_sets: bool) -> Marginals:
        """Each row's forecast, without that row or without its replicate set."""
        x, observed = self.data.x[rows], self.data.observed.rows(rows)
        latents = {name: self._held_out_latent(name, rows, whole_sets) for name in self.parts}
        main = self.solutions["response"]
        latent = latents.pop("response")
        response = main.problem.measurement(main.theta, x, latent, observed.trials, main.inflation)
        chances = {
            name: self.solutions[name].problem.likelihood.link.marginals(*latent).moments()[0]
            for name, latent in latents.items()
        }
        return combined(response, chances, observed.high)

    def _held_out_latent(self, name: PartName, rows: Indices, whole_sets: bool) -> Normal:
        part, solution, sets = self.parts[name], self.solutions[name], self.data.replicates.of_row
        # A row that a hurdle's part never saw takes a seen replicate's figures, or a forecast.
        stand_in = np.full(len(self.data.replicates), -1)
        if whole_sets:
            stand_in[sets[part.rows]] = np.arange(len(part.rows))
        place = stand_in[sets]
        place[part.rows] = np.arange(len(part.rows))
        mean, variance = (figure[place[rows]] for figure in solution.held_out(whole_sets))
        if (unseen := place[rows] < 0).any():
            mean[unseen], variance[unseen] = self._hurdle.components[name].latent(
                self.data.x[rows[unseen]]
            )
        return Normal(mean, variance)

    @cached_property
    def _hurdle(self) -> Candidate:
        return self.candidate()


@dataclass(frozen=True)
class Fitter:
    data: TrainingData
    seed: int
    on_step: Callable[[], None] = lambda: None
    sparse: bool = False
    cross_validates: bool = False

    def fit(
        self,
        recipe: Recipe,
        known: Known | None = None,
        rival: float = -inf,
        pilot: Trial | None = None,
    ) -> Trial:
        """`pilot` is the same recipe's fit with constant noise, if that is at hand."""
        parts, solutions = parts_of(recipe, self.data), dict[PartName, Solution]()
        if pilot is None and "response" in recipe.noise_follows:
            pilot = self.fit(recipe.with_constant_noise(), known, inf if rival == inf else -inf)
        for name, part in parts.items():
            if pilot is not None and name != "response":
                solutions[name] = pilot.solutions[name]
                continue
            level = None
            if pilot is not None and "response" in part.recipe.noise_follows:
                level = pilot.solutions[name].examined.without_row.mean
            start = known.get(name, known["response"]) if known else None
            problem, bar = (
                Problem(part.recipe, part.data, level),
                rival if len(parts) == 1 or rival == inf else -inf,
            )
            solutions[name] = self._solve(problem, start, bar)
        return Trial(recipe, self.data, parts, solutions)

    def _solve(self, problem: Problem, known: Mapping[str, float] | None, rival: float) -> Solution:
        solve = most_probable_sparse if self.sparse else most_probable
        solution = solve(problem, self.seed, self.on_step, known, rival)
        if not self.cross_validates or rival == inf:
            return solution
        values = cross_validated(problem, solution.theta, self.seed, self.on_step)
        return solve(problem, self.seed, self.on_step, values, inf)
