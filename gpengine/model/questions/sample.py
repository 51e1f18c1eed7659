"""`sample`: joint draws of the response over some rows."""

from typing import Annotated, Any

from gpengine.model import arguments
from gpengine.model.forecaster import Forecaster, conditions_of
from gpengine.model.questions import fields
from gpengine.model.questions.question import question
from gpengine.model.results import Draws, about, in_row_order

ROWS = [{"lab": "A", "temp_c": 36}, {"lab": "A", "temp_c": 37}]


@question({"rows": ROWS, "n_samples": 3, "seed": 1}, path="/samples")
def sample(
    forecaster: Forecaster,
    rows: Any,
    n_samples: Annotated[int, about("How many functions to draw.")] = 1,
    *,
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
    """Whole functions, each drawn jointly over all the rows."""
    query = forecaster.encode(
        forecaster.read(rows, sheet=sheet, sheet_columns=sheet_columns, encoding=encoding),
        include_noise,
        allow_new_groups=allow_new_groups,
        average_over=average_over,
        units=units,
    )
    seed, unit = arguments.checked_seed(seed), query.target_unit
    arguments.check_draws(len(query.x), n_samples, forecaster.limits)
    draws = forecaster.ensemble.draws(conditions_of(query), n_samples, seed, include_noise, prior)
    return Draws(unit.back(draws) if unit else draws, seed, in_row_order(query.warnings))
