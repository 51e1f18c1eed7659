"""What a table turned out to be, whether or not a model can be fitted to it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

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
    used: NDArray[np.int64] | None = None
    """The numbers of the rows that would be used, once that is known."""

    def describe(self) -> dict[str, Any]:
        target, error = self.target, self.error or InputError([])
        return {
            "valid": self.dataset is not None,
            "n_rows": self.n_rows,
            "columns": list(self.columns),
            "target": None if target is None else target.model_dump(mode="json", exclude_none=True),
            "features": self.features,
            "warnings": [warning.to_dict() for warning in self.warnings],
            **described(error),
        }


def described(error: InputError) -> dict[str, Any]:
    errors = [problem.to_dict() for problem in error.errors]
    return {"errors": errors, "total": error.total, "faulty_rows": error.rows}


def previewed(
    table: Table, first: int, problems: list[dict[str, Any]], each: Sequence[Inspection]
) -> list[dict[str, Any]]:
    """The first rows, those with a problem, and the first that `each` target leaves out."""
    left_out = set[int]()
    if used := [own.used for own in each if own.used is not None]:
        left_out = set(np.setdiff1d(np.arange(len(table)) + 1, np.concatenate(used)).tolist())
    faulty = {problem.get("row", 1) for problem in problems}
    rows = {*range(1, first + 1), *faulty, *sorted(left_out)[:first]}

    def shown(row: int) -> dict[str, Any]:
        own = (column[row - 1] for column in table.columns.values())
        return {
            "row": row,
            "line": table.line_of(row - 1, None),
            "cells": ["" if is_null(cell) else shorten(as_text(cell)) for cell in own],
            "left_out": row in left_out and row - 1 not in table.misshapen,
        }

    return [shown(row) for row in sorted(rows) if row <= len(table)]


def as_error(problems: Problems) -> InputError | None:
    try:
        problems.raise_any()
    except InputError as error:
        past_limit = any(problem.code == "too_many_levels" for problem in error.errors)
        return LimitError(error.errors, error.total) if past_limit else error
    return None
