"""pydantic's errors, reworded as problems that name a request field."""

import math
import reprlib
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from gpengine.errors import MOST_PROBLEMS

LONGEST_ECHO = 200
# pydantic lists all its errors or none, and a large body can hold millions.
MOST_TO_LIST = 10_000

Shape = TypeVar("Shape", bound=BaseModel)


class FieldError(Exception):
    def __init__(self, cause: ValidationError) -> None:
        super().__init__("The request's fields are not valid.")
        if cause.error_count() > MOST_TO_LIST:
            self.total = cause.error_count()
            self.errors = [{"code": "invalid_body", "message": "Too many faults to list."}]
            return
        found = _one_for_each_field([locate(error) for error in cause.errors(include_url=False)])
        self.total = len(found)
        self.errors = found[:MOST_PROBLEMS]


def validate(fields: dict[str, Any], shape: type[Shape], strict: bool | None = None) -> Shape:
    """Raises its own error, so that a ValidationError from a bug is never blamed on a client."""
    try:
        return shape.model_validate(fields, strict=strict)
    except ValidationError as error:
        raise FieldError(error) from None


def locate(error: Mapping[str, Any]) -> dict[str, Any]:
    message = error["msg"].removeprefix("Value error, ").rstrip(".") + "."
    if not error["loc"]:
        return {"code": "invalid_field", "message": message}
    field = str(error["loc"][0])[:LONGEST_ECHO]
    found: dict[str, Any]
    match error["type"]:
        case "missing":
            found = {"code": "missing_field", "message": f"The field {field!r} is required."}
        case "extra_forbidden":
            found = {"code": "unknown_field", "message": f"There is no field {field!r}."}
        case kind:
            code = "invalid_name" if kind == "invalid_name" else "invalid_field"
            found = {"code": code, "message": f"{field}: {message}", "value": _echo(error["input"])}
    return found | {"field": field}


def _one_for_each_field(problems: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A field that may have several types fails once for each, which is still one problem."""
    merged: dict[str | None, dict[str, Any]] = {}
    for found in problems:
        first = merged.setdefault(found.get("field"), found)
        other_way = found["message"].removeprefix(f"{found.get('field')}: ")
        if other_way not in first["message"]:
            first["message"] += f" Or: {other_way}"
    return list(merged.values())


def _echo(value: object) -> object:
    """The offending value, short and fit for JSON."""
    if isinstance(value, str):
        return value[:LONGEST_ECHO]
    if isinstance(value, int | float) and abs(value) < 2**53 and math.isfinite(value):
        return value
    return None if value is None else reprlib.repr(value)
