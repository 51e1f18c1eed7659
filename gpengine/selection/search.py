"""The search over candidates: structure by evidence, then scales and noise by cross-validation.

docs/model.md lists its steps.
"""

from collections.abc import Sequence

from gpengine.errors import FitError
from gpengine.fitting.candidate import Candidate
from gpengine.likelihoods.base import DENSITY
from gpengine.selection import moves
from gpengine.selection.leaderboard import OUT_OF_REACH, Leaderboard
from gpengine.selection.noises import richer_noises, robust_alternative
from gpengine.selection.progress import Progress
from gpengine.selection.space import Space

VETO = 1.05  # a move that raises the held-out CRPS by this factor isn't built on
CONTENDER = 1.2  # a scale this far behind in held-out CRPS gets no more work
NOISE_REACH = 2.0  # of log evidence, that a richer noise model may lose and still compete
MOST_CONTENDERS = 3  # each costs a second round of moves, and its noise models
CLEARLY_ROBUST = 5.0  # of log evidence: heavy tails slow every later fit, so they must clearly win
STRUCTURE_STEPS, SCALE_STEPS = 40, 50  # guesses at each stage's length, which only pace progress


class Search:
    """Finds the finalists for a mixture. `share` is its part of the whole fit's progress."""

    def __init__(self, space: Space, board: Leaderboard, progress: Progress, share: float) -> None:
        self.space, self.board, self.progress, self.share = space, board, progress, share
        self.finalists: dict[Candidate, None] = {}

    def run(self) -> list[Candidate]:
        space, board = self.space, self.board
        self.progress.head_for(self.share if space.is_settled else self.share / 2, STRUCTURE_STEPS)
        best = self._improve(self._first(), moves.FIRST_MOVES)

        self.progress.head_for(self.share, SCALE_STEPS)
        # A warp that lost on the first scale may win on another, as a log dose does on a log scale.
        shapes = [best.recipe, *(best.recipe.but(**c) for c in moves.warp_skewed(space, best))]
        recipes = [shape.but(**changes) for shape in shapes for changes in space.likelihoods]
        if best.recipe.traits.robust_form_of:
            recipes += [robust for recipe in recipes if (robust := recipe.robust_form())]
        scales = board.fit_variants((recipe, best) for recipe in recipes)
        leaders = [
            c if c is best else self._improve(c, moves.SECOND_MOVES) for c in _contenders(scales)
        ]
        noisy = {leader: list(richer_noises(space, leader)) for leader in leaders}
        fitted = board.fit_variants((recipe, c) for c in leaders for recipe in noisy[c])
        if space.options.noise == "varying":
            if not fitted:
                raise FitError("No model with varying noise could be fitted. Try noise=constant.")
            return fitted
        bars = [(recipes, leader.evidence - NOISE_REACH) for leader, recipes in noisy.items()]
        richer = [
            c for recipes, bar in bars for c in fitted if c.recipe in recipes and c.evidence > bar
        ]
        return [*self.finalists, *richer]

    def _first(self) -> Candidate:
        """The fit to build on. An outlier can hide a curve, so heavy tails are judged here."""
        first = self.board.fit(*self.space.opening())
        if not (recipe := robust_alternative(self.space, first)):
            return first
        robust = self.board.fit(recipe, None)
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


def _is_vetoed(candidate: Candidate, best: Candidate) -> bool:
    """Whether it forecasts worse, on a table whose ties on a bound give density for nothing."""
    return bool(candidate.data.observed.on_bound.any()) and candidate.crps > VETO * best.crps


def _contenders(candidates: list[Candidate]) -> list[Candidate]:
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
    return list(dict.fromkeys([*plain[:MOST_CONTENDERS], *heavy[:MOST_CONTENDERS], *likeliest]))
