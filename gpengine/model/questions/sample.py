"""`sample`: joint draws of the response over some rows."""

from typing import Annotated, Any

from gpengine.model import arguments
from gpengine.model.forecaster import Forecaster, conditions_of
from gpengine.model.questions import fields
from gpengine.model.questions.question import question
from gpengine.model.results import Draws, TargetDraws, about, in_row_order

STREAMS_APART = 2**64
ROWS = [{"lab": "A", "temp_c": 36}, {"lab": "A", "temp_c": 37}]


@question({"rows": ROWS, "n_samples": 3, "seed": 1}, path="/samples")
def sample(
    forecaster: Forecaster,
    rows: Any,
    n_samples: Annotated[int, about("How many functions to draw.")] = 1,
    *,
    target: fields.Target = None,
    targets: fields.Targets = (),
    seed: Annotated[int | None, about("Repeats a draw. Made up if absent.")] = None,
    prior: Annotated[bool, about("Draw from the prior, not the posterior.")] = False,
    include_noise: Annotated[bool, about("Add measurement noise to each value.")] = False,
    allow_new_groups: fields.NewGroups = False,
    average_over: fields.AverageOver = (),
    units: fields.Units = None,
    sheet: fields.Sheet = None,
    sheet_columns: fields.SheetColumns = None,
    encoding: fields.Encoding = None,
) -> Draws:
    """Whole functions, each drawn jointly over all the rows.

    The draws of several `targets` are made apart from one another.
    """
    main, others = forecaster.of(target), forecaster.each_of(targets)
    table = main.read(rows, sheet=sheet, sheet_columns=sheet_columns, encoding=encoding)
    how = {"allow_new_groups": allow_new_groups, "average_over": average_over, "units": units}
    queries = {own: own.encode(table, include_noise, **how) for own in (main, *others.values())}
    seed, drawn = arguments.checked_seed(seed), {}
    arguments.check_draws(len(table), n_samples, forecaster.limits)
    arguments.check_values(len(table), n_samples * len(queries), "draws", forecaster.limits)
    for own, query in queries.items():
        # Each target has a stream of its own, whichever others are asked for.
        stream = seed + STREAMS_APART * list(own.siblings.values()).index(own)
        unit = query.target_unit
        draws = own.ensemble.draws(conditions_of(query), n_samples, stream, include_noise, prior)
        drawn[own] = unit.back(draws) if unit else draws
    by_target = {name: TargetDraws(drawn[own]) for name, own in others.items()}
    return Draws(drawn[main], seed, in_row_order(queries[main].warnings), by_target or None)
