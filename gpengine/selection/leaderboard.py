"""The candidates tried on one table, and how they compare."""

from collections.abc import Iterable
from math import inf

import numpy as np
from joblib import Parallel, delayed
from scipy.special import logsumexp

from gpengine.errors import FitError
from gpengine.fitted import CandidateScore
from gpengine.fitting.candidate import Candidate, Fitter, Known
from gpengine.gp.recipe import Recipe
from gpengine.numerics.threads import available_threads, blas_threads

OUT_OF_REACH = 10.0  # of log evidence: odds of 22,000 to 1 against, at which a fit is dropped
WORTH_THREADS = 450  # conditions; a smaller fit holds the interpreter's lock most of the time


class Leaderboard:
    """Fits each recipe once, and keeps every candidate."""

    def __init__(self, fitter: Fitter) -> None:
        self.fitter = fitter
        self._tried: dict[str, Candidate | None] = {}

    def fit(self, recipe: Recipe, known: Known | None) -> Candidate:
        """Fit a recipe that has no parent. A failure is raised."""
        candidate = self._tried[recipe.model_dump_json()] = self.fitter.fit(recipe, known)
        return candidate

    def fit_variants(
        self, variants: Iterable[tuple[Recipe, Candidate]], prune: bool = False
    ) -> list[Candidate]:
        """Fit each recipe from its parent's optimum. With `prune`, a fit far behind stops early."""
        wanted = {recipe.model_dump_json(): (recipe, parent) for recipe, parent in variants}
        new = [key for key in wanted if key not in self._tried]
        size = len(self.fitter.data.replicates)
        workers = min(available_threads(), len(new)) if size >= WORTH_THREADS else 1
        if workers > 1:
            with blas_threads(0):
                jobs = (delayed(self._attempt)(*wanted[key], prune) for key in new)
                found = Parallel(workers, require="sharedmem")(jobs)
        else:
            found = [self._attempt(*wanted[key], prune) for key in new]
        self._tried.update(zip(new, found, strict=True))
        return [candidate for key in wanted if (candidate := self._tried[key])]

    @property
    def candidates(self) -> list[Candidate]:
        return [candidate for candidate in self._tried.values() if candidate]

    def scores(self, weights: dict[Candidate, float]) -> tuple[CandidateScore, ...]:
        """Every candidate's score: the weighted ones, then the rest by evidence."""
        tried = self.candidates

        def probability(candidate: Candidate) -> float:
            rivals = [c.evidence for c in tried if c.sample_space == candidate.sample_space]
            return float(np.exp(candidate.evidence - logsumexp(rivals)))

        weighted = [candidate.recipe for candidate in weights]
        others = (candidate for candidate in tried if candidate.recipe not in weighted)
        ranked = [*weights, *sorted(others, key=lambda c: (c.sample_space, -c.evidence))]
        return tuple(
            CandidateScore(
                recipe=candidate.recipe,
                sample_space=candidate.sample_space,
                log_evidence=candidate.evidence,
                probability=probability(candidate),
                weight=weights.get(candidate, 0.0),
            )
            for candidate in ranked
        )

    def _attempt(self, recipe: Recipe, parent: Candidate, prune: bool) -> Candidate | None:
        to_beat = parent.evidence - OUT_OF_REACH if prune else -inf
        pilot = parent if recipe.with_constant_noise() == parent.recipe else None
        try:
            candidate = self.fitter.fit(recipe, parent.known, to_beat, pilot)
        except FitError:  # one candidate's failure is no reason to lose the others
            return None
        return candidate if np.isfinite(candidate.evidence) else None
