"""The reference pages of the service: its routes, codes and settings."""

import dataclasses
import json
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from docs.generate.markdown import attribute_docstrings, page, table
from gpengine import Limits
from gpengine_service.api.schemas.codes import CODES
from gpengine_service.api.schemas.openapi import BESIDE_A_FILE
from gpengine_service.app import create_app
from gpengine_service.settings import PREFIX, Settings

Node = dict[str, Any]
FIELDS = ["field", "type", "default", "meaning"]


def api() -> str:
    with tempfile.TemporaryDirectory() as folder:
        app = create_app(Settings(data_dir=Path(folder)))
        with closing(app.state.backend.database):
            document = app.openapi()
    parts = [
        "A running service shows all this at `/docs`, and serves it as `/openapi.json`. "
        "[Codes](codes.md) lists every error and warning.",
        document["info"]["description"],
    ]
    objects = document["components"]["schemas"]
    for tag in document["tags"]:
        routes = [
            text
            for path, methods in document["paths"].items()
            for method, operation in methods.items()
            if tag["name"] in operation["tags"]
            for text in _route(f"{method.upper()} {path}", operation, objects)
        ]
        parts += [f"## {tag['name']}", tag["description"], *routes] if routes else []
    parts.append("## Objects")
    for name, node in sorted(objects.items()):
        fields = _fields(node) or f"It is {_type(node)}."
        parts += [f"### {name}", node.get("description", ""), fields]
    return page("HTTP API", parts)


def _route(title: str, operation: Node, objects: Node) -> Iterator[str]:
    yield from (f"### {title}", operation["description"])
    parameters = (
        _field(each["name"], each["schema"] | each, each["required"])
        for each in operation.get("parameters", [])
        if not each.get("description", "").startswith(BESIDE_A_FILE)
    )
    yield table(["parameter", *FIELDS[1:]], parameters)
    if bodies := operation.get("requestBody", {}).get("content"):
        yield from _body(next(iter(bodies.values())), objects)
    replies = (
        [status, _reply_type(reply), reply["description"].removesuffix("Successful Response")]
        for status, reply in operation["responses"].items()
        if status.startswith("2")
    )
    yield table(["status", "reply", "when"], replies)


def _body(body: Node, objects: Node) -> Iterator[str]:
    """A body that is written in place joins `objects`, since two routes may share it."""
    schema = body["schema"]
    if name := schema.get("title"):
        objects[name], schema = schema, {"$ref": name}
    form = f"The body is a form, so each field is sent as text.\n\n{_fields(schema)}"
    yield f"The body is {_type(schema)}." if "$ref" in schema else form
    for example in body.get("examples", {}).values():
        # A whole table would bury the fields.
        shown = {k: v[:1] if k == "rows" else v for k, v in example["value"].items()}
        yield f"```json\n{json.dumps(shown)}\n```"


def _reply_type(reply: Node) -> str:
    content = reply.get("content", {})
    as_json = _type(content.get("application/json", {}).get("schema", {}))
    return as_json or " or ".join(f"`{media_type}`" for media_type in content)


def _fields(node: Node) -> str:
    own, required = node.get("properties", {}), node.get("required", [])
    return table(FIELDS, (_field(name, each, name in required) for name, each in own.items()))


def _field(name: str, node: Node, is_required: bool) -> list[str]:
    default = "" if node.get("default") is None else f"`{json.dumps(node['default'])}`"
    is_nullable = is_required and {"type": "null"} in node.get("anyOf", ())
    kind, usual = _type(node) + " or null" * is_nullable, "required" if is_required else default
    return [f"`{name}`", kind, usual, node.get("description", "")]


def _type(node: Node | bool) -> str:
    match node:
        case {"$ref": reference}:
            name = reference.rpartition("/")[2]
            return f"[{name}](#{name.lower()})"
        case {"anyOf": options}:
            return " or ".join(dict.fromkeys(filter(None, map(_type, options))))
        case {"enum": values}:
            return " or ".join(f"`{value}`" for value in values)
        case {"const": value}:
            return f"`{value}`"
        case {"type": "array", "items": item} if inner := _type(item):
            return f"list of ({inner})" if " or " in inner else f"list of {inner}"
        case {"additionalProperties": value} if inner := _type(value):
            return f"object of ({inner})" if " or " in inner else f"object of {inner}"
        case {"type": str(name)}:
            return {"array": "list", "null": ""}.get(name, name)
    return ""


def codes() -> str:
    parts = ["Every error and warning has one of these codes, which programs can rely on."]
    for heading, own in CODES.items():
        rows = ([f"`{code}`", meaning] for code, meaning in own.items())
        parts += [f"## {heading}", table(["code", "meaning"], rows)]
    return page("Codes", parts)


def settings() -> str:
    def variables(owner: type, defaults: dict[str, Any]) -> str:
        texts = attribute_docstrings(owner)
        rows = ([f"`{PREFIX}{n.upper()}`", _default(v), texts[n]] for n, v in defaults.items())
        return table(["variable", "default", "meaning"], rows)

    own = {name: f.default for name, f in Settings.model_fields.items() if name != "limits"}
    parts = [
        "Each setting is an environment variable. An option on the command line overrides it.",
        variables(Settings, own),
        "## Limits",
        "A request past a limit gets a 413, and nothing is stored. Stored models are checked as "
        "they load, so lowering a limit can lock a larger one out. In Python, these are the "
        "fields of `gpengine.Limits`. [Codes](codes.md) gives the limits that are fixed.",
        variables(Limits, dataclasses.asdict(Limits())),
    ]
    return page("Settings", parts)


def _default(value: Any) -> str:
    return "" if value in (None, (), "") else f"`{str(value).lower()}`"
