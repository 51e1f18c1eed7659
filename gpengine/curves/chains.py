"""Many Markov chains over the effects, which move in step as the columns of one set of arrays.

Given the rest, a term's levels are independent. So all of them are tried at once, and each is
accepted or not alone. That is what makes a screen's cost linear in its compounds.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from gpengine.curves import formula
from gpengine.curves.layout import Term
from gpengine.curves.priors import Effect, Priors
from gpengine.numerics import Floats, Indices, Mask

Values = dict[Effect, Floats]
"""For each effect, a row for each level and a column for each chain."""

_SHAPE, _LEVELS = frozenset(formula.SHAPE), frozenset(formula.LEVELS)
_NORMALISED = frozenset(("shared", "sharing", "tailed", "tails"))


class Chains:
    """The state of each chain. `seen` marks the cells that each may learn from."""

    def __init__(
        self, priors: Priors, start: Values, rng: np.random.Generator, seen: Mask | None
    ) -> None:
        self.count, self.rng, self._seen = next(iter(start.values())).shape[1], rng, seen
        self.values = {effect: own.astype(np.float32) for effect, own in start.items()}
        self.spreads = {e: np.full((1, self.count), e.spread, np.float32) for e in start}
        self._cells = cells = priors.cells.for_chains(self.count)
        centres = priors.centres(priors.layout.series.conditions).items()
        self._centres = {p: own.astype(np.float32).repeat(self.count, 1) for p, own in centres}
        self._effects = {part: [e for e in start if e.part == part] for part in self._centres}
        self._levels = {term: term.of_series[cells.at.series] for term in priors.layout.terms}
        self._sums = {term: summing(own, len(term)) for term, own in self._levels.items()}
        self.parts = {part: self._total(part, self.values) for part in self._centres}
        self._stages = self._evaluated(self.parts, _SHAPE)

    def offer(
        self, term: Term, proposed: Mapping[Effect, Floats], log_odds: Floats | float
    ) -> Mask:
        """Accept or reject new values for each level of a term, by Metropolis's rule.

        `log_odds` is all that the ratio holds besides the likelihood.
        """
        changed, values = {effect.part for effect in proposed}, {**self.values, **proposed}
        parts = self.parts | {part: self._total(part, values) for part in changed}
        stages = self._evaluated(parts, changed)
        gain = stages["density"] - self._stages["density"]
        if not _NORMALISED.isdisjoint(changed):
            gain += self._cells.normaliser(parts) - self._cells.normaliser(self.parts)
        gain = self._sums[term] @ (gain if self._seen is None else gain * self._seen) + log_odds
        accepted = gain > -self.rng.standard_exponential(gain.shape, np.float32)
        for effect, own in proposed.items():
            self.values[effect] = np.where(accepted, own, self.values[effect])
        of_series, of_cells = accepted.take(term.of_series, 0), accepted.take(self._levels[term], 0)
        for part in changed:
            self.parts[part] = np.where(of_series, parts[part], self.parts[part])
        for name, own in stages.items():
            self._stages[name] = np.where(of_cells, own, self._stages[name])
        return accepted

    def follow(self, donors: Indices) -> None:
        """Give each chain the whole state of its donor."""
        each: tuple[dict[Any, Floats], ...] = self.values, self.spreads, self.parts, self._stages
        for arrays in each:
            arrays |= {key: own[:, donors] for key, own in arrays.items()}

    def log_likelihoods(self, term: Term) -> Floats:
        density = self._stages["density"] + self._cells.normaliser(self.parts)
        return self._sums[term] @ (density if self._seen is None else density * self._seen)

    def _total(self, part: str, values: Values) -> Floats:
        each = (values[e].take(e.term.of_series, axis=0) for e in self._effects[part])
        return sum(each, self._centres[part])

    def _evaluated(
        self, parts: formula.Parts, changed: set[str] | frozenset[str]
    ) -> dict[str, Floats]:
        """The stages of the likelihood that these changes reach."""
        cells, found = self._cells, dict[str, Floats]()

        def stage(name: str, is_stale: bool, compute: Callable[[], Floats]) -> Floats:
            return found.setdefault(name, compute()) if is_stale else self._stages[name]

        share = stage("share", bool(_SHAPE & changed), lambda: formula.share(parts, cells.at))
        response = stage(
            "response",
            bool(found or _LEVELS & changed),
            lambda: formula.response(parts, cells.at, share, cells.scale.zero),
        )
        return found | {"density": cells.log_density(parts, response)}


def summing(levels: Indices, count: int) -> csr_array:
    """The matrix that sums rows by their levels."""
    ones = np.ones(len(levels), np.float32)
    return csr_array((ones, (levels, np.arange(len(levels)))), shape=(count, len(levels)))
