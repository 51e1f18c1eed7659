"""What a table turned out to be, whether or not a model can be fitted to it."""

from dataclasses import dataclass, field
from typing import Any

from gpengine.errors import InputError, LimitError, Notice
from gpengine.tables.cells import as_text, is_null, shorten
from gpengine.tables.dataset import Dataset
from gpengine.tables.problems import Problems
from gpengine.tables.schema import Target
from gpengine.tables.table import Table


@dataclass(eq=False)
class Inspection:
    """What `inspect` found in a table, with either a `dataset` or an `error`."""

    columns: tuple[str, ...]
    n_rows: int
    """The rows that would be used."""
    target: Target | None = None
    features: list[dict[str, Any]] = field(default_factory=list)
    """Each as a `Feature` is described, or with only a role if no cell of it is usable."""
    warnings: list[Notice] = field(default_factory=list)
    error: InputError | None = None
    dataset: Dataset | None = None

    def describe(self) -> dict[str, Any]:
        target, error = self.target, self.error or InputError([])
        return {
            "valid": self.dataset is not None,
            "n_rows": self.n_rows,
            "columns": list(self.columns),
            "target": None if target is None else target.model_dump(mode="json", exclude_none=True),
            "features": self.features,
            "warnings": [warning.to_dict() for warning in self.warnings],
            "errors": [problem.to_dict() for problem in error.errors],
            "total": error.total,
        }


def previewed(table: Table, first: int, problems: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The first rows and those with a problem, as text in the order of the columns."""
    rows = {*range(1, first + 1), *(problem.get("row", 1) for problem in problems)}

    def cells(row: int) -> list[str]:
        own = (column[row - 1] for column in table.columns.values())
        return ["" if is_null(cell) else shorten(as_text(cell)) for cell in own]

    return [{"row": row, "cells": cells(row)} for row in sorted(rows) if row <= len(table)]


def as_error(problems: Problems) -> InputError | None:
    try:
        problems.raise_any()
    except InputError as error:
        past_limit = any(problem.code == "too_many_levels" for problem in error.errors)
        return LimitError(error.errors, error.total) if past_limit else error
    return None
