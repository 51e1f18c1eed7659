"""Signatures for `help` to show, where a function takes its fields as keyword arguments."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel
from pydantic.fields import FieldInfo

Function = TypeVar("Function", bound=Callable[..., Any])


def described(fields: Mapping[str, FieldInfo]) -> list[str]:
    """A docstring's line for each field that has a description."""
    return [f"{name}: {field.description}" for name, field in fields.items() if field.description]


def shows_fields(options: type[BaseModel]) -> Callable[[Function], Function]:
    """Show each of the fields, with its default and its description, in place of `**fields`."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        fields = {n: f for n, f in options.model_fields.items() if n not in signature.parameters}
        added = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=field.get_default(call_default_factory=True),
            )
            for name, field in fields.items()
        ]
        vars(function)["__signature__"] = signature.replace(parameters=[*own, *added])
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", *described(fields)])
        return function

    return decorate
