"""From a table to a model: first everything that can be checked quickly, then the fit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

from gpengine.diagnostics.leaks import possible_leaks
from gpengine.fitted import check_size
from gpengine.kernels.base import Expression
from gpengine.limits import Limits
from gpengine.model import Model
from gpengine.model.description import describe_table
from gpengine.options import FitOptions
from gpengine.selection.conflicts import refuse_conflicts
from gpengine.selection.search import choose
from gpengine.selection.space import Space
from gpengine.storage.archive import pack, reading, unpack
from gpengine.storage.training_set import read_saved_table, write_table
from gpengine.tables import prepare, read_table

KIND = "gpengine plan"


@dataclass(frozen=True)
class Plan:
    """A fit that is known to be well posed. It can be stored, and run in another process."""

    space: Space
    limits: Limits

    def describe(self) -> dict[str, Any]:
        return describe_table(self.space.dataset)

    def run(self, progress: Callable[[float], None] | None = None) -> Model:
        report = progress or (lambda share: None)
        model = Model(choose(self.space, report), self.limits)
        report(1.0)
        return model

    def to_bytes(self) -> bytes:
        table, arrays = write_table(self.space.dataset, self.space.options)
        return pack(KIND, {"table": table}, arrays)

    @classmethod
    def from_bytes(cls, content: bytes, limits: Limits) -> Self:
        with reading():
            header, arrays = unpack(content, KIND, limits.max_model_bytes)
            return cls(Space(*read_saved_table(header["table"], arrays, limits)), limits)


def plan(table: Any, options: FitOptions, limits: Limits) -> Plan:
    space = Space(prepare(read_table(table, limits), options, limits), options)
    check_size(space.data, limits)
    refuse_conflicts(space)
    if leaks := possible_leaks(space.data, space.dataset.schema.target.column):
        space = Space(replace(space.dataset, warnings=(*space.dataset.warnings, *leaks)), options)
    return Plan(space, limits)


def fit(
    table: Any,
    target: str,
    *,
    progress: Callable[[float], None] | None = None,
    limits: Limits | None = None,
    **fields: Any,
) -> Model:
    """Fit a model of the `target` column.

    `table` is the path of a CSV file, a pandas or Polars frame, a dict of columns or a list of
    rows. `fields` are those of POST /models, such as `groups=["lab"]` or `kernel="rbf"`, and
    whatever they leave unsaid is inferred. `progress` is called with shares from 0 to 1.
    """
    if isinstance(fields.get("kernel"), Expression):
        fields["kernel"] = str(fields["kernel"])
    options = FitOptions.checked({"target": target, **fields})
    return plan(table, options, limits or Limits()).run(progress)
