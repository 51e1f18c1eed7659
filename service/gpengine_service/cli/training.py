"""`gpengine fit` and `gpengine models add-observations`."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any, BinaryIO, NoReturn

import typer

from gpengine import InputError, Limits
from gpengine.client.files import writing
from gpengine.options import FitOptions
from gpengine.tables import ReadingOptions, Revision, TableOptions
from gpengine.training import Plan, plan
from gpengine_service.cli import options, views
from gpengine_service.cli.failures import ExitCode
from gpengine_service.cli.fields import with_fields
from gpengine_service.cli.options import given, option, source
from gpengine_service.cli.outputs import new_file
from gpengine_service.cli.places import Reply, place
from gpengine_service.cli.terminal import print_json, progress_bar, say

SUFFIX = ".model.zip"
PANELS: dict[Any, str] = {
    ReadingOptions: "Reading the table",
    TableOptions: "The target and the columns",
    FitOptions: "The model (each is chosen from the evidence, unless given)",
}


@with_fields(FitOptions, PANELS)
def fit(
    table: options.Table,
    *,
    name: Annotated[
        str | None, option(help="The model's name. Locally it names NAME.model.zip.")
    ] = None,
    output: options.ModelOutput = None,
    dry_run: options.DryRun = False,
    fields: Any,
    url: options.Url = None,
    allow_schema_change: options.AllowSchemaChange = False,
    idempotency_key: options.IdempotencyKey = None,
    timeout: options.Timeout = None,
    no_wait: options.NoWait = False,
    as_json: options.Json = False,
) -> None:
    """Fit a model to a table, and save it in a file or on a service."""
    if not fields.keys() & {"target", "targets"}:
        raise typer.BadParameter("name the column to forecast.", param_hint="--target")
    rows, own = source(table), given(allow_schema_change=allow_schema_change or None)
    if dry_run:
        with place(url, **own) as here:
            _end_dry_run(here.validate(rows, name=name, **own, **fields), as_json)
    own |= _waiting(idempotency_key, timeout, no_wait, output and url)
    saving = writing(output, "model", rows) if output else None
    if not (output or url):
        output = Path((name or ("stdin" if table == "-" else Path(table).stem)) + SUFFIX)
        saving = new_file(output, partial(_is_fit_of, rows, fields))
    with place(url, **own) as here:
        model = _made(here, partial(here.fit, rows, name=name, **own, **fields), saving)
    _report(model, output, as_json)


@with_fields(Revision, {ReadingOptions: PANELS[ReadingOptions]})
def add_observations(
    model: options.Model,
    table: options.AnyTable = None,
    *,
    output: options.ModelOutput = None,
    dry_run: options.DryRun = False,
    fields: Any,
    url: options.Url = None,
    idempotency_key: options.IdempotencyKey = None,
    timeout: options.Timeout = None,
    no_wait: options.NoWait = False,
    as_json: options.Json = False,
) -> None:
    """Add rows to a model's table or retract some, and fit the next version."""
    rows = table and source(table)
    if dry_run:
        with place(url) as here:
            _end_dry_run(here.add_observations(model, rows, dry_run=True, **fields), as_json)
    own = _waiting(idempotency_key, timeout, no_wait, output and url)
    with place(url, **own) as here:
        if not (output or url):
            raise typer.BadParameter("name a file for the next model.", param_hint="--output")
        add = partial(here.add_observations, model, rows, **own, **fields)
        made = _made(here, add, writing(output, "model", rows) if output else None)
    _report(made, output, as_json)


def _made(
    here: Any, make: Callable[..., Any], saving: AbstractContextManager[BinaryIO] | None
) -> Reply:
    # The file is opened first, since a fit can take minutes.
    with saving or nullcontext() as stream, progress_bar("Fitting") as progress:
        model = make(progress=progress)
        if stream:
            here.download_model(model, stream)
    return model.to_dict()


def _is_fit_of(table: str | bytes, fields: Reply, saved: bytes) -> bool:
    """Whether `saved` is a model of these very rows, with these fields."""
    asked = plan(table, FitOptions.checked(fields), Limits()).describe()
    with suppress(InputError):
        earlier = Plan.from_bytes(saved, Limits()).describe()
        return all(earlier[part] == asked[part] for part in ("data_sha256", "settings"))
    return False


def _end_dry_run(report: Reply, as_json: bool) -> NoReturn:
    (print_json if as_json else views.show_validation)(report)
    raise typer.Exit(0 if report["valid"] else ExitCode.INPUT)


def _waiting(key: str | None, timeout: float | None, no_wait: bool, downloads: Any) -> Reply:
    if no_wait and downloads:
        raise typer.BadParameter("--output has to wait for the fit.", param_hint="--no-wait")
    return given(idempotency_key=key, timeout=timeout, wait=False if no_wait else None)


def _report(model: Reply, output: Path | None, as_json: bool) -> None:
    (print_json if as_json else views.show_model)(model | given(file=output and str(output)))
    if output and not as_json:
        say(f"Saved {output}.", err=True)
