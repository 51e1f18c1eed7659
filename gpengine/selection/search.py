"""The search over candidates: structure by evidence, then scales and noise by cross-validation.

docs/model.md lists its steps.
"""

from collections.abc import Sequence
from math import inf

from gpengine.capacity import FEW
from gpengine.errors import FitError
from gpengine.fitting.candidate import Candidate
from gpengine.gp.recipe import Recipe
from gpengine.likelihoods.base import DENSITY
from gpengine.selection import moves
from gpengine.selection.leaderboard import OUT_OF_REACH, Leaderboard
from gpengine.selection.noises import richer_noises, robust_alternative
from gpengine.selection.progress import Progress
from gpengine.selection.space import Changes, Space

VETO = 1.05  # a move that raises the held-out CRPS by this factor isn't built on
CONTENDER = 1.2  # a scale this far behind in held-out CRPS gets no more work
GENERALIST = 1.3  # the same for the general recipe, which the search hasn't flattered
NOISE_REACH = 2.0  # of log evidence, that a richer noise model may lose and still compete
MOST_CONTENDERS = 3  # each costs a second round of moves, and its noise models
MANY = 200  # conditions, past which fits are costly, and the best scale is plain from the first
CLEARLY_ROBUST = 5.0  # of log evidence: heavy tails slow every later fit, so they must clearly win
STRUCTURE_STEPS, SCALE_STEPS = 40, 50  # guesses at each stage's length, which only pace progress


class Search:
    """Finds the finalists for a mixture. `share` is its part of the whole fit's progress."""

    def __init__(self, space: Space, board: Leaderboard, progress: Progress, share: float) -> None:
        self.space, self.board, self.progress, self.share = space, board, progress, share
        self.finalists: dict[Candidate, None] = {}
        self.generalists: list[Recipe] = []
        """The finalists that keep every freedom, and so owe nothing to the search's luck."""
        self._conditions = len(board.fitter.data.replicates)

    def run(self) -> list[Candidate]:
        space, board, is_thorough = self.space, self.board, self._conditions <= MANY
        self.progress.head_for(self.share if space.is_settled else self.share / 2, STRUCTURE_STEPS)
        first = self._first()
        best = self._improve(first, moves.FIRST_MOVES)

        self.progress.head_for(self.share, SCALE_STEPS)
        scales = board.fit_variants((best.recipe.but(**each), best) for each in space.likelihoods)
        contenders = _contenders(
            [*dict.fromkeys([*scales, best])], MOST_CONTENDERS - (not is_thorough)
        )
        again = moves.SECOND_MOVES if is_thorough else ()
        leaders = [c if c is best else self._improve(c, again) for c in contenders]
        leading = leaders[0].recipe.model_dump(include=set(space.likelihoods[0]))
        if space.options.kernel == "auto":
            bar = GENERALIST * min(leader.crps for leader in leaders)
            self._generalise(first, space.likelihoods if is_thorough else [leading], bar)
        richer = self._with_richer_noise(leaders)
        if space.options.noise != "varying":
            return [*dict.fromkeys([*self.finalists, *richer])]
        if not richer:
            raise FitError("No model with varying noise could be fitted. Try noise=constant.")
        return richer

    def _first(self) -> Candidate:
        """The fit to build on. An outlier can hide a curve, so heavy tails are judged here."""
        first = self.board.fit(*self.space.opening())
        if not (recipe := robust_alternative(self.space, first)):
            return first
        robust = self.board.fit(recipe, first.known if self._conditions > FEW else None)
        return robust if robust.evidence > first.evidence + CLEARLY_ROBUST else first

    def _improve(self, best: Candidate, sequence: Sequence[moves.Move]) -> Candidate:
        """Make each move that raises the evidence. Near misses become finalists too."""
        tried = [best]
        for move in sequence:
            variants = ((best.recipe.but(**changes), best) for changes in move(self.space, best))
            rivals = self.board.fit_variants(variants, prune=True)
            tried += rivals
            better = [c for c in rivals if c.evidence > best.evidence and not _is_vetoed(c, best)]
            best = max(better, key=lambda candidate: candidate.evidence, default=best)
        self.finalists |= {c: None for c in tried if c.evidence > best.evidence - OUT_OF_REACH}
        return best

    def _generalise(self, parent: Candidate, scales: Sequence[Changes], bar: float) -> None:
        """Fit the general recipe on each scale, each time from the last one's optimum.

        One whose held-out CRPS is past `bar` is no finalist.
        """
        general, is_robust = self.space.general_recipe(), parent.recipe.traits.robust_form_of
        for scale in scales:
            recipe = general.but(**scale)
            recipe = (recipe.robust_form() if is_robust else None) or recipe
            for found in self.board.fit_variants([(recipe, parent)]):
                if (parent := found).crps <= bar:
                    self.finalists[found] = None
                    self.generalists.append(found.recipe)

    def _with_richer_noise(self, leaders: Sequence[Candidate]) -> list[Candidate]:
        """The leaders with other noise, where that is about as probable or was asked for."""
        found, is_asked = [], self.space.options.noise == "varying"
        for leader in leaders:
            variants = ((recipe, leader) for recipe in richer_noises(self.space, leader))
            bar = -inf if is_asked else leader.evidence - NOISE_REACH
            found += [c for c in self.board.fit_variants(variants) if c.evidence > bar]
        return found


def _is_vetoed(candidate: Candidate, best: Candidate) -> bool:
    """Whether it forecasts worse, on a table whose ties on a bound give density for nothing."""
    return bool(candidate.data.observed.on_bound.any()) and candidate.crps > VETO * best.crps


def _contenders(candidates: list[Candidate], most: int) -> list[Candidate]:
    """The best by held-out CRPS, and the most probable of those whose evidence is comparable."""
    if len(candidates) == 1:
        return candidates
    ranked = sorted(candidates, key=lambda candidate: candidate.crps)
    close = [c for c in ranked if c.crps <= CONTENDER * ranked[0].crps]
    # A heavy tail may only be standing in for varying noise, so it takes no other's place.
    heavy = [c for c in close if c.recipe.traits.robust_form_of]
    plain = [c for c in close if c not in heavy]
    densities = [c for c in candidates if c.sample_space == DENSITY]
    likeliest = sorted(densities, key=lambda candidate: candidate.evidence)[-1:]
    return list(dict.fromkeys([*plain[:most], *heavy, *likeliest]))
