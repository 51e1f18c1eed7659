"""Which of the search's finalists make up the mixture, and how much each one counts."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
from scipy.special import expit

from gpengine.fitted import MOST_MEMBERS
from gpengine.fitting.candidate import Candidate
from gpengine.gp.recipe import NO_RESPONSE, Recipe
from gpengine.predictive.scores import crps_products
from gpengine.selection.stacking import LEAST_WEIGHT, stack

MOST_STACKED = MOST_MEMBERS - 2  # which leaves places for "no response" and a plateau
# Handicaps, in rows' worth of CRPS. The best of many is flattered by the rows that chose it.
BEHIND, FAR, FAR_BEHIND = 0.8, 10.0, 0.3  # for each unit of log evidence: up to FAR, and past it
SEARCHED, SEARCHED_ROWS = 7.0, 30  # for a shape that the search picked, fading past so many rows
VARYING = 3.0  # for a shape of noise, which held-out forecasts don't unlearn
TEMPERING = 0.5  # on log evidence, since a few rows of noise can mimic a curve closely
ENOUGH = 0.08  # of weight, to show in a 95% interval; more would only flatten the mean

Weights = dict[Candidate, float]
"""Heaviest first."""


def weigh(
    finalists: Sequence[Candidate],
    generalists: Collection[Recipe],
    most: int,
    average: Callable[[Candidate], Candidate] | None,
) -> Weights:
    """The members, with their weights. `generalists` are the recipes that weren't searched for.

    With `average`, those chosen at their peaks are averaged over θ, and then weighed again.
    """
    weights = _stacked(finalists, generalists, most)
    floors = _share_of_noise(finalists) if most == MOST_STACKED else {}
    if average:
        drawn = {candidate: average(candidate) for candidate in weights | floors}
        weights = _stacked([drawn[candidate] for candidate in weights], generalists, most)
        floors = {drawn[candidate]: floor for candidate, floor in floors.items()}
    short = {c: floor for c, floor in floors.items() if floor > weights.get(c, 0)}
    others = {c: weight for c, weight in weights.items() if c not in short}
    scale = (1 - sum(short.values())) / sum(others.values())
    return _in_order({c: scale * weight for c, weight in others.items()} | short)


def _stacked(finalists: Sequence[Candidate], generalists: Collection[Recipe], most: int) -> Weights:
    first, rows = finalists[0], len(finalists[0].scored_rows)
    if len(finalists) == 1:
        return {first: 1.0}
    behind = np.array([_behind(each, finalists) for each in finalists])
    handicaps = BEHIND * np.minimum(behind, FAR) + FAR_BEHIND * np.maximum(behind - FAR, 0)
    handicaps += [
        SEARCHED * min(SEARCHED_ROWS / rows, 1) * (each.recipe not in generalists)
        + VARYING * (each.recipe.noise == "varying")
        for each in finalists
    ]
    products = crps_products(first.results, [each.quantiles for each in finalists])
    weights = stack(products, handicaps, rows, most)
    return _in_order(dict(zip(finalists, weights.tolist(), strict=True)))


def _share_of_noise(finalists: Sequence[Candidate]) -> Weights:
    """The least weight for "no response", which its held-out score alone would seldom earn it.

    Rows of noise that happen to lie on a curve also forecast one another well.
    """
    for level in (each for each in finalists if each.recipe.kernel == NO_RESPONSE):
        if (share := float(expit(-TEMPERING * _behind(level, finalists)))) >= LEAST_WEIGHT:
            return {level: min(share, ENOUGH)}
    return {}


def _in_order(weights: Weights) -> Weights:
    return {c: weights[c] for c in sorted(weights, key=lambda c: -weights[c]) if weights[c]}


def _behind(candidate: Candidate, finalists: Sequence[Candidate]) -> float:
    """Its gap to the best comparable evidence. One flattered by plug-in noise sets no bar."""
    spaces = (candidate.sample_space, candidate.outcomes)
    return max(c.evidence for c in finalists if c.sample_space in spaces) - candidate.evidence
