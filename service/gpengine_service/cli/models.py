"""The `gpengine models` commands that only read."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from gpengine.client.files import writing
from gpengine_service.cli import options, views
from gpengine_service.cli.options import given, option
from gpengine_service.cli.outputs import report_written, table_stream, write_new
from gpengine_service.cli.places import place
from gpengine_service.cli.terminal import print_json, progress_bar

REPORT = Path("report.html")


class Scale(StrEnum):
    IDENTITY = "identity"
    LOG = "log"
    LOGIT = "logit"


def list_models(
    within: Annotated[
        str | None, typer.Argument(help="A folder or, with --url, a name.", show_default=False)
    ] = None,
    url: options.Url = None,
    as_json: options.Json = False,
) -> None:
    """List the saved models in a folder, or every version on a service."""
    with place(url) as here:
        models = [model.to_dict() for model in here.list_models(within)]
    if as_json:
        print_json({"items": models})
    else:
        views.show_models(models)


def show(model: options.Model, url: options.Url = None, as_json: options.Json = False) -> None:
    """Show a model's status, how its table was read, and what fitting decided."""
    with place(url) as here:
        (print_json if as_json else views.show_model)(here.get_model(model).to_dict())


def diagnostics(
    model: options.Model,
    scale: Annotated[Scale, typer.Option(help="The scale of the scores.")] = Scale.IDENTITY,
    target: options.Target = None,
    url: options.Url = None,
    timeout: options.Timeout = None,
    as_json: options.Json = False,
) -> None:
    """Show how well a model forecasts unseen rows, which columns matter, and outliers."""
    with place(url, **given(timeout=timeout)) as here, progress_bar("Cross-validating"):
        found = here.diagnostics(
            model, scale.value, target=target, **given(timeout=timeout)
        ).to_dict()
    (print_json if as_json else views.show_diagnostics)(found)


def report(
    model: options.Model,
    output: Annotated[
        Path | None, option("--output", "-o", help=f"The file to write: {REPORT} unless given.")
    ] = None,
    url: options.Url = None,
    timeout: options.Timeout = None,
    as_json: options.Json = False,
) -> None:
    """Write one HTML file with a model's record, checks and plots, to keep or print."""

    def write(stream: BinaryIO) -> None:
        with place(url, **given(timeout=timeout)) as here, progress_bar("Cross-validating"):
            here.download_report(model, stream, **given(timeout=timeout))

    if output:
        with writing(output, "report", model) as stream:
            write(stream)
    else:
        write_new(REPORT, write)
    report_written({}, output or REPORT, as_json)


def data(
    model: options.Model,
    output: options.TableOutput = None,
    format: options.TableFormat = None,
    untried: Annotated[
        bool, options.option("--untried", help="The rows that have no result yet.")
    ] = False,
    url: options.Url = None,
    as_json: options.Json = False,
) -> None:
    """Write a model's training table."""
    with table_stream(output, format, as_json, model) as (stream, chosen), place(url) as here:
        here.download_data(model, stream, format=chosen, untried=untried)
    report_written({}, output, as_json)
