"""The parts of the OpenAPI document that FastAPI can't infer: uploads, errors and keys."""

from importlib.resources import files
from typing import Any

from fastapi import Body, FastAPI
from pydantic import BaseModel

from gpengine_service.api.middleware.scopes import scope_for
from gpengine_service.api.parsing.bodies import FORM, JSON
from gpengine_service.api.parsing.forms import FILE, field_types
from gpengine_service.api.parsing.negotiation import MEDIA_TYPES
from gpengine_service.api.problems import MEDIA_TYPE
from gpengine_service.api.schemas import examples
from gpengine_service.api.schemas.codes import CODES
from gpengine_service.api.schemas.replies import Problem
from gpengine_service.store.keys import KeyScope

DESCRIPTION = files(__package__).joinpath("conventions.md").read_text("utf-8")
BESIDE_A_FILE = "Only with a file."
_CODES = "\n\n".join(
    "\n".join([f"**{heading}**\n", *(f"- `{code}`: {text}" for code, text in own.items())])
    for heading, own in CODES.items()
)
TAGS = [
    {"name": "Models", "description": "Fit a model to a table, and look it up."},
    {"name": "Forecasts", "description": "Ask a ready model about new conditions."},
    {"name": "Decisions", "description": "What next, at what dose, and is it different?"},
    {"name": "Plots", "description": "Figures, and a report to keep."},
    {"name": "Versions", "description": "Add rows, and promote or roll back with aliases."},
    {"name": "Saved models", "description": "Move a model to or from Python or another service."},
    {"name": "Deletion", "description": "Remove a version, or stop its fit."},
    {"name": "Monitoring", "description": "Who did what, and how the service is doing."},
    {"name": "Health", "description": "For load balancers and container probes."},
    {"name": "Codes", "description": _CODES},
]
_FILES = {
    media_type: {"schema": {"type": "string", "format": "binary"}}
    for media_type in MEDIA_TYPES.values()
    if media_type != JSON
}
# In a reply, generated clients read text as text.
_SENT_FILES = _FILES | {t: {"schema": {"type": "string"}} for t in _FILES if t.startswith("text/")}
AS_FILES: dict[int | str, dict[str, Any]] = {200: {"content": _SENT_FILES}}
_COMPONENT = "#/components/schemas/{model}"
_MEANINGS = {
    401: "The API key is missing, unknown or revoked.",
    403: "The key lacks the scope or, with no keys, the Host or Origin is foreign.",
    404: "There is no such model.",
    406: "`Accept` allows none of the formats.",
    409: "The model is not ready, or the request conflicts with its versions or aliases.",
    413: "The request is past a size limit.",
    415: "The body's media type is not one that the route takes.",
    422: "The request, its table or its rows can't be used.",
    429: "The queue is full. `Retry-After` says when to try again.",
    503: "The database can't be used. `Retry-After` says when to try again.",
}
_KEY = "From `gpengine keys create`. Needed once the service has any key."
_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer", "description": _KEY},
    "header": {"type": "apiKey", "in": "header", "name": "X-API-Key", "description": _KEY},
}


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """A route's `responses` for these error statuses."""
    content = {MEDIA_TYPE: {"schema": {"$ref": _COMPONENT.format(model="Problem")}}}
    return {status: {"description": _MEANINGS[status], "content": content} for status in statuses}


def file_or_json(shape: type[BaseModel]) -> dict[int | str, dict[str, Any]]:
    """The reply of a route that gives CSV unasked. Generated clients expect the first listed."""
    as_json = {"schema": shape.model_json_schema(ref_template=_COMPONENT)}
    return {200: {"content": _SENT_FILES | {JSON: as_json}}}


def json_body(example: dict[str, Any]) -> Any:
    """Marks a route's parameter as its JSON body, with an example for the docs page."""
    return Body(openapi_examples={examples.NAME: {"value": example}})


def form_body(shape: type[BaseModel], file_description: str) -> dict[str, Any]:
    """The `openapi_extra` of a route that takes a form with one file."""
    fields = _text_fields(shape)
    file = {"type": "string", "format": "binary", "description": file_description}
    form = {
        "type": "object",
        "required": [FILE, *shape.model_json_schema().get("required", [])],
        "properties": {FILE: file} | fields,
    }
    lists = {name: {"explode": True} for name, field in fields.items() if field["type"] == "array"}
    content = {FORM: {"schema": form, "encoding": lists}}
    return {"requestBody": {"required": True, "content": content}}


def table_body(
    as_json: type[BaseModel], beside_file: type[BaseModel], example: dict[str, Any]
) -> dict[str, Any]:
    """The `openapi_extra` of a route that takes a table as JSON, in a form or as the body."""
    in_query = [
        {
            "name": name,
            "in": "query",
            "required": False,
            "description": f"{BESIDE_A_FILE} {field['description']}",
            "schema": {key: field[key] for key in ("type", "items") if key in field},
        }
        for name, field in _text_fields(beside_file).items()
    ]
    body = form_body(beside_file, "The table, as CSV, TSV or XLSX.")["requestBody"]
    schema = as_json.model_json_schema(ref_template=_COMPONENT)
    in_json = {"schema": schema, "examples": {examples.NAME: {"value": example}}}
    body["content"] = {JSON: in_json} | body["content"] | _FILES
    return {"requestBody": body, "parameters": in_query}


def _text_fields(shape: type[BaseModel]) -> dict[str, dict[str, Any]]:
    # The empty examples stop Swagger UI from filling each field with the word "string".
    as_list = {"type": "array", "items": {"type": "string"}, "example": []}
    as_text = {"type": "string", "example": ""}
    return {
        name: (as_list if "array" in field_types(shape)[name] else as_text)
        | {"description": node.get("description", "")}
        for name, node in shape.model_json_schema()["properties"].items()
    }


def _declare_scope(operation: dict[str, Any], scope: KeyScope | None) -> None:
    """Add a route's need for a key, and its refusals, which FastAPI can't see in a middleware."""
    refusals = problems(401, 403, 503) if scope else problems(403)
    replies = {str(status): reply for status, reply in refusals.items()}
    operation["responses"] = dict(sorted((replies | operation["responses"]).items()))
    if scope:
        operation["security"] = [{scheme: [scope.value]} for scheme in _SCHEMES]
        note = f"A key needs the scope `{scope}`."
        operation["description"] = f"{operation.get('description', '')}\n\n{note}"


def complete_openapi(app: FastAPI) -> None:
    """Add the components that the hand-made parts refer to, when the document is first wanted."""
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        document = generate()
        if "securitySchemes" in document["components"]:  # FastAPI keeps the completed one
            return document
        document["components"]["securitySchemes"] = _SCHEMES
        components = document["components"]["schemas"]
        components["Problem"] = Problem.model_json_schema(ref_template=_COMPONENT)
        components.update(components["Problem"].pop("$defs"))
        for path, operations in document["paths"].items():
            for method, operation in operations.items():
                _declare_scope(operation, scope_for(method.upper(), path))
                for part in (operation.get("requestBody", {}), *operation["responses"].values()):
                    for body in part.get("content", {}).values():
                        components.update(body["schema"].pop("$defs", {}))
        return document

    app.openapi = openapi  # type: ignore[method-assign]
