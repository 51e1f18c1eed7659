"""A question: one function, whose signature gives its request and its reply."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, is_dataclass
from functools import cached_property
from types import NoneType
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Generic,
    ParamSpec,
    Protocol,
    TypeVar,
    get_args,
    get_type_hints,
    overload,
)

from pydantic import BaseModel, ConfigDict, TypeAdapter, create_model

from gpengine.model.forecaster import Forecaster
from gpengine.model.questions.fields import AS_TABLE
from gpengine.signatures import described

Fields = ParamSpec("Fields")
Answer = TypeVar("Answer")

ROWS = "rows: Any table that `fit` takes, or one row as a dict."


class _Local(Protocol):
    _forecaster: Forecaster


@dataclass(frozen=True)
class Question(Generic[Fields, Answer]):
    answer: Callable[Concatenate[Forecaster, Fields], Answer]
    """It returns a `Reply`, or a list of them. A parameter `rows` is the request's own table."""
    example: Mapping[str, Any]
    """Fields that work on the docs page's model, of `viability` by `lab` and `temp_c`."""
    path: str
    items: str | None
    """The reply's key for its list of answers, each with its `row`, if it has one."""
    row: Mapping[str, str]
    """What labels a lone answer in a table."""
    shows_rows: bool
    """Whether its reply quotes training rows, which not every key may read."""
    to_run: bool
    """Whether its answers are runs for the bench, whose sheet needs columns for their results."""

    @property
    def name(self) -> str:
        return self.answer.__name__

    @property
    def description(self) -> str:
        return inspect.getdoc(self.answer) or ""

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.answer)

    @property
    def takes_rows(self) -> bool:
        return "rows" in self.signature.parameters

    @property
    def needs_rows(self) -> bool:
        return self.takes_rows and self.signature.parameters["rows"].default is not None

    @cached_property
    def request(self) -> type[BaseModel]:
        """The fields as JSON, less `rows`. Their values are for `answer` to check."""
        _, *parameters = self.signature.parameters.values()
        fields: dict[str, Any] = {
            each.name: (each.annotation, ... if each.default is each.empty else each.default)
            for each in parameters
            if each.name != "rows"
        }
        config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)
        return create_model(self.name, __config__=config, **fields)

    @property
    def tables(self) -> list[str]:
        """The fields that hold further tables."""
        return [name for name, f in self.request.model_fields.items() if AS_TABLE in f.metadata]

    @cached_property
    def estimates(self) -> dict[str, list[str]]:
        """The fields of each listed answer that are objects or null, with their own fields."""
        listed = get_args(self.signature.return_annotation)
        return {
            name: list(get_type_hints(own))
            for name, hint in (get_type_hints(listed[0]) if listed else {}).items()
            for own in get_args(hint)
            if is_dataclass(own) and NoneType in get_args(hint)
        }

    def reply(self, forecaster: Forecaster, fields: Mapping[str, Any]) -> dict[str, Any]:
        """The answer as JSON."""
        found: Any = self.answer(forecaster, **fields)  # type: ignore[call-arg]
        if self.items and isinstance(found, list):
            return {self.items: [each.to_dict() for each in found]}
        return found.to_dict()

    def parse(self, reply: Mapping[str, Any]) -> Answer:
        """The answer, from its JSON. Keys that a later service adds are no error."""
        is_list = self.items and not isinstance(self.signature.return_annotation, type)
        return self._parser.validate_python(reply[self.items or ""] if is_list else reply)

    def describe(self, method: Callable[..., Any], owner: type, leading: Sequence[str]) -> None:
        """Give a method this question's name, text and fields, after its `leading` parameters."""
        hints = get_type_hints(self.answer)
        first, *own = (
            each.replace(annotation=hints[name]) for name, each in self.signature.parameters.items()
        )
        before = [first.replace(name=name, annotation=first.empty) for name in leading]
        vars(method)["__signature__"] = self.signature.replace(parameters=[*before, *own])
        del hints[first.name]
        method.__annotations__, method.__name__ = hints, self.name
        method.__qualname__ = f"{owner.__name__}.{self.name}"
        fields = [*[ROWS] * self.takes_rows, *described(self.request.model_fields)]
        method.__doc__ = "\n".join([self.description, "", *fields])

    @cached_property
    def _parser(self) -> TypeAdapter[Answer]:
        return TypeAdapter(self.signature.return_annotation)

    if TYPE_CHECKING:  # What an editor shows: a client's method takes the model first.

        @overload
        def __get__(self, asker: _Local, owner: Any) -> Callable[Fields, Answer]: ...
        @overload
        def __get__(self, asker: Any, owner: Any) -> Callable[Concatenate[Any, Fields], Answer]: ...
        def __get__(self, asker: Any, owner: Any) -> Any: ...


def question(
    example: Mapping[str, Any],
    *,
    path: str | None = None,
    items: str | None = None,
    row: Mapping[str, str] = {},
    shows_rows: bool = False,
    to_run: bool = False,
) -> Callable[[Callable[Concatenate[Forecaster, Fields], Answer]], Question[Fields, Answer]]:
    """Make a question of a function. Its route is its name, unless `path` gives another."""
    return lambda answer: Question(
        answer, example, path or f"/{answer.__name__}", items, row, shows_rows, to_run
    )
