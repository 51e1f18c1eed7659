"""From the caller's tables, fields and names to the parts of a request."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict
from urllib.parse import quote

import numpy as np

from gpengine.client.files import read_file
from gpengine.client.replies import ModelInfo
from gpengine.errors import InputError
from gpengine.limits import Limits
from gpengine.model.questions.fields import is_untried
from gpengine.model.questions.question import Question
from gpengine.model.reader import blamed, refusal
from gpengine.tables import Table
from gpengine.tables.cells import as_text, json_value
from gpengine.tables.files.sources import read_rows
from gpengine.tables.query.encoder import as_rows

Ref = str | ModelInfo
"""An id, `name`, `name@3`, `name@alias`, or the very version that a ModelInfo describes."""

UNLIMITED = Limits(max_rows=10**9, max_columns=10**9)
"""The service has its own limits, which may be above the library's defaults."""


class PredictFields(TypedDict, total=False):
    target: str | None
    targets: Sequence[str]
    require: Mapping[str, Sequence[Any]] | None
    coverage: float
    quantiles: Iterable[float] | None
    threshold: float | None
    include_noise: bool
    keep: Sequence[str]
    allow_new_groups: bool | Sequence[str]
    average_over: Sequence[str]
    units: Mapping[str, str] | None
    sheet: str | None
    sheet_columns: str | None
    encoding: str | None
    on_error: Literal["error", "report"]
    check: bool


def table_body(table: Any, fields: Mapping[str, Any]) -> dict[str, Any]:
    """A request's body: a file as it is, so that errors name its lines, or else JSON rows."""
    given = json_fields(fields)
    if isinstance(table, str | os.PathLike | bytes | bytearray | memoryview):
        form = {name: _form_value(value) for name, value in given.items()}
        return {"data": form, "files": {"file": ("file", read_file(table))}}
    return {"json": given | {"rows": _json_rows(read_rows(table, UNLIMITED))}}


def _json_rows(table: Table) -> list[dict[str, Any] | None]:
    """The rows as objects. What isn't a row goes as null, for the service to refuse or report."""
    columns = {name: list(map(json_value, cells)) for name, cells in table.columns.items()}
    return [
        None if i in table.misshapen else {name: cells[i] for name, cells in columns.items()}
        for i in range(len(table))
    ]


def question_body(
    question: Question[..., Any], model: Ref, fields: Mapping[str, Any]
) -> dict[str, Any]:
    """A question's body. Only `rows` can go as a file, so other tables are read here."""
    others, tables = {**fields, "model": ref_text(model)}, {}
    if question.takes_rows and others.get("rows") is not None:
        return table_body(as_rows(others.pop("rows")), others)
    for name in question.tables:
        if not is_untried(others.get(name)) and (table := others.pop(name, None)) is not None:
            with blamed(name):
                tables[name] = _json_rows(read_rows(as_rows(table), UNLIMITED))
    return {"json": json_fields(others) | tables}


def model_path(model: Ref, *rest: str) -> str:
    segments = [ref_text(model), *rest]
    for segment in segments:
        # These would lead to another route, where a DELETE would remove something else.
        if not segment.strip(".") or "/" in segment or not segment.isprintable():
            raise InputError.of("invalid_name", f"{segment!r} can't name a model or an alias.")
    return "/models/" + "/".join(quote(segment, safe="@") for segment in segments)


def ref_text(model: Ref) -> str:
    return model.id if isinstance(model, ModelInfo) else model


def json_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _plain(name, value) for name, value in fields.items() if value is not None}


def _plain(field: str, value: Any, is_cell: bool = False) -> Any:
    if isinstance(value, Mapping):
        return {as_text(key): _plain(field, each, not is_cell) for key, each in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return [_plain(field, each) for each in value]
    # JSON would carry NaN as null, which means that the field wasn't given. In a row it is a blank.
    if not is_cell and isinstance(value, float | np.floating) and not np.isfinite(value):
        raise refusal(field, f"{field} must be finite, and {value} isn't.")
    return json_value(value)


def _form_value(value: Any) -> str | list[str]:
    if isinstance(value, list):
        return [item if isinstance(item, str) else json.dumps(item) for item in value]
    return value if isinstance(value, str) else json.dumps(value)
