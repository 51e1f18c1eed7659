"""Reading a form or a query string into a pydantic model, guided by its own JSON Schema."""

import functools
from collections.abc import Collection, Iterable
from typing import Any

from fastapi import Request
from pydantic import BaseModel
from pydantic_core import from_json
from starlette.datastructures import UploadFile

from gpengine.errors import Choice
from gpengine.tables.field_types import MOST_ENTRIES
from gpengine_service.api.parsing.bodies import FORM, require_media_type
from gpengine_service.api.parsing.field_errors import Shape, validate
from gpengine_service.errors import RequestError

FILE = "file"
LONGEST_FIELD = 2**20
_TRUTHS = {"true": True, "false": False}


async def read_form(
    request: Request, shape: type[Shape], query: Iterable[tuple[str, str]] = ()
) -> tuple[bytes, Shape]:
    """The uploaded file, and the other fields together with those of the query."""
    require_media_type(request, FORM)
    async with request.form(max_fields=MOST_ENTRIES, max_part_size=LONGEST_FIELD) as form:
        uploads = form.getlist(FILE)
        if len(uploads) != 1 or not isinstance(uploads[0], UploadFile):
            message = "Send one file as the field 'file'. With curl, that is -F file=@PATH."
            raise RequestError("missing_file", message)
        others = [(name, value) for name, value in form.multi_items() if name != FILE]
        fields = decode_fields([*query, *others], shape)
        return await uploads[0].read(), fields


def query_fields(request: Request, own: Collection[str]) -> list[tuple[str, str]]:
    """The query string, less the route's `own` parameters."""
    return [(name, text) for name, text in request.query_params.multi_items() if name not in own]


@functools.cache
def field_types(shape: type[BaseModel]) -> dict[str, set[str]]:
    """The JSON types that each field accepts."""
    schema = shape.model_json_schema()

    def types(node: dict[str, Any]) -> set[str]:
        if "$ref" in node:
            return types(schema["$defs"][node["$ref"].rpartition("/")[2]])
        if "anyOf" in node:
            return set().union(*map(types, node["anyOf"]))
        return {node.get("type", "string")}

    return {name: types(node) for name, node in schema["properties"].items()}


def decode_fields(items: Iterable[tuple[str, str | UploadFile]], shape: type[Shape]) -> Shape:
    """Validate fields given as text: a list is a repeated field, and an object is JSON."""
    types = field_types(shape)
    texts: dict[str, list[str]] = {}
    for name, value in items:
        if not isinstance(value, str):
            raise RequestError("invalid_form", f"Only 'file' takes a file, and not {name!r}.")
        if value:  # browsers send the fields left empty too
            texts.setdefault(name, []).append(value)
    fields = {
        name: _decode_field(name, values, types[name]) if name in types else values
        for name, values in texts.items()
    }
    return validate(fields, shape, strict=False)


def _decode_field(name: str, values: list[str], types: set[str]) -> Any:
    if {"array", "boolean"} <= types and len(values) == 1 and values[0].lower() in _TRUTHS:
        return _TRUTHS[values[0].lower()]
    if "object" in types and all(text.lstrip().startswith("{") for text in values):
        return _decode_object(name, values)
    if "array" in types:
        return values
    if len(values) > 1:
        raise RequestError("invalid_form", f"The field {name!r} is given more than once.")
    return values[0]


def _decode_object(name: str, texts: list[str]) -> dict[str, Any]:
    """Parse and merge JSON objects, so that a choice's fields can be appended to a request."""
    if sum(map(len, texts)) > LONGEST_FIELD:
        raise RequestError("invalid_form", f"The field {name!r} is over 1 MiB in all.")
    try:
        return _merged([from_json(text) for text in texts])
    except ValueError as error:
        message = f"The field {name!r} is not valid JSON: {error}."
        raise RequestError("invalid_json", message) from None
    except TypeError:
        message = f"The field {name!r} is given more than once, with objects that can't be merged."
        raise RequestError("invalid_form", message) from None


def _merged(objects: list[dict[str, Any]]) -> dict[str, Any]:
    """Merge objects by halves, since each merge copies what came before."""
    if not (half := len(objects) // 2):
        return objects[0]
    return Choice("", _merged(objects[half:])).added_to(_merged(objects[:half]))
