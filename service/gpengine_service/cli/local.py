"""The commands' work on saved models, with no service."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import typer

import gpengine
from gpengine.client.files import Format, read_file, writing
from gpengine.model.model import plotter_of
from gpengine.model.results import counts
from gpengine.options import FitOptions
from gpengine.tables import ReadingOptions
from gpengine.training import Plan, check_update, plan, training_file
from gpengine_service.cli.outputs import new_file

SUFFIX = ".model.zip"
SERVICE_FIELDS = {
    "wait": "--no-wait",
    "timeout": "--timeout",
    "idempotency_key": "--idempotency-key",
    "allow_schema_change": "--allow-schema-change",
}

Progress = Callable[[float], None]
Reply = dict[str, Any]


class Local:
    def fit(
        self, table: str | bytes, output: Path | None, progress: Progress, **fields: Any
    ) -> Reply:
        _refuse_service_fields(fields)
        name = fields.pop("name", None) or (Path(table).stem if isinstance(table, str) else "stdin")
        path = output or Path(name + SUFFIX)
        is_the_same = partial(_is_fit_of, table, fields)
        opened = writing(path, "model", table) if output else new_file(path, is_the_same)
        with opened as stream:  # opened first: a fit can take minutes
            model = gpengine.fit(table, progress=progress, **fields)
            stream.write(model.to_bytes())
        return _described(model, path)

    def validate(self, table: str | bytes, **fields: Any) -> Reply:
        fields.pop("name", None)
        _refuse_service_fields(fields)
        return gpengine.validate(table, **fields)

    def add_observations(
        self, ref: str, table: str | bytes, output: Path | None, progress: Progress, **fields: Any
    ) -> Reply:
        _refuse_service_fields(fields)
        if output is None:
            raise typer.BadParameter("name a file for the next model.", param_hint="--output")
        with writing(output, "model", table) as stream:
            model = _load(ref).update(table, progress=progress, **fields)
            stream.write(model.to_bytes())
        return _described(model, output)

    def validate_observations(self, ref: str, table: str | bytes, **fields: Any) -> Reply:
        reading = ReadingOptions.checked(fields)
        return check_update(_load(ref).to_bytes(), table, reading, gpengine.Limits())

    def list_models(self, folder: str | None) -> list[Reply]:
        path = Path(folder or ".")
        if not path.is_dir():
            message = f"There is no folder '{path}'. To list a service's models, add --url."
            raise gpengine.InputError.of("unreadable_file", message)
        found = []
        for file in sorted(path.glob("*.zip")):
            with suppress(gpengine.InputError):  # a folder holds other archives too
                found.append(self.describe(str(file)))
        return found

    def describe(self, ref: str) -> Reply:
        return _described(_load(ref), Path(ref))

    def diagnostics(self, ref: str, **fields: Any) -> Reply:
        _refuse_service_fields(fields)
        return _load(ref).diagnostics(**fields).to_dict()

    def write_report(self, ref: str, out: BinaryIO, **fields: Any) -> None:
        _refuse_service_fields(fields)
        out.write(plotter_of(_load(ref)).report({}).encode())

    def write_data(self, ref: str, out: BinaryIO, format: Format) -> None:
        out.write(training_file(_load(ref).to_bytes(), gpengine.Limits(), format))

    def predict(self, ref: str, rows: Any, **fields: Any) -> Reply:
        model = _load(ref)
        forecast = model.predict(rows, **fields)
        return _heading(model, ref) | counts(forecast.check) | {"predictions": forecast.to_rows()}

    def predict_file(
        self, ref: str, rows: Any, out: BinaryIO, format: Format, progress: Progress, **fields: Any
    ) -> Reply:
        model = _load(ref)
        check = model.predict_file(
            rows, out, format=format, model_name=Path(ref).name, progress=progress, **fields
        )
        return _heading(model, ref) | counts(check)

    def sample(self, ref: str, rows: Any, **fields: Any) -> tuple[Reply, gpengine.Draws]:
        model = _load(ref)
        return _heading(model, ref), model.sample(rows, **fields)

    def suggest(self, ref: str, **fields: Any) -> Reply:
        model = _load(ref)
        return _heading(model, ref) | model.suggest(**fields).to_dict()

    def solve(self, ref: str, **fields: Any) -> Reply:
        model = _load(ref)
        return _heading(model, ref) | {"solutions": [s.to_dict() for s in model.solve(**fields)]}

    def compare(self, ref: str, **fields: Any) -> Reply:
        model = _load(ref)
        return _heading(model, ref) | model.compare(**fields).to_dict()


def _load(ref: str) -> gpengine.Model:
    try:
        content = read_file(ref)
    except gpengine.InputError as error:
        message = f"{error} For a model on a service, add --url."
        raise gpengine.InputError.of("unreadable_file", message) from None
    return gpengine.load(content)


def _is_fit_of(table: str | bytes, fields: dict[str, Any], saved: bytes) -> bool:
    """Whether `saved` is a model of these very rows, with these fields."""
    limits = gpengine.Limits()
    asked = plan(table, FitOptions.checked(fields), limits).describe()
    with suppress(gpengine.InputError):
        earlier = Plan.from_bytes(saved, limits).describe()
        return all(earlier[part] == asked[part] for part in ("data_sha256", "settings"))
    return False


def _described(model: gpengine.Model, path: Path) -> Reply:
    return {"file": str(path), "status": "ready", **model.describe()}


def _heading(model: gpengine.Model, ref: str) -> Reply:
    return {"model": {"file": ref}, "target": model.describe()["target"]}


def _refuse_service_fields(fields: dict[str, Any]) -> None:
    for field, flag in SERVICE_FIELDS.items():
        if field in fields:
            raise typer.BadParameter("it needs a service, so add --url.", param_hint=flag)
