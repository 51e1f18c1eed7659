"""`design`: a first batch that fills the space, before there is any model."""

import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict

from gpengine.decisions.design import filling
from gpengine.errors import LimitError
from gpengine.gp.training_data import TrainingData
from gpengine.limits import Limits
from gpengine.model import arguments
from gpengine.model.forecaster import Forecaster
from gpengine.model.questions import fields, offers, rules
from gpengine.model.questions.search_space import SearchSpace
from gpengine.model.reader import Reader, is_blank, number, refusal
from gpengine.model.results import about
from gpengine.numerics import Array
from gpengine.options import FitOptions
from gpengine.predictive.ensemble import Ensemble
from gpengine.signatures import shows_fields
from gpengine.tables import Dataset, Feature, Schema, Target
from gpengine.tables.cells import fold, quote
from gpengine.tables.files.sources import is_column
from gpengine.tables.values.labels import read_labels
from gpengine.tables.values.numerals import Status, read_numbers

MOST_RUNS, POOL = 1_000, 4_096
WIDE_RATIO = 100  # of a range's ends, from which it is filled on a log scale
PLACEHOLDERS = 9  # rows, which show a range's scale


class DesignFields(BaseModel):
    """The space to fill, and what each run must meet.

    `bounds` has two numbers for a range, more for the allowed values, or labels. A range above 0
    that spans a factor of 100 or more is filled on a log scale. `n` is at most 1,000.
    """

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)

    bounds: Annotated[
        fields.Lists, about('Each column\'s range, labels or allowed values: `{"temp": [30, 40]}`.')
    ]
    n: Annotated[int, about("How many runs.")]
    fixed: fields.Fixed = None
    steps: rules.StepsField = None
    sums: rules.SumsField = None
    at_most: rules.AtMostField = None
    exclude: rules.ExcludeField = None
    same_in_batch: rules.SameField = ()
    results: Annotated[fields.Columns, about("Blank columns to add, for the results.")] = ()
    seed: fields.Seed = 0


@shows_fields(DesignFields)
def design(
    bounds: Mapping[str, Sequence[Any]],
    n: int,
    *,
    fixed: Mapping[str, Any] | None = None,
    steps: Mapping[str, Any] | None = None,
    sums: Sequence[Mapping[str, Any]] | None = None,
    at_most: Sequence[Mapping[str, Any]] | None = None,
    exclude: Sequence[Mapping[str, Any]] | None = None,
    same_in_batch: Sequence[str] = (),
    results: Sequence[str] = (),
    seed: int = 0,
    limits: Limits | None = None,
) -> list[dict[str, Any]]:
    """A first batch of runs that fills the space, and meets the constraints."""
    limits, rng = limits or Limits(), np.random.default_rng(arguments.checked_seed(seed))
    n = offers.check_count(n, Limits(max_suggestions=MOST_RUNS))
    if not isinstance(bounds, Mapping) or not bounds or not isinstance(fixed, Mapping | None):
        raise refusal("bounds", "bounds must give each column's [lowest, highest], or its labels.")
    given = [*bounds.items(), *((name, [cell]) for name, cell in (fixed or {}).items())]
    results = [results] if isinstance(results, str) else list(results)
    if len(given) + len(results) > limits.max_columns:
        message = f"A design may have at most {limits.max_columns} columns (max_columns)."
        raise LimitError.of("too_many_columns", message, field="bounds", max=limits.max_columns)
    columns = [_column(name, cells, limits) for name, cells in given]
    names = [*(feature.column for feature, _ in columns), *results]
    if len({fold(name) for name in names if isinstance(name, str)} - {""}) < len(names):
        raise refusal("bounds", "Name each column once, in `bounds`, `fixed` or `results`.")
    reader = Reader(_with_no_results(columns, limits), False, (), None)
    lists = {f.column: own.tolist() for f, own in columns if not f.levels and len(own) > 2}
    ends = {f.column: f.levels or [f.min, f.max] for f, _ in columns}
    stepped = lists | reader.by_column("steps", steps)
    space = SearchSpace(
        rules.Rules(reader, stepped, sums, at_most, exclude), ends, None, (), infers=False
    )
    offered = offers.Offers(space, None, rng, POOL)
    if shared := space.shared(same_in_batch):
        offered.keep_large_sets(shared, n)
        positions = offered.pool[:, shared] / (np.ptp(offered.pool[:, shared], axis=0) + 1e-300)
        middle = np.abs(positions - np.median(positions, axis=0)).sum(axis=1).argmin()
        offered.sharing(offered.pool[middle], shared)
    offers.require_enough(len(offered.pool), n)
    assert offered.region is not None
    runs = rng.permutation(filling(offered.region, rng.permutation(offered.pool), n))
    return [offered.row(run) | dict.fromkeys(results) for run in runs]


def _column(name: Any, cells: Any, limits: Limits) -> tuple[Feature, Array]:
    """A column, with the values or the codes that were given for it."""
    is_sound = isinstance(name, str) and name.strip() and is_column(cells)
    if not is_sound or not 0 < len(cells) <= limits.max_levels or any(map(is_blank, cells)):
        message = f"{quote(name)} needs [lowest, highest], or a list of its labels or values."
        raise refusal("bounds", message)
    cells, own = list(cells), {"column": name.strip(), "reason": ""}
    numbers = read_numbers(cells)
    has_codes = any(isinstance(cell, str) and re.match(r"\s*0\d", cell) for cell in cells)  # 007
    if (numbers.status == Status.NUMBER).all() and not (numbers.percent.any() or has_codes):
        values = np.array(
            [
                number("bounds", c if isinstance(c, Real) else v)
                for c, v in zip(cells, numbers.values, strict=True)
            ]
        )
        if len(values) == 2 and values[0] > values[1]:
            raise refusal("bounds", f"The bounds of {quote(name)} must go from low to high.", name)
        return Feature(**own, role="numeric", min=values.min(), max=values.max()), np.unique(values)
    labels = read_labels(cells)
    if (labels.codes < 0).any():
        raise refusal("bounds", f"The labels of {quote(name)} must be text or numbers.", name)
    return Feature(**own, role="categorical", levels=labels.levels), np.arange(
        len(labels.levels), dtype=float
    )


def _with_no_results(columns: Sequence[tuple[Feature, Array]], limits: Limits) -> Forecaster:
    """A model that knows only its columns, so that requests are read as for any other."""
    x = []
    for feature, values in columns:
        is_wide = not feature.levels and 0 < WIDE_RATIO * values[0] <= values[-1]
        spaced = (np.geomspace if is_wide else np.linspace)(values[0], values[-1], PLACEHOLDERS)
        x.append(spaced.round() if feature.levels else spaced)
    features = tuple(feature for feature, _ in columns)
    name = "result" + "_" * max(len(feature.column) for feature in features)
    schema = Schema(target=Target(column=name, kind="real", reason=""), features=features)
    dataset = Dataset(
        schema, np.array(x).T, np.zeros(PLACEHOLDERS), None, np.arange(PLACEHOLDERS) + 1
    )
    ensemble, options = Ensemble((), np.empty(0), 0), FitOptions(target=name)
    return Forecaster(ensemble, dataset, TrainingData.of(dataset), options, limits)
