"""What `suggest`, `solve` and `compare` return."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gpengine.errors import Notice


@dataclass(frozen=True, kw_only=True)
class _Answer:
    def to_dict(self) -> dict[str, Any]:
        """As the HTTP API gives it."""
        return vars(self) | {"warnings": [each.to_dict() for each in vars(self)["warnings"]]}


@dataclass(frozen=True, kw_only=True)
class Suggestion(_Answer):
    """Conditions to run, and what `predict` says of a measurement there."""

    row: dict[str, Any]
    mean: float
    sd: float
    median: float
    lower: float
    upper: float
    expected_improvement: float | None
    """What it adds to the runs before it. None when exploring, or with nothing yet to beat."""
    candidate: int | None
    """Its row among the candidates, counting from 1."""
    warnings: tuple[Notice, ...]


@dataclass(frozen=True, kw_only=True)
class Batch(_Answer):
    """The next experiments, the most valuable first."""

    suggestions: tuple[Suggestion, ...]
    warnings: tuple[Notice, ...]

    @property
    def rows(self) -> list[dict[str, Any]]:
        """Ready for `predict` or `pending` and, with their results added, for `update`."""
        return [dict(each.row) for each in self.suggestions]

    def __iter__(self) -> Iterator[Suggestion]:
        return iter(self.suggestions)

    def __len__(self) -> int:
        return len(self.suggestions)

    def __getitem__(self, index: int) -> Suggestion:
        return self.suggestions[index]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"suggestions": [each.to_dict() for each in self]}


@dataclass(frozen=True, kw_only=True)
class Solution(_Answer):
    """Where one curve first crosses the value. A figure outside `min` to `max` is None."""

    row: dict[str, Any]
    median: float | None
    lower: float | None
    upper: float | None
    p_reached: float
    min: float
    max: float
    """With `min`, the range that was tested, and so searched."""
    warnings: tuple[Notice, ...]


@dataclass(frozen=True, kw_only=True)
class Comparison(_Answer):
    """Of a − b."""

    mean: float
    sd: float
    median: float
    lower: float
    upper: float
    p_greater: float
    """The chance that a is above b. A tie counts as half."""
    warnings: tuple[Notice, ...]
