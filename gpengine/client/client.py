"""One method for each thing that the service does."""

import json
import os
import uuid
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, Self, Unpack, overload

import httpx
from pydantic import TypeAdapter

from gpengine.client import files, frames
from gpengine.client.errors import WaitTimeoutError
from gpengine.client.files import MEDIA_TYPES, Destination, Format
from gpengine.client.overwriting import Sort
from gpengine.client.replies import ModelInfo, known_fields, model_info
from gpengine.client.requests import (
    PredictFields,
    Ref,
    json_fields,
    model_path,
    question_body,
    ref_text,
    table_body,
)
from gpengine.client.transport import Transport, content_of
from gpengine.client.waiting import Progress, polls, until_ready
from gpengine.diagnostics.cross_validation import Scale
from gpengine.diagnostics.study import Diagnostics
from gpengine.model import Check, Evaluation, Performance
from gpengine.model.designs import DesignFields
from gpengine.model.evaluation import EvaluateFields
from gpengine.model.questions import QUESTIONS, Questions
from gpengine.model.questions.question import Question
from gpengine.model.reader import refusal
from gpengine.options import FitFields, FitOptions
from gpengine.signatures import shows_fields
from gpengine.tables.options import RevisionFields
from gpengine.tables.query.encoder import as_rows

LARGEST_PAGE = 500
_EVALUATION = TypeAdapter(Evaluation)


