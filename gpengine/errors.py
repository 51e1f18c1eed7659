"""What can go wrong, and where.

GPEngineError
├── InputError       the table, a field or a row can't be used; `errors` locates each problem
│   ├── LimitError   the input is past a stated limit
│   └── FormatError  a saved model is damaged, or comes from a later release
└── FitError         the input was valid, but no model could be fitted to it
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

MOST_PROBLEMS = 100
MOST_IN_MESSAGE = 10


@dataclass(frozen=True)
class Notice:
    """One problem or warning. `row` counts data rows from 1, and `line` the lines of a file."""

    code: str
    message: str
    row: int | None = None
    line: int | None = None
    column: str | None = None
    value: str | float | bool | None = None
    min: float | None = None
    max: float | None = None
    field: str | None = None
    """The argument at fault, where several hold rows or columns."""

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def __str__(self) -> str:
        return self.message if self.row is None else f"Row {self.row}: {self.message}"


class GPEngineError(Exception):
    """The base of every error that gpengine raises on purpose."""


class InputError(GPEngineError, ValueError):
    """`errors` holds the first problems found, and `total` counts them all."""

    def __init__(self, errors: Iterable[Notice], total: int | None = None) -> None:
        found = tuple(errors)
        self.errors = found[:MOST_PROBLEMS]
        self.total = len(found) if total is None else total
        super().__init__(self.errors, self.total)

    @classmethod
    def of(cls, code: str, message: str, **where: Any) -> Self:
        return cls([Notice(code, message, **where)])

    def __str__(self) -> str:
        lines = [str(problem) for problem in self.errors[:MOST_IN_MESSAGE]]
        if self.total > len(lines):
            lines.append(f"... and {self.total - len(lines)} more.")
        return "\n".join(lines)


class LimitError(InputError):
    """The input is past a stated limit."""


class FormatError(InputError):
    """A saved model is damaged, or comes from a later release."""


class FitError(GPEngineError):
    """The input was valid, but no model could be fitted to it."""
