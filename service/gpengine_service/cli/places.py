"""Where a command works: on a service, or on saved models that answer as its client would."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import typer

import gpengine
from gpengine.client import Client
from gpengine.client.files import Format, read_file
from gpengine.model.description import targets_of
from gpengine.model.evaluation import evaluation
from gpengine.model.forecaster import named
from gpengine.model.model import forecaster_of, reply_to, report_of
from gpengine.model.questions import QUESTIONS
from gpengine.tables import Revision
from gpengine.tables.files.writing import write_table
from gpengine.training import check_update, stored_table
from gpengine_service.cli.flags import flag_of

Progress = Callable[[float], None]
Reply = dict[str, Any]


def connect(url: str) -> Client:
    return Client(
        url, api_key=os.environ.get("GPENGINE_API_KEY"), project=os.environ.get("GPENGINE_PROJECT")
    )


@contextmanager
def place(url: str | None, progress: Progress | None = None, **service_only: Any) -> Iterator[Any]:
    """A `Client`, or `Files` if there is no URL. Then no option for a service may be given."""
    if url is not None:
        with connect(url) as client:
            yield client
        return
    for name in service_only:
        flag = "--no-wait" if name == "wait" else flag_of(name)
        raise typer.BadParameter("it needs a service, so add --url.", param_hint=flag)
    yield Files(progress)


def heading(model: Any, target: str | None = None) -> Reply:
    """What a reply says of the model that answered."""
    whole = model.to_dict()
    names = [name for name in ("id", "name", "version", "file") if name in whole]
    targets = {own["column"]: own for own in targets_of(whole)}
    own = targets[named(target, list(targets))]
    return {"model": {name: whole[name] for name in names}, "target": own}


@dataclass(frozen=True)
class Saved:
    """A saved model with its file's name, which stands in for the client's `ModelInfo`."""

    model: gpengine.Model
    file: str = ""

    def to_dict(self) -> Reply:
        return {"file": self.file, "status": "ready", **self.model.describe()}


@dataclass(frozen=True)
class Files:
    """The client's methods that the commands use, where a model is a file."""

    progress: Progress | None = None

    def get_model(self, ref: str) -> Saved:
        try:
            content = read_file(ref)
        except gpengine.InputError as error:
            message = f"{error} For a model on a service, add --url."
            raise gpengine.InputError.of("unreadable_file", message) from None
        return Saved(gpengine.load(content), ref)

    def list_models(self, folder: str | None) -> list[Saved]:
        if not (path := Path(folder or ".")).is_dir():
            message = f"There is no folder '{path}'. To list a service's models, add --url."
            raise gpengine.InputError.of("unreadable_file", message)
        found = []
        for file in sorted(path.glob("*.zip")):
            with suppress(gpengine.InputError):  # a folder holds other archives too
                found.append(self.get_model(str(file)))
        return found

    def fit(self, table: Any, name: str | None = None, **fields: Any) -> Saved:
        return Saved(gpengine.fit(table, **fields))

    def validate(self, table: Any, name: str | None = None, **fields: Any) -> Reply:
        return gpengine.validate(table, **fields)

    def add_observations(self, ref: str, table: Any, dry_run: bool = False, **fields: Any) -> Any:
        model = self.get_model(ref).model
        if not dry_run:
            return Saved(model.update(table, **fields))
        reading = Revision.checked(fields)
        return check_update(model.to_bytes(), table, reading, gpengine.Limits())

    def ask(self, question: str, saved: Saved, /, **fields: Any) -> Reply:
        return reply_to(QUESTIONS[question], saved.model, fields)

    def predict_file(self, saved: Saved, *given: Any, **fields: Any) -> gpengine.Check | None:
        name = Path(saved.file).name
        return saved.model.predict_file(*given, model_name=name, progress=self.progress, **fields)

    def diagnostics(self, ref: str, scale: Any, target: str | None) -> gpengine.Diagnostics:
        return self.get_model(ref).model.diagnostics(scale, target=target)

    def evaluate(self, refs: Sequence[str], rows: Any, **fields: Any) -> gpengine.Evaluation:
        forecasters = [forecaster_of(self.get_model(ref).model) for ref in refs]
        return evaluation(forecasters, [{"file": ref} for ref in refs], rows, **fields)

    def performance(self, ref: str, target: str | None) -> gpengine.Performance:
        return self.get_model(ref).model.performance(target)

    def download_report(self, ref: str, out: BinaryIO) -> None:
        out.write(report_of(self.get_model(ref).model).encode())

    def download_data(self, ref: str, out: BinaryIO, format: Format, untried: bool) -> None:
        saved = self.get_model(ref).model.to_bytes()
        write_table([stored_table(saved, gpengine.Limits(), untried)], out, format)

    def download_model(self, saved: Saved, out: BinaryIO) -> None:
        out.write(saved.model.to_bytes())
