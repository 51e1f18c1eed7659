"""`best`: the conditions to use today, by what the model now believes."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from gpengine.decisions.improvement import Improver
from gpengine.errors import Notice
from gpengine.model import arguments
from gpengine.model.forecaster import Forecaster
from gpengine.model.questions import fields, offers, rules
from gpengine.model.questions.aims import Aims, Objectives, Proposal
from gpengine.model.questions.question import question
from gpengine.model.questions.search_space import SearchSpace
from gpengine.model.reader import Reader, refusal
from gpengine.model.results import Reply, about
from gpengine.numerics import Array

UNLIKELY = "Nothing is likely to meet `require`. These conditions are the best compromise."


@dataclass(frozen=True, kw_only=True)
class Optimum(Proposal):
    """Conditions to use, and what `predict` says of a measurement there."""

    warnings: tuple[Notice, ...]


@dataclass(frozen=True, kw_only=True)
class Best(Reply):
    """The optimum, or points along the trade-off front from the first objective's best down."""

    conditions: tuple[Optimum, ...]
    warnings: tuple[Notice, ...]


@question({"goal": "maximize", "fixed": {"lab": "A"}}, items="conditions")
def best(
    forecaster: Forecaster,
    n: Annotated[int, about("The most points to give along a front.")] = 10,
    *,
    goal: Annotated[
        Literal["maximize", "minimize"] | float, about("A number is a value to hit.")
    ] = "maximize",
    target: fields.Target = None,
    objectives: Objectives = None,
    require: fields.Require = None,
    bounds: offers.Bounds = None,
    fixed: fields.Fixed = None,
    steps: rules.StepsField = None,
    sums: rules.SumsField = None,
    at_most: rules.AtMostField = None,
    exclude: rules.ExcludeField = None,
    same_in_batch: rules.SameField = (),
    candidates: offers.Candidates = None,
    coverage: fields.Coverage = 0.95,
    seed: fields.Seed = 0,
    allow_new_groups: fields.NewGroups = False,
    average_over: fields.AverageOver = (),
    units: fields.Units = None,
) -> Best:
    """The best conditions on today's evidence, with their chance of meeting a specification."""
    arguments.quantile_levels(coverage, None)
    n = offers.check_count(n, forecaster.limits)
    rng = np.random.default_rng(arguments.checked_seed(seed))
    aims, widest = Aims(forecaster.of(target), goal, objectives, require, units), forecaster.widest
    if aims.explores:
        raise refusal("goal", "Exploring is for /suggest. Give maximize, minimize or a number.")
    listed = offers.listed_rows("candidates", candidates, widest)
    columns = listed.columns if listed else ()
    reader = Reader(widest, allow_new_groups, average_over, units, columns)
    space = SearchSpace(rules.Rules(reader, steps, sums, at_most, exclude), bounds, fixed, columns)
    offered = offers.Offers(space, listed, rng)
    offers.require_enough(len(offered.pool), 1)
    warnings = list(offered.warnings())
    if shared := space.shared(same_in_batch):
        offered.sharing(_front(aims, offered, 1, rng)[0], shared)
    rows = list(map(offered.row, _front(aims, offered, n if len(aims.goals) > 1 else 1, rng)))
    each = zip(rows, aims.described(reader, rows, coverage), strict=True)
    found = tuple(Optimum(row=row, **own) for row, own in each)
    if aims.specification and max(own.p_pass or 0 for own in found) < 0.5:
        warnings.append(Notice("unlikely_to_pass", UNLIKELY, field="require"))
    return Best(conditions=found, warnings=tuple(warnings))


def _front(aims: Aims, offered: offers.Offers, n: int, rng: np.random.Generator) -> Array:
    """Up to `n` rows that together dominate the most, and of which none dominates another."""
    utility, limits = aims.utility(rng, thinned=False), aims.specification
    tested = offered.reader.forecaster.data.replicates.conditions
    worth, none = utility.expected(limits.chance_at if limits else None), tested[:0]
    picks = Improver(worth, utility.spread, none, none, rng).search(
        offered.pool, offered.region, tested, none, min(n, len(offered.pool))
    )
    x = np.array([pick.x for pick in picks if pick.gain != 0])
    each = (
        aim.ensemble.figures(aim.observed.typical_at(x), True, np.empty(0))
        for aim in utility.objectives
    )
    merits = np.column_stack(
        [aim.merit(own.mean) for aim, own in zip(utility.objectives, each, strict=True)]
    )
    beats = (merits[:, None] >= merits).all(axis=2) & (merits[:, None] > merits).any(axis=2)
    kept = np.flatnonzero(~beats.any(axis=0))
    return x[kept[np.argsort(-merits[kept, 0], kind="stable")]]
