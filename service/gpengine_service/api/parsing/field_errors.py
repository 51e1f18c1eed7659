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
_TOO_MANY = {"code": "invalid_body", "message": "Too many faults to list."}

Shape = TypeVar("Shape", bound=BaseModel)


class FieldError(Exception):
    """A request's invalid fields: the first problems, and the count of them all."""

    def __init__(self, errors: list[dict[str, Any]], total: int) -> None:
        super().__init__("The request's fields are not valid.")
        self.errors, self.total = errors[:MOST_PROBLEMS], total


def validate(fields: dict[str, Any], shape: type[Shape], strict: bool | None = None) -> Shape:
    """Validate fields, or raise `FieldError`. A bare ValidationError is then always a bug."""
    if len(fields) > MOST_TO_LIST:  # nearly all are unknown, and each would cost an error
        raise FieldError([_TOO_MANY], len(fields))
    try:
        return shape.model_validate(fields, strict=strict)
    except ValidationError as error:
        if error.error_count() > MOST_TO_LIST:
            raise FieldError([_TOO_MANY], error.error_count()) from None
        found = _one_for_each_field([locate(each) for each in error.errors(include_url=False)])
        raise FieldError(found, len(found)) from None


def locate(error: Mapping[str, Any]) -> dict[str, Any]:
    """One of pydantic's errors, as a problem with a code and a field."""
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
    """Merge each field's problems, since a union fails once for each of its types."""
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
