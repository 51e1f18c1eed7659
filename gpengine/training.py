"""From a table to a model: first everything that can be checked quickly, then the fit."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, Unpack

from gpengine.errors import InputError, LimitError
from gpengine.fitted import LIBRARY_VERSION
from gpengine.kernels.base import Expression
from gpengine.limits import Limits
from gpengine.model import Model
from gpengine.model.description import describe_table
from gpengine.options import FitFields, FitOptions
from gpengine.planning import (
    Spaces,
    changes_nothing,
    extended_spaces,
    first_spaces,
    inspected_spaces,
    read_added,
    read_first,
)
from gpengine.selection.informing import choose_each
from gpengine.selection.space import Space
from gpengine.signatures import shows_fields
from gpengine.storage.saved_plan import read_plan, write_plan
from gpengine.tables import Revision, Table
from gpengine.tables.appending.retractions import changed_ids
from gpengine.tables.infer.inspection import Inspection, described, previewed
from gpengine.tables.several import inspect_each, joined_table, untried_by_all


@dataclass(frozen=True)
class Plan:
    """A fit that is known to be well posed. It can be stored, and run in another process."""

    spaces: Spaces
    limits: Limits

    @property
    def space(self) -> Space:
        """The first target's."""
        return self.spaces[0]

    def describe(self) -> dict[str, Any]:
        datasets = [space.dataset for space in self.spaces]
        return describe_table(datasets, self.space.options, LIBRARY_VERSION)

    def run(self, progress: Callable[[float], None] | None = None) -> Model:
        return Model(choose_each(self.spaces, self.limits, progress), self.limits)

    def to_bytes(self) -> bytes:
        return write_plan((own.dataset, own.options, own.start) for own in self.spaces)

    @classmethod
    def from_bytes(cls, content: bytes, limits: Limits) -> Self:
        """From a stored plan, or from a saved model as the plan that would fit it again."""
        return cls(tuple(Space(*own) for own in read_plan(content, limits)), limits)


def plan(table: Any, options: FitOptions, limits: Limits) -> Plan:
    return Plan(first_spaces(table, options, limits), limits)


class Update(NamedTuple):
    plan: Plan
    changed_ids: dict[str, list[str]]
    """By what became of them."""
    changes_nothing: bool


def plan_update(parent: bytes, table: Any, reading: Revision, limits: Limits) -> Update:
    """Plan a fit of the parent's rows and the table's. `parent` is a saved model or stored plan."""
    spaces, changed = Plan.from_bytes(parent, limits).spaces, dict[str, list[str]]()
    grown = extended_spaces(spaces, table, reading, limits)
    for old, new in zip(spaces, grown, strict=True):
        for change, ids in changed_ids(old.dataset, new.dataset).items():
            changed[change] = sorted({*changed.get(change, ()), *ids})
    return Update(Plan(grown, limits), changed, changes_nothing(spaces, grown))


def stored_table(parent: bytes, limits: Limits, untried: bool = False) -> Table:
    """The rows that a saved model or a stored plan was given: with results, or still untried."""
    datasets = [dataset for dataset, *_ in read_plan(parent, limits)]
    return (untried_by_all if untried else joined_table)(datasets)


def check(table: Any, options: FitOptions, limits: Limits, preview: int = 0) -> dict[str, Any]:
    """The roles, and every problem that would stop a fit."""
    found: dict[str, Any] = {
        "n_rows": 0,
        "columns": [],
        "target": None,
        "features": [],
        "warnings": [],
    }
    cells, each = None, []
    with _reported(found):
        cells = read_first(table, options, limits)
        each = inspect_each(cells, options.of_each_target(), limits)
        found |= each[0].describe()
        if len(each) > 1 or each[0].dataset is not None:
            found |= _as_checked(Plan(inspected_spaces(each, options, limits), limits))
    return _with_preview(found, cells, preview, each)


def check_update(
    parent: bytes, table: Any, reading: Revision, limits: Limits, preview: int = 0
) -> dict[str, Any]:
    """As `check`, for the table that the added rows would make."""
    held, cells = Plan.from_bytes(parent, limits), None
    found: dict[str, Any] = _as_checked(held) | {"columns": [], "warnings": []}
    with _reported(found):
        cells = read_added(held.space, table, reading, limits)
        found["columns"] = list(cells.columns)
        found |= _as_checked(Plan(extended_spaces(held.spaces, cells, reading, limits), limits))
    return _with_preview(found, cells, preview)


def _as_checked(planned: Plan) -> dict[str, Any]:
    own = planned.describe()
    shown = ("n_rows", "target", "targets", "features", "dose", "warnings")
    return {"valid": True, **{k: own[k] for k in shown if k in own}, **described(InputError([]))}


@contextmanager
def _reported(found: dict[str, Any]) -> Iterator[None]:
    """Puts a refusal in the report, unless it is for a limit."""
    try:
        yield
    except LimitError:
        raise
    except InputError as error:
        found |= {"valid": False, **described(error)}


def _with_preview(
    found: dict[str, Any], cells: Table | None, rows: int, each: Sequence[Inspection] = ()
) -> dict[str, Any]:
    if not rows:
        return found
    return found | {"preview": previewed(cells, rows, found["errors"], each) if cells else []}


@shows_fields(FitOptions)
def fit(
    table: Any,
    target: str | None = None,
    *,
    progress: Callable[[float], None] | None = None,
    limits: Limits | None = None,
    **fields: Unpack[FitFields],
) -> Model:
    """Fit a model of the `target` column, or of several `targets`.

    `table` is the path of a CSV, TSV or Excel file, a pandas or Polars frame, a dict of columns or
    a list of rows. `progress` is called with shares from 0 to 1. The other arguments are the fields
    of POST /models, and whatever they leave unsaid is inferred.
    """
    return plan(table, _options(target, fields), limits or Limits()).run(progress)


@shows_fields(FitOptions)
def validate(
    table: Any,
    target: str | None = None,
    *,
    limits: Limits | None = None,
    **fields: Unpack[FitFields],
) -> dict[str, Any]:
    """What `fit` would make of the table, without fitting, as POST /models/validate reports it."""
    return check(table, _options(target, fields), limits or Limits())


def _options(target: str | None, fields: FitFields) -> FitOptions:
    if isinstance(fields.get("kernel"), Expression):
        fields["kernel"] = str(fields["kernel"])
    return FitOptions.checked({**fields} if target is None else {"target": target, **fields})
