"""What can go wrong, and where.

GPEngineError
├── InputError       the table, a field or a row can't be used; `errors` locates each problem
│   ├── LimitError   the input is past a stated limit
│   └── FormatError  a saved model is damaged, or comes from a later release
└── FitError         the input was valid, but no model could be fitted to it
"""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

MOST_PROBLEMS = 100
MOST_IN_MESSAGE = 10


@dataclass(frozen=True)
class Choice:
    """One way to read a table. Adding `fields` to the request takes it."""

    label: str
    fields: dict[str, Any] = field(hash=False)

    def added_to(self, request: Mapping[str, Any]) -> dict[str, Any]:
        """The request's fields with these added: lists are joined, and objects merged."""
        return _merged(request, self.fields)


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        return {**old, **{name: _merged(old.get(name), value) for name, value in new.items()}}
    if isinstance(new, list | tuple) and old is not None:
        return list(dict.fromkeys([*([old] if isinstance(old, str | int) else old), *new]))
    return new


@dataclass(frozen=True)
class Notice:
    """One problem or warning. `row` counts data rows from 1, and `line` the lines of a file."""

    code: str
    message: str
    row: int | None = None
    line: int | None = None
    column: str | None = None
    value: str | float | bool | None = None
    min: float | str | None = None
    max: float | str | None = None
    field: str | None = None
    """The argument at fault, where several hold rows or columns."""
    id: str | None = None
    """The row's entry in the id column."""
    choices: tuple[Choice, ...] = ()
    """The readings of an ambiguous table, or the ways to bring back what was left out."""

    def to_dict(self) -> dict[str, Any]:
        given = vars(self) | {"choices": [asdict(choice) for choice in self.choices] or None}
        return {name: value for name, value in given.items() if value is not None}

    def __str__(self) -> str:
        return self.message if self.row is None else f"Row {self.row}: {self.message}"


class GPEngineError(Exception):
    """The base of every error that gpengine raises on purpose."""


class InputError(GPEngineError, ValueError):
    """`errors` holds the first problems found, and `total` counts them all.

    `rows` has every row with a fault of its own. A question may point at one row of many, so
    leaving that row out is no answer, and it isn't among them.
    """

    def __init__(
        self, errors: Iterable[Notice], total: int | None = None, rows: Iterable[int] = ()
    ) -> None:
        found = tuple(errors)
        self.errors = found[:MOST_PROBLEMS]
        self.total = len(found) if total is None else total
        self.rows = sorted({*rows, *(e.row for e in found if e.row and not e.choices)})
        super().__init__(self.errors, self.total)

    @classmethod
    def of(cls, code: str, message: str, **where: Any) -> Self:
        return cls([Notice(code, message, **where)])

    def __str__(self) -> str:
        shown, lines = self.errors[:MOST_IN_MESSAGE], []
        for problem in shown:
            lines.append(str(problem))
            for choice in problem.choices:
                arguments = ", ".join(f"{name}={value!r}" for name, value in choice.fields.items())
                lines.append(f"  {choice.label}: {arguments}")
        if self.total > len(shown):
            lines.append(f"... and {self.total - len(shown)} more.")
        return "\n".join(lines)


class LimitError(InputError):
    """The input is past a stated limit."""


class FormatError(InputError):
    """A saved model is damaged, or comes from a later release."""


class FitError(GPEngineError):
    """The input was valid, but no model could be fitted to it."""
