"""From a table to a model: first everything that can be checked quickly, then the fit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, Unpack

from gpengine.errors import InputError, LimitError
from gpengine.fitted import LIBRARY_VERSION
from gpengine.kernels.base import Expression
from gpengine.limits import Limits
from gpengine.model import Model
from gpengine.model.description import describe_table
from gpengine.options import FitFields, FitOptions
from gpengine.planning import checked_space, extended_space, first_space, read_added
from gpengine.selection.choosing import choose
from gpengine.selection.space import Space
from gpengine.signatures import shows_fields
from gpengine.storage.saved_plan import read_plan, write_plan
from gpengine.tables import (
    Revision,
    Sought,
    Table,
    inspect,
    read_table,
    untried_table,
)
from gpengine.tables.appending.retractions import changed_ids
from gpengine.tables.export import download_table
from gpengine.tables.infer.inspection import Inspection, previewed


@dataclass(frozen=True)
class Plan:
    """A fit that is known to be well posed. It can be stored, and run in another process."""

    space: Space
    limits: Limits

    def describe(self) -> dict[str, Any]:
        return describe_table(self.space.dataset, self.space.options, LIBRARY_VERSION)

    def run(self, progress: Callable[[float], None] | None = None) -> Model:
        return Model(choose(self.space, self.limits, progress), self.limits)

    def to_bytes(self) -> bytes:
        return write_plan(self.space.dataset, self.space.options, self.space.start)

    @classmethod
    def from_bytes(cls, content: bytes, limits: Limits) -> Self:
        """From a stored plan, or from a saved model as the plan that would fit it again."""
        return cls(Space(*read_plan(content, limits)), limits)


def plan(table: Any, options: FitOptions, limits: Limits) -> Plan:
    return Plan(first_space(table, options, limits), limits)


class Update(NamedTuple):
    plan: Plan
    changed_ids: dict[str, list[str]]
    """By what became of them."""
    changes_nothing: bool


def plan_update(parent: bytes, table: Any, reading: Revision, limits: Limits) -> Update:
    """Plan a fit of the parent's rows and the table's. `parent` is a saved model or stored plan."""
    space = Plan.from_bytes(parent, limits).space
    grown = extended_space(space, table, reading, limits)
    old, new = space.dataset, grown.dataset
    return Update(Plan(grown, limits), changed_ids(old, new), new.is_same_as(old))


def stored_table(parent: bytes, limits: Limits, untried: bool = False) -> Table:
    """The rows that a saved model or a stored plan was given: with results, or still untried."""
    return (untried_table if untried else download_table)(read_plan(parent, limits)[0])


def check(table: Any, options: FitOptions, limits: Limits, preview: int = 0) -> dict[str, Any]:
    """The roles, and every problem that would stop a fit."""
    found: dict[str, Any] = {
        "n_rows": 0,
        "columns": [],
        "target": None,
        "features": [],
        "warnings": [],
    }
    cells = None
    try:
        cells = read_table(table, limits, Sought.of(options, options))
        inspection = inspect(cells, options, limits)
        found = inspection.describe()
        if inspection.dataset is not None:
            warnings = checked_space(inspection.dataset, options, limits).dataset.warnings
            found["warnings"] = [warning.to_dict() for warning in warnings]
    except LimitError:
        raise
    except InputError as error:
        found |= {
            "valid": False,
            "errors": [e.to_dict() for e in error.errors],
            "total": error.total,
        }
    if preview:
        found["preview"] = previewed(cells, preview, found["errors"]) if cells else []
    return found


def check_update(
    parent: bytes, table: Any, reading: Revision, limits: Limits, preview: int = 0
) -> dict[str, Any]:
    """As `check`, for the table that the added rows would make."""
    space, cells = Plan.from_bytes(parent, limits).space, None
    dataset, error = space.dataset, None
    try:
        cells = read_added(space, table, reading, limits)
        dataset = extended_space(space, cells, reading, limits).dataset
    except LimitError:
        raise
    except InputError as refusal:
        error = refusal
    found = Inspection(
        tuple(cells.columns) if cells else (),
        len(dataset.y),
        dataset.schema.target,
        [feature.describe() for feature in dataset.schema.features],
        [] if error else list(dataset.warnings),
        error,
        None if error else dataset,
    ).describe()
    if preview:
        found["preview"] = previewed(cells, preview, found["errors"]) if cells else []
    return found


@shows_fields(FitOptions)
def fit(
    table: Any,
    target: str,
    *,
    progress: Callable[[float], None] | None = None,
    limits: Limits | None = None,
    **fields: Unpack[FitFields],
) -> Model:
    """Fit a model of the `target` column.

    `table` is the path of a CSV, TSV or Excel file, a pandas or Polars frame, a dict of columns or
    a list of rows. `progress` is called with shares from 0 to 1. The other arguments are the fields
    of POST /models, and whatever they leave unsaid is inferred.
    """
    return plan(table, _options(target, fields), limits or Limits()).run(progress)


@shows_fields(FitOptions)
def validate(
    table: Any, target: str, *, limits: Limits | None = None, **fields: Unpack[FitFields]
) -> dict[str, Any]:
    """What `fit` would make of the table, without fitting, as POST /models/validate reports it."""
    return check(table, _options(target, fields), limits or Limits())


def _options(target: str, fields: FitFields) -> FitOptions:
    if isinstance(fields.get("kernel"), Expression):
        fields["kernel"] = str(fields["kernel"])
    return FitOptions.checked({"target": target, **fields})
