"""The search over candidates: structure by evidence, then scales and noise by cross-validation."""

from collections.abc import Sequence

from gpengine.errors import FitError
from gpengine.selection import moves
from gpengine.selection.contest import OUT_OF_REACH, Contest, Entry
from gpengine.selection.noises import can_be_heavy_tailed, has_wild_rows, noises
from gpengine.selection.progress import Progress
from gpengine.selection.space import Space

VETO = 1.05  # a move that raises the held-out CRPS by this factor isn't built on
CONTENDER = 1.2  # a scale this far behind in held-out CRPS gets no more work
NOISE_REACH = 2.0  # of log evidence, that a richer noise model may lose and still compete
MOST_CONTENDERS = 3
CLEARLY_ROBUST = 5.0  # of log evidence


class Search:
    def __init__(self, space: Space, contest: Contest, progress: Progress, share: float) -> None:
        self.space, self.contest, self.progress, self.share = space, contest, progress, share
        self.finalists: dict[Entry, None] = {}

    def run(self) -> list[Entry]:
        space, contest = self.space, self.contest
        self.progress.head_for(self.share * (1 if space.is_settled else 0.5), steps=40)
        best = self._improve(self._opening(), moves.FIRST_MOVES)

        self.progress.head_for(self.share, steps=50)
        recipes = [best.recipe.but(**changes) for changes in space.observations]
        if best.recipe.likelihood == "student_t":
            recipes += [r.but(likelihood="student_t") for r in recipes if can_be_heavy_tailed(r)]
        scales = contest.enter((recipe, best) for recipe in recipes)
        leaders = [
            e if e is best else self._improve(e, moves.SECOND_MOVES) for e in _contenders(scales)
        ]
        noisy = {
            entry: [entry.recipe.but(**c) for c in noises(space, entry.trial)] for entry in leaders
        }
        fitted = contest.enter((recipe, entry) for entry in leaders for recipe in noisy[entry])
        if space.options.noise == "varying":
            if not fitted:
                raise FitError("No model with varying noise could be fitted. Try noise=constant.")
            return fitted
        bars = [(recipes, entry.evidence - NOISE_REACH) for entry, recipes in noisy.items()]
        richer = [
            e for recipes, bar in bars for e in fitted if e.recipe in recipes and e.evidence > bar
        ]
        return [*self.finalists, *richer]

    def _opening(self) -> Entry:
        """One wild row can hide a curve from a Gaussian fit, so heavy tails are judged first."""
        first = self.contest.open(*self.space.opening())
        if not has_wild_rows(self.space, first.trial):
            return first
        robust = self.contest.open(first.recipe.but(likelihood="student_t"), None)
        return robust if robust.evidence > first.evidence + CLEARLY_ROBUST else first

    def _improve(self, best: Entry, sequence: Sequence[moves.Move]) -> Entry:
        """Greedy, by evidence. Near misses stay in the running for a weight."""
        tried = [best]
        for move in sequence:
            attempts = (
                (best.recipe.but(**changes), best) for changes in move(self.space, best.trial)
            )
            rivals = self.contest.enter(attempts, prune=True)
            tried += rivals
            better = [e for e in rivals if e.evidence > best.evidence and not _is_gamed(e, best)]
            best = max(better, key=lambda entry: entry.evidence, default=best)
        self.finalists |= {e: None for e in tried if e.evidence > best.evidence - OUT_OF_REACH}
        return best


def _is_gamed(entry: Entry, best: Entry) -> bool:
    """Ties on a bound let a flexible structure gain density without forecasting any better."""
    return bool(entry.trial.data.observed.on_bound.any()) and entry.crps > VETO * best.crps


def _contenders(entries: list[Entry]) -> list[Entry]:
    """The best by held-out CRPS, and the most probable of those whose evidence is comparable."""
    if len(entries) == 1:
        return entries
    ranked = sorted(entries, key=lambda entry: entry.crps)
    close = [entry for entry in ranked if entry.crps <= CONTENDER * ranked[0].crps]
    # A heavy tail may only be standing in for varying noise, so it takes no other's place.
    heavy = [entry for entry in close if entry.recipe.likelihood == "student_t"]
    plain = [entry for entry in close if entry not in heavy]
    densities = [entry for entry in entries if entry.sample_space == "density"]
    likeliest = sorted(densities, key=lambda entry: entry.evidence)[-1:]
    return list(dict.fromkeys([*plain[:MOST_CONTENDERS], *heavy[:MOST_CONTENDERS], *likeliest]))
