"""The candidates tried on one table, and how they compare."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf

import numpy as np
from joblib import Parallel, delayed
from scipy.special import logsumexp

from gpengine.errors import FitError
from gpengine.fitted import Standing
from gpengine.fitting.trial import Fitter, Known, Trial
from gpengine.numerics import Array, Indices
from gpengine.numerics.threads import available_threads, blas_threads
from gpengine.predictive.scores import crps, even_levels, mixture_terms
from gpengine.recipe.choices import Recipe
from gpengine.selection.stacking import stack

LEVELS = even_levels(20)
MOST_SCORED = 600  # rows
OUT_OF_REACH = 10.0  # of log evidence behind a rival, at which a structure is dropped
HANDICAP = 0.3  # rows' worth of CRPS, for each unit of log evidence behind
VARYING_HANDICAP = 2.0  # of log evidence: several shapes of noise are tried, so one wins by chance
WORTH_THREADS = 450  # conditions; a smaller fit holds the interpreter's lock most of the time


@dataclass(frozen=True, eq=False)
class Entry:
    trial: Trial
    scored_rows: Indices

    @property
    def recipe(self) -> Recipe:
        return self.trial.recipe

    @property
    def evidence(self) -> float:
        return self.trial.integrated_evidence

    @property
    def sample_space(self) -> str:
        """Evidence compares candidates only within one of these."""
        space = self.outcomes
        return f"{space}, plug-in noise" if "response" in self.recipe.noise_follows else space

    @cached_property
    def outcomes(self) -> str:
        likelihood, transform = self.recipe.likelihood, self.recipe.output_transform
        if likelihood == "hurdle":
            return "bounds and density"
        if likelihood not in ("gaussian", "student_t"):
            return "counts"
        # On a bound, a transform's Jacobian is as large as its squeeze makes it.
        return f"density, squeezed {transform}" if self.recipe.squeeze else "density"

    @cached_property
    def quantiles(self) -> Array:
        """Of each scored row without its replicate set then, if there are any, without itself.

        People forecast both new conditions and repeats of old ones.
        """
        data = self.trial.data
        ways = (True, False) if len(data.replicates) < len(data.x) else (True,)
        return np.vstack(
            [self.trial.held_out(self.scored_rows, way).quantiles(LEVELS) for way in ways]
        )

    @property
    def observed(self) -> Array:
        return np.resize(self.trial.data.observed.values[self.scored_rows], len(self.quantiles))

    @cached_property
    def crps(self) -> float:
        return float(crps(self.observed, self.quantiles).mean())


class Contest:
    def __init__(self, fitter: Fitter) -> None:
        self.fitter = fitter
        self._entries: dict[str, Entry | None] = {}
        order = np.random.default_rng(fitter.seed).permutation(len(fitter.data.x))
        self._scored_rows = np.sort(order[:MOST_SCORED])

    @property
    def entries(self) -> list[Entry]:
        return [entry for entry in self._entries.values() if entry]

    def open(self, recipe: Recipe, known: Known | None) -> Entry:
        entry = Entry(self.fitter.fit(recipe, known), self._scored_rows)
        self._entries[recipe.model_dump_json()] = entry
        return entry

    def enter(self, attempts: Iterable[tuple[Recipe, Entry]], prune: bool = False) -> list[Entry]:
        """Fits each recipe from its parent's peak. With `prune`, a fit far behind stops early."""
        wanted = {recipe.model_dump_json(): (recipe, parent) for recipe, parent in attempts}
        new = [key for key in wanted if key not in self._entries]
        size = len(self.fitter.data.replicates)
        workers = min(available_threads(), len(new)) if size >= WORTH_THREADS else 1
        if workers > 1:
            with blas_threads(0):
                jobs = (delayed(self._attempt)(*wanted[key], prune) for key in new)
                found = Parallel(workers, require="sharedmem")(jobs)
        else:
            found = [self._attempt(*wanted[key], prune) for key in new]
        self._entries.update(zip(new, found, strict=True))
        return [entry for key in wanted if (entry := self._entries[key])]

    def weights(self, finalists: Sequence[Entry], most: int) -> dict[Entry, float]:
        """Heaviest first."""
        if len(finalists) == 1:
            return {finalists[0]: 1.0}
        behind = np.array([self._lead(entry, finalists) - entry.evidence for entry in finalists])
        behind += VARYING_HANDICAP * np.array([e.recipe.noise == "varying" for e in finalists])
        terms = mixture_terms(finalists[0].observed, [entry.quantiles for entry in finalists])
        handicaps = HANDICAP * behind
        weights = stack(*terms, handicaps, len(self._scored_rows), most)
        return {finalists[k]: float(weights[k]) for k in np.argsort(-weights) if weights[k]}

    def standings(self, weights: dict[Entry, float]) -> tuple[Standing, ...]:
        def probability(entry: Entry) -> float:
            rivals = [e.evidence for e in self.entries if e.sample_space == entry.sample_space]
            return float(np.exp(entry.evidence - logsumexp(rivals)))

        others = (entry for entry in self.entries if entry not in weights)
        ranked = [*weights, *sorted(others, key=lambda e: (e.sample_space, -e.evidence))]
        return tuple(
            Standing(
                recipe=entry.recipe,
                sample_space=entry.sample_space,
                log_evidence=entry.evidence,
                probability=probability(entry),
                weight=weights.get(entry, 0.0),
            )
            for entry in ranked
        )

    @staticmethod
    def _lead(entry: Entry, finalists: Sequence[Entry]) -> float:
        """Plug-in noise flatters the evidence, so it can fall behind the others but not lead."""
        spaces = (entry.sample_space, entry.outcomes)
        return max(rival.evidence for rival in finalists if rival.sample_space in spaces)

    def _attempt(self, recipe: Recipe, parent: Entry, prune: bool) -> Entry | None:
        rival = parent.evidence - OUT_OF_REACH if prune else -inf
        pilot = parent.trial if recipe.with_constant_noise() == parent.recipe else None
        try:
            trial = self.fitter.fit(recipe, parent.trial.known, rival, pilot)
        except FitError:  # one candidate's failure is no reason to lose the others
            return None
        return Entry(trial, self._scored_rows) if np.isfinite(trial.integrated_evidence) else None