class Client(Questions):
    """A gpengine service. Threads can share it.

    A table is a CSV, TSV or XLSX file's path or bytes, a pandas or Polars frame, a dict of columns
    or a list of rows. A `model` is an id, `name`, `name@3`, `name@alias` or a `ModelInfo`. An `out`
    is a path or a binary stream, whose `format` follows its suffix and is otherwise CSV.

    A `url` with no scheme means HTTPS if there is a key and the host is another machine. Plain HTTP
    to this machine never goes through a proxy. `timeout` is the seconds allowed for any one reply.

    A broken connection, 429, 502, 503 and 504 are tried again, up to `retries` times. The pause is
    the reply's `Retry-After`, or else up to 0.5 s, doubling to at most 8 s. A `Retry-After` above
    two minutes raises at once. So does a 504 to a question, which the service may still be working
    on. A call that makes a model sends an idempotency key, so a retry never makes a second version.
    """

    _leading = ("self", "model")

    def __init__(
        self,
        url: str,
        *,
        api_key: str | None = None,
        project: str | None = None,
        timeout: float | None = 660,
        retries: int = 4,
    ) -> None:
        self._transport = Transport(url, api_key, timeout, retries, project)

    def close(self) -> None:
        """End its connections, as leaving a `with` block does."""
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    @shows_fields(FitOptions)
    def fit(
        self,
        table: Any,
        target: str | None = None,
        *,
        name: str | None = None,
        wait: bool = True,
        timeout: float | None = None,
        progress: Progress | None = None,
        idempotency_key: str | None = None,
        allow_schema_change: bool = False,
        **fields: Unpack[FitFields],
    ) -> ModelInfo:
        """Fit the next version of `name`.

        It waits for the fit unless `wait` is false, and raises `WaitTimeoutError` after `timeout`
        seconds. Pass an `idempotency_key` to make a rerun of your program safe too.
        """
        own = {"target": target, "name": name, "allow_schema_change": allow_schema_change}
        body = table_body(table, {**fields, **own})
        model = self._create("/models", idempotency_key, params={"wait": 0}, **body)
        return until_ready(model, self.get_model, timeout, progress) if wait else model

    def validate(self, table: Any, target: str | None = None, **fields: Any) -> dict[str, Any]:
        """The roles that `fit` would infer and every problem that it would raise, with no fit."""
        body = table_body(table, fields | {"target": target})
        return self._transport.json("POST", "/models/validate", **body)

    @overload
    def add_observations(
        self,
        model: Ref,
        table: Any = None,
        *,
        dry_run: Literal[True],
        **fields: Unpack[RevisionFields],
    ) -> dict[str, Any]: ...

    @overload
    def add_observations(
        self,
        model: Ref,
        table: Any = None,
        *,
        dry_run: Literal[False] = False,
        wait: bool = True,
        timeout: float | None = None,
        progress: Progress | None = None,
        idempotency_key: str | None = None,
        **fields: Unpack[RevisionFields],
    ) -> ModelInfo: ...

    def add_observations(
        self,
        model: Ref,
        table: Any = None,
        *,
        dry_run: bool = False,
        wait: bool = True,
        timeout: float | None = None,
        progress: Progress | None = None,
        idempotency_key: str | None = None,
        **fields: Unpack[RevisionFields],
    ) -> ModelInfo | dict[str, Any]:
        """Add rows to a model's table or `retract` some, and fit the next version.

        If nothing changes, it gives the newest version. With `dry_run` it stores nothing, and
        reports as `validate` does.
        """
        path, table = model_path(model, "observations"), [] if table is None else table
        if dry_run:
            body = table_body(table, {**fields, "dry_run": True})
            return self._transport.json("POST", path, **body)
        body = table_body(table, fields)
        made = self._create(path, idempotency_key, params={"wait": 0}, **body)
        return until_ready(made, self.get_model, timeout, progress) if wait else made

    def wait(
        self, model: Ref, *, timeout: float | None = None, progress: Progress | None = None
    ) -> ModelInfo:
        """The model once it is ready. `progress` is called with shares from 0 to 1."""
        return until_ready(self.get_model(model), self.get_model, timeout, progress)

    def ask(self, question: str, model: Ref, /, **fields: Any) -> dict[str, Any]:
        """The whole reply to a question such as `suggest`, with the version that answered it."""
        if (asked := QUESTIONS.get(question)) is None:
            raise refusal("question", f"question must be one of {', '.join(QUESTIONS)}.")
        return self._transport.json("POST", asked.path, **question_body(asked, model, fields))

    @staticmethod
    def _method_for(question: Question[..., Any]) -> Callable[..., Any]:
        parameters = question.signature.parameters

        def method(self: "Client", /, model: Ref, *given: Any, **fields: Any) -> Any:
            # A field that only a later service knows is sent on, for it to judge.
            known = {name: fields.pop(name) for name in fields.keys() & parameters}
            try:
                _, *named = question.signature.bind(model, *given, **known).arguments.items()
            except TypeError as error:
                raise TypeError(f"Client.{question.name}(): {error}") from None
            return question.parse(self.ask(question.name, model, **dict(named), **fields))

        return method

    @shows_fields(QUESTIONS["predict"].request)
    def predict(
        self, model: Ref, rows: Any, *, prefix: str = "pred_", **fields: Unpack[PredictFields]
    ) -> Any:
        """For a frame, a copy with a column for each figure. Otherwise a dict for each row."""
        return self._forecast(model, rows, prefix, fields)[0]

    @shows_fields(QUESTIONS["predict"].request)
    def check(
        self, model: Ref, rows: Any, *, prefix: str = "pred_", **fields: Unpack[PredictFields]
    ) -> tuple[Any, Check]:
        """What `predict` gives, with each row's result placed in its forecast, and the counts."""
        forecasts, reply = self._forecast(model, rows, prefix, {**fields, "check": True})
        return forecasts, Check(**known_fields(Check, reply["check"]))

    @shows_fields(QUESTIONS["predict"].request)
    def predict_file(
        self,
        model: Ref,
        rows: Any,
        out: Destination,
        *,
        format: Format | None = None,
        prefix: str = "pred_",
        **fields: Unpack[PredictFields],
    ) -> Check | None:
        """Write the same table with the figures added. With `check`, it returns the counts."""
        format = files.format_of(out, format)
        media_type = MEDIA_TYPES[format]
        body = question_body(QUESTIONS["predict"], model, dict(fields, rows=rows, prefix=prefix))
        with files.writing(out, format, rows) as stream:
            reply = self._transport.send("POST", "/predict", headers={"Accept": media_type}, **body)
            stream.write(content_of(reply, media_type))
        counts = reply.headers.get("X-Check")
        return Check(**known_fields(Check, json.loads(counts))) if counts else None

    def diagnostics(
        self,
        model: Ref,
        scale: Scale = "identity",
        *,
        target: str | None = None,
        timeout: float | None = None,
    ) -> Diagnostics:
        """Cross-validation, baselines, groups and outliers. The first call waits for them."""
        reply = self._once_diagnosed(
            model, "diagnostics", {"scale": scale} | _about(target), timeout
        )
        return Diagnostics(**known_fields(Diagnostics, reply.json()))

    @shows_fields(DesignFields)
    def design(self, bounds: Mapping[str, Any], n: int, **fields: Any) -> list[dict[str, Any]]:
        """A first batch of runs that fills the space, and meets the constraints."""
        body = json_fields(fields | {"bounds": bounds, "n": n})
        return self._transport.json("POST", "/designs", json=body)["rows"]

    @shows_fields(EvaluateFields)
    def evaluate(self, models: Iterable[Ref], rows: Any, **fields: Any) -> Evaluation:
        """Score versions on the same results, less those that any of them was fitted to."""
        refs = [models] if isinstance(models, str) else list(map(ref_text, models))
        body = table_body(as_rows(rows), fields | {"models": refs})
        return _EVALUATION.validate_python(self._transport.json("POST", "/evaluate", **body))

    def performance(self, model: Ref, target: str | None = None) -> Performance:
        """How each added batch was forecast before it was learned from, and what is lately off."""
        reply = self._transport.json("GET", model_path(model, "performance"), params=_about(target))
        return Performance(**known_fields(Performance, reply))

    def download_report(
        self, model: Ref, out: Destination, *, timeout: float | None = None
    ) -> None:
        """Write the HTML report. The first call waits for the diagnostics."""
        with files.writing(out, "report") as stream:
            reply = self._once_diagnosed(model, "report", {"wait": 0}, timeout)
            stream.write(content_of(reply, "text/html"))

    def list_models(self, name: str | None = None) -> list[ModelInfo]:
        """Every version, or every version of one name, newest first."""
        models: list[ModelInfo] = []
        query: Any = {"limit": LARGEST_PAGE} | ({} if name is None else {"name": name})
        while query:
            page = self._transport.json("GET", "/models", params=query)
            models += map(model_info, page["items"])
            query = page["next"] and httpx.URL(page["next"]).params
        return models

    def get_model(self, model: Ref) -> ModelInfo:
        """One version, as it is now."""
        return model_info(self._transport.json("GET", model_path(model)))

    def delete_model(self, model: Ref) -> None:
        """Delete one version, given as an id or `name@3`, and stop its fit."""
        self._transport.send("DELETE", model_path(model))

    def set_alias(self, name: str, alias: str, version: int, *, reason: str | None = None) -> None:
        """Make `name@alias` mean this version. The audit trail keeps the `reason`."""
        body = {"version": version} | ({"reason": reason} if reason else {})
        self._transport.send("PUT", model_path(name, "aliases", alias), json=body)

    def delete_alias(self, name: str, alias: str, *, reason: str | None = None) -> None:
        """Remove an alias. Its version stays."""
        query = {"reason": reason} if reason else None
        self._transport.send("DELETE", model_path(name, "aliases", alias), params=query)

    def download_data(
        self, model: Ref, out: Destination, *, format: Format | None = None, untried: bool = False
    ) -> None:
        """Write the training table or, with `untried`, its rows that have no result yet."""
        format, path = files.format_of(out, format), model_path(model, "data")
        self._download(path + "?untried=true" * untried, MEDIA_TYPES[format], out, format)

    def download_model(self, model: Ref, out: Destination) -> None:
        """Write the saved model, for `gpengine.load` or `import_model`."""
        self._download(model_path(model, "artifact"), "application/zip", out, "model")

    def import_model(
        self,
        source: str | os.PathLike[str] | bytes,
        *,
        name: str | None = None,
        idempotency_key: str | None = None,
        **fields: Any,
    ) -> ModelInfo:
        """Add a saved model, from its path or its bytes, as the next version of `name`."""
        body = table_body(files.read_file(source), fields | {"name": name})
        return self._create("/models/import", idempotency_key, **body)

    def _forecast(
        self, model: Ref, rows: Any, prefix: str, fields: PredictFields
    ) -> tuple[Any, dict[str, Any]]:
        levels = fields.get("quantiles")
        if isinstance(levels, Iterable):  # it is read twice
            fields["quantiles"] = levels = list(levels)
        reply = self.ask("predict", model, rows=rows, **fields)
        answered_by = "{name}@{version}".format_map(reply["model"])
        predictions = [row | {"model": answered_by} for row in reply["predictions"]]
        if not frames.is_frame(rows):
            return predictions, reply
        columns = frames.flat_columns(predictions, levels or [], "check" in reply)
        return frames.with_columns(rows, columns, prefix), reply

    def _create(self, path: str, key: str | None, **parts: Any) -> ModelInfo:
        headers = {"Idempotency-Key": (key or uuid.uuid4().hex).encode()}
        return model_info(self._transport.json("POST", path, headers=headers, **parts))

    def _once_diagnosed(
        self, model: Ref, route: str, query: dict[str, Any], timeout: float | None
    ) -> httpx.Response:
        found = self.get_model(model)  # a name or an alias may move during the wait
        for _ in polls(timeout):
            reply = self._transport.send("GET", model_path(found, route), params=query)
            if reply.status_code != 202:
                return reply
        message = f"The diagnostics aren't ready after {timeout:g} s. The work goes on."
        raise WaitTimeoutError(message, found)

    def _download(self, path: str, media_type: str, out: Destination, sort: Sort) -> None:
        with files.writing(out, sort) as stream:
            reply = self._transport.send("GET", path, headers={"Accept": media_type})
            stream.write(content_of(reply, media_type))


def _about(target: str | None) -> dict[str, str]:
    return {} if target is None else {"target": target}
