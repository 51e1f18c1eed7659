"""Signatures for `help` to show, where a function takes its fields as keyword arguments."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel

Function = TypeVar("Function", bound=Callable[..., Any])


def plain_signature(signature: inspect.Signature, *leading: str) -> inspect.Signature:
    """Without the annotations of its parameters, and with `leading` in place of the first."""
    first, *rest = (each.replace(annotation=each.empty) for each in signature.parameters.values())
    return signature.replace(parameters=[*(first.replace(name=name) for name in leading), *rest])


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
        described = [f"{name}: {field.description}" for name, field in fields.items()]
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", *described])
        return function

    return decorate
