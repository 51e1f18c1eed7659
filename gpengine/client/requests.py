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
from gpengine.model.conditions import blamed, refusal
from gpengine.tables import Table
from gpengine.tables.cells import as_text, json_value
from gpengine.tables.files.sources import read_rows
from gpengine.tables.query.encoder import as_rows

Ref = str | ModelInfo
"""An id, `name`, `name@3`, `name@alias`, or the very version that a ModelInfo describes."""

UNLIMITED = Limits(max_rows=10**9, max_columns=10**9)
"""The service has its own limits, which may be above the library's defaults."""
ONE_ROW = ("a", "b", "fixed")


class ReadingFields(TypedDict, total=False):
    sheet: str | None
    units: Mapping[str, str] | None
    ignore: Sequence[str]
    rename: Mapping[str, str]
    exclude_rows: Iterable[int] | None
    exclude_lines: Iterable[int]
    include_rows: Iterable[int]
    hidden_rows: Literal["auto", "use", "exclude"]
    flagged_rows: Literal["auto", "use", "exclude"]
    read_as: Mapping[str, Mapping[str, str | float | None]]
    fill_down: Sequence[str]
    headings_in: Sequence[str]
    thousands_mark: Mapping[str, Literal[".", ","]]
    decimal_mark: Mapping[str, Literal[".", ","]]
    case_sensitive: Sequence[str]


class ModelFields(TypedDict, total=False):
    allow_new_groups: bool | Sequence[str]
    average_over: Sequence[str]
    units: Mapping[str, str] | None


class RowFields(ModelFields, total=False):
    include_noise: bool
    sheet: str | None


class PredictFields(RowFields, total=False):
    coverage: float
    quantiles: Iterable[float] | None
    threshold: float | None
    keep: Sequence[str]
    on_error: Literal["error", "report"]
    check: bool


class SampleFields(RowFields, total=False):
    seed: int | None
    prior: bool


class QuestionFields(ModelFields, total=False):
    fixed: Mapping[str, Any] | None
    coverage: float
    seed: int


class SuggestFields(QuestionFields, total=False):
    goal: Literal["maximize", "minimize", "explore"] | float
    bounds: Mapping[str, Sequence[Any]] | None
    candidates: Any
    pending: Any


class CompareFields(QuestionFields, total=False):
    include_noise: bool


class SolveFields(CompareFields, total=False):
    relative: bool
    by: Sequence[str]


def table_body(table: Any, fields: Mapping[str, Any]) -> dict[str, Any]:
    """A file goes as it is, so that errors name its lines. Any other table goes as JSON rows."""
    given = _given(fields)
    if isinstance(table, str | os.PathLike | bytes | bytearray | memoryview):
        form = {name: _form_value(value) for name, value in given.items()}
        return {"data": form, "files": {"file": ("file", read_file(table))}}
    return {"json": given | {"rows": _json_rows(read_rows(table, UNLIMITED))}}


def _json_rows(table: Table) -> list[dict[str, Any] | None]:
    """What isn't a row goes as null, for the service to refuse or report as it is asked to."""
    columns = {name: list(map(json_value, cells)) for name, cells in table.columns.items()}
    return [
        None if i in table.misshapen else {name: cells[i] for name, cells in columns.items()}
        for i in range(len(table))
    ]


def rows_body(model: Ref, rows: Any, fields: Mapping[str, Any]) -> dict[str, Any]:
    """As `table_body`, where a dict of single values is one row."""
    return table_body(as_rows(rows), {**fields, "model": _text(model)})


def question_body(model: Ref, fields: Mapping[str, Any]) -> dict[str, Any]:
    """For a route that takes only JSON, so a file of rows is read here."""
    tables = {}
    for name in ("candidates", "pending"):
        if fields.get(name) is not None:
            with blamed(name):
                tables[name] = _json_rows(read_rows(as_rows(fields[name]), UNLIMITED))
    others = {name: value for name, value in fields.items() if name not in tables}
    return {"json": _given(others) | tables | {"model": _text(model)}}


def model_path(model: Ref, *rest: str) -> str:
    segments = [_text(model), *rest]
    for segment in segments:
        # These would lead to another route, where a DELETE would remove something else.
        if not segment.strip(".") or "/" in segment or not segment.isprintable():
            raise InputError.of("invalid_name", f"{segment!r} can't name a model or an alias.")
    return "/models/" + "/".join(quote(segment, safe="@") for segment in segments)


def _text(model: Ref) -> str:
    return model.id if isinstance(model, ModelInfo) else model


def _given(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _plain(name, value) for name, value in fields.items() if value is not None}


def _plain(field: str, value: Any) -> Any:
    if isinstance(value, Mapping):
        return {as_text(key): _plain(field, each) for key, each in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return [_plain(field, each) for each in value]
    # JSON would carry NaN as null, which means that the field wasn't given. In a row it is a blank.
    if field not in ONE_ROW and isinstance(value, float | np.floating) and not np.isfinite(value):
        raise refusal(field, f"{field} must be finite, and {value} isn't.")
    return json_value(value)


def _form_value(value: Any) -> str | list[str]:
    if isinstance(value, list):
        return [item if isinstance(item, str) else json.dumps(item) for item in value]
    return value if isinstance(value, str) else json.dumps(value)
