"""Keeps a clear trend going beyond the data.

Held-out rows lie inside the tested ranges, where a line and a curve that soon levels off forecast
alike. So their scores can't choose between the two, and a mixture of both would doubt every trend.
"""

from collections.abc import Sequence

from gpengine.fitting.candidate import Candidate
from gpengine.gp.recipe import NO_RESPONSE, PLANE

CLEAR_TREND = 5.0  # of log evidence, by which a plane must beat no response at all
# A bend is plainly worth having if it saves this share of the held-out CRPS, and this many rows'.
WORTH_BENDING, ROWS_OF_LUCK = 0.05, 3
NO_BEND = 3.0  # of log evidence: the best of dozens of curves gains this much on a plane by chance


def carrying_on(finalists: Sequence[Candidate], tried: Sequence[Candidate]) -> Sequence[Candidate]:
    """The finalists or, if a plane is as good as any curve, those that follow its trend."""
    for level in (each for each in tried if each.recipe.kernel == NO_RESPONSE):
        rivals = [each for each in tried if each.sample_space == level.sample_space]
        best = max(each.evidence for each in rivals)
        least = max(level.evidence + CLEAR_TREND, best - NO_BEND)
        if planes := [c for c in rivals if c.recipe.kernel == PLANE and c.evidence > least]:
            warped = min((plane.recipe.warped for plane in planes), key=len)
            kept = [c for c in finalists if c.recipe.has_linear_trend and c.recipe.warped <= warped]
            slack = max(WORTH_BENDING, ROWS_OF_LUCK / len(level.scored_rows))
            bar = (1 + slack) * min(each.crps for each in finalists)
            return kept if any(each.crps <= bar for each in kept) else finalists
    return finalists
