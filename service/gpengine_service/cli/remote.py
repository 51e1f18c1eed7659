"""The commands' work on a service."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import typer

from gpengine import Draws
from gpengine.client import Client, ModelInfo
from gpengine.client.files import Format, writing
from gpengine.model.results import counts

Progress = Callable[[float], None]
Reply = dict[str, Any]


class Remote:
    """A name is resolved first, so that the model reported is the one that answered."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def fit(
        self, table: str | bytes, output: Path | None, progress: Progress, **fields: Any
    ) -> Reply:
        return self._made(self._client.fit, table, output, progress=progress, **fields)

    def validate(self, table: str | bytes, **fields: Any) -> Reply:
        return self._client.validate(table, **fields)

    def add_observations(
        self, ref: str, table: str | bytes, output: Path | None, progress: Progress, **fields: Any
    ) -> Reply:
        add: Callable[..., Any] = partial(self._client.add_observations, ref)
        return self._made(add, table, output, progress=progress, **fields)

    def validate_observations(self, ref: str, table: str | bytes, **fields: Any) -> Reply:
        return self._client.add_observations(ref, table, dry_run=True, **fields)

    def list_models(self, name: str | None) -> list[Reply]:
        return [model.to_dict() for model in self._client.list_models(name)]

    def describe(self, ref: str) -> Reply:
        return self._client.get_model(ref).to_dict()

    def diagnostics(self, ref: str, **fields: Any) -> Reply:
        return self._client.diagnostics(ref, **fields).to_dict()

    def write_report(self, ref: str, out: BinaryIO, **fields: Any) -> None:
        self._client.download_report(ref, out, **fields)

    def write_data(self, ref: str, out: BinaryIO, format: Format) -> None:
        self._client.download_data(ref, out, format=format)

    def predict(self, ref: str, rows: Any, **fields: Any) -> Reply:
        model = self._client.get_model(ref)
        if fields.get("check"):
            predictions, check = self._client.check(model, rows, **fields)
        else:
            predictions, check = self._client.predict(model, rows, **fields), None
        for row in predictions:
            del row["model"]
        return _heading(model) | counts(check) | {"predictions": predictions}

    def predict_file(
        self, ref: str, rows: Any, out: BinaryIO, format: Format, progress: Progress, **fields: Any
    ) -> Reply:
        model = self._client.get_model(ref)
        check = self._client.predict_file(model, rows, out, format=format, **fields)
        return _heading(model) | counts(check)

    def sample(self, ref: str, rows: Any, **fields: Any) -> tuple[Reply, Draws]:
        model = self._client.get_model(ref)
        return _heading(model), self._client.sample(model, rows, **fields)

    def suggest(self, ref: str, **fields: Any) -> Reply:
        model = self._client.get_model(ref)
        return _heading(model) | self._client.suggest(model, **fields).to_dict()

    def solve(self, ref: str, **fields: Any) -> Reply:
        model = self._client.get_model(ref)
        solutions = self._client.solve(model, **fields)
        return _heading(model) | {"solutions": [each.to_dict() for each in solutions]}

    def compare(self, ref: str, **fields: Any) -> Reply:
        model = self._client.get_model(ref)
        return _heading(model) | self._client.compare(model, **fields).to_dict()

    def _made(
        self, make: Callable[..., ModelInfo], table: str | bytes, output: Path | None, **fields: Any
    ) -> Reply:
        if output is None:
            return make(table, **fields).to_dict()
        if "wait" in fields:
            raise typer.BadParameter("--output has to wait for the fit.", param_hint="--no-wait")
        with writing(output, "model", table) as stream:
            model = make(table, **fields)
            self._client.download_model(model, stream)
        return model.to_dict() | {"file": str(output)}


def _heading(model: ModelInfo) -> Reply:
    identity = {"id": model.id, "name": model.name, "version": model.version}
    return {"model": identity, "target": model.target}
