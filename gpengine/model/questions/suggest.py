"""`suggest`: from goals and a search space in the user's units to the next rows to run."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np

from gpengine.decisions import exploration
from gpengine.decisions.improvement import Improver, Pick
from gpengine.errors import Notice
from gpengine.model import arguments
from gpengine.model.forecaster import Forecaster
from gpengine.model.questions import fields, offers, rules
from gpengine.model.questions.aims import Aims, Objectives, Proposal
from gpengine.model.questions.offers import Offers, require_enough
from gpengine.model.questions.question import question
from gpengine.model.questions.search_space import SearchSpace
from gpengine.model.reader import Reader
from gpengine.model.results import Reply, about
from gpengine.numerics import Array
from gpengine.numerics.threads import blas_threads

SOME_CHANCE = 0.05  # of meeting the limits, for a run to be worth exploring
MOST_SHARINGS = 24
REPEAT = "These conditions were run before. A repeat is the best use of this run."


@dataclass(frozen=True, kw_only=True)
class Suggestion(Proposal):
    """Conditions to run, and what `predict` says of a measurement there."""

    expected_improvement: Annotated[
        float | None,
        about("What it adds to the runs before it. Null for `explore`, or with none to beat."),
    ]
    candidate: Annotated[int | None, about("Its row in `candidates`, counting from 1.")]
    warnings: tuple[Notice, ...]


@dataclass(frozen=True, kw_only=True)
class Batch(Reply):
    """The next experiments, the most valuable first."""

    suggestions: tuple[Suggestion, ...]
    warnings: tuple[Notice, ...]

    @property
    def rows(self) -> list[dict[str, Any]]:
        """Ready for `predict` or `pending` and, with their results added, for `update`."""
        return [dict(each.row) for each in self.suggestions]

    def __iter__(self) -> Iterator[Suggestion]:
        return iter(self.suggestions)

    def __len__(self) -> int:
        return len(self.suggestions)

    def __getitem__(self, index: int) -> Suggestion:
        return self.suggestions[index]


@question({"n": 2, "goal": "maximize", "fixed": {"lab": "A"}}, items="suggestions", to_run=True)
def suggest(
    forecaster: Forecaster,
    n: Annotated[int, about("How many runs to suggest.")] = 1,
    *,
    goal: Annotated[
        Literal["maximize", "minimize", "explore"] | float,
        about("`explore` learns the most. A number is a value to hit."),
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
    pending: Annotated[fields.OtherTable, about("Runs whose results are still to come.")] = None,
    coverage: fields.Coverage = 0.95,
    seed: fields.Seed = 0,
    allow_new_groups: fields.NewGroups = False,
    average_over: fields.AverageOver = (),
    units: fields.Units = None,
) -> Batch:
    """The next experiments: to maximise, minimise, hit a value, trade off or learn the most.

    Every run meets the constraints exactly. Whole numbers and constant sums are inferred from the
    table, and listed `candidates` are held only to the stated constraints. Other numbers are
    rounded to about a thousandth of their range, or to three figures in a dilution series. A trace
    of an ingredient is left out where that costs under 5% of the expected improvement.

    Where the levels of a factor were given ranges of their own, as drugs are given doses, each
    keeps to its own unless `bounds` names the column. A run differs from every other in a label or
    by up to 2% of some range, or else has the warning `repeat`.

    As a table, the answer is a sheet for the bench. It has a blank column for each result, and new
    ids if the model has them.
    """
    arguments.quantile_levels(coverage, None)
    n, seed = offers.check_count(n, forecaster.limits), arguments.checked_seed(seed)
    aims, widest = Aims(forecaster.of(target), goal, objectives, require, units), forecaster.widest
    offered = offers.listed_rows("candidates", candidates, widest)
    awaited = offers.listed_rows("pending", pending, widest)
    columns = offered.columns if offered else ()
    reader = Reader(widest, allow_new_groups, average_over, units, columns)
    space = SearchSpace(rules.Rules(reader, steps, sums, at_most, exclude), bounds, fixed, columns)
    rng = np.random.default_rng(seed)
    suggester = Suggester(aims, Offers(space, offered, rng), awaited, rng)
    return suggester.batch(n, space.shared(same_in_batch), coverage, seed)


class Suggester:
    """Answers one `suggest` request."""

    def __init__(self, aims: Aims, offered: Offers, pending: Any, rng: np.random.Generator) -> None:
        self._aims, self._offered, self._rng, space = aims, offered, rng, offered.space
        self._tested = space.reader.forecaster.data.replicates.conditions
        self._pending = offered.encode("pending", pending) if pending else self._tested[:0]
        self._rivals, self._awaited = (
            space.rivals(own, offered.pool) for own in (self._tested, self._pending)
        )

    def batch(self, n: int, shared: list[int], coverage: float, seed: int) -> Batch:
        offered, warnings = self._offered, tuple(self._offered.warnings())
        if shared and n > 1:
            offered.without(self._awaited)
            offered.keep_large_sets(shared, n)
            self._offered = offered = self._sharing(shared, n, seed)
        picks = self._picks(n, seed)
        rows = [offered.row(pick.x) for pick in picks]
        suggestions = []
        for pick, row, own in zip(
            picks, rows, self._aims.described(offered.reader, rows, coverage), strict=True
        ):
            if (self._rivals == pick.x).all(axis=1).any():
                own["warnings"] += (Notice("repeat", REPEAT),)
            gain = None if np.isnan(pick.gain) else pick.gain / self._aims.gain_unit
            suggestions.append(
                Suggestion(
                    row=row, **own, expected_improvement=gain, candidate=offered.place(pick.x)
                )
            )
        return Batch(suggestions=tuple(suggestions), warnings=warnings)

    def _sharing(self, shared: list[int], n: int, seed: int) -> Offers:
        """The runs that share the best run's values or, if those are too few, a next best's."""
        for count in (1, min(MOST_SHARINGS, len(self._offered.pool))):
            for pick in self._picks(count, seed):
                (some := copy(self._offered)).sharing(pick.x, shared)
                if len(some.pool) >= n:
                    return some
        return some

    def _picks(self, n: int, seed: int) -> list[Pick]:
        offered = self._offered
        offered.without(self._awaited)
        require_enough(len(offered.pool), n)
        picks = self._explore(offered.pool, n, seed) if self._aims.explores else self._improve(n)
        require_enough(len(picks), n)
        return picks

    def _explore(self, pool: Array, n: int, seed: int) -> list[Pick]:
        own, region, limits = self._aims.forecaster, self._offered.region, self._aims.specification
        if limits and (is_hopeful := limits.chance_at(pool) >= SOME_CHANCE).sum() >= n:
            pool = pool[is_hopeful]
        if (
            region is not None
            and len(apart := region.without_near_copies(pool, self._rivals, n)) >= n
        ):
            pool = apart
        ensemble, observed = own.ensemble.thinned(), own.data.observed
        rows = exploration.most_informative(ensemble, pool, self._pending, observed, n, seed)
        return [Pick(row, np.nan) for row in rows]

    def _improve(self, n: int) -> list[Pick]:
        utility, offered = self._aims.utility(self._rng, thinned=True), self._offered
        with blas_threads(len(self._tested)):
            rivals = utility.promising(offered.space.constrained(self._rivals, or_none=True))
            starts = utility.promising(self._tested)
            improver = Improver(utility.drawn(), utility.spread, rivals, self._awaited, self._rng)
            return list(improver.search(offered.pool, offered.region, starts, self._rivals, n))
