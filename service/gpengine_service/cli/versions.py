"""The `gpengine models` commands that need a service: aliases, deletion, download and import."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from gpengine_service.cli import options, views
from gpengine_service.cli.options import given, option
from gpengine_service.cli.outputs import report_written, write_new
from gpengine_service.cli.places import connect
from gpengine_service.cli.terminal import print_json, say

Ref = Annotated[str, typer.Argument(help="A name, name@3, name@alias or id.")]
Alias = Annotated[str, typer.Argument(help="The alias.")]


def promote(
    model: Ref,
    alias: Alias = "production",
    *,
    url: options.ServiceUrl,
    reason: options.Reason = None,
    as_json: options.Json = False,
) -> None:
    """Point an alias at a version. To roll back, promote the earlier one."""
    with connect(url) as client:
        found = client.get_model(model)
        client.set_alias(found.name, alias, found.version, reason=reason)
    done = {"name": found.name, "alias": alias, "version": found.version}
    _report(done, "{name}@{alias} is now version {version}.", as_json)


def unalias(
    name: Annotated[str, typer.Argument(help="The model's name.")],
    alias: Alias,
    url: options.ServiceUrl,
    reason: options.Reason = None,
    as_json: options.Json = False,
) -> None:
    """Remove an alias. Its version stays."""
    with connect(url) as client:
        client.delete_alias(name, alias, reason=reason)
    _report({"name": name, "alias": alias}, "Removed {name}@{alias}.", as_json)


def delete(
    model: Annotated[str, typer.Argument(help="One version: name@3 or an id.")],
    url: options.ServiceUrl,
    as_json: options.Json = False,
) -> None:
    """Delete one version, and stop its fit."""
    with connect(url) as client:
        client.delete_model(model)
    _report({"deleted": model}, "Deleted {deleted}.", as_json)


def download(
    model: Ref,
    url: options.ServiceUrl,
    output: options.ModelOutput = None,
    as_json: options.Json = False,
) -> None:
    """Save a service's model in a file: NAME-v3.model.zip unless --output is given."""
    with connect(url) as client:
        found = client.get_model(model)
        if output:
            client.download_model(found, output)
        else:
            # Only the last part, so that a reply can't choose the folder.
            output = Path(Path(f"{found.name}-v{found.version}.model.zip").name)
            write_new(output, partial(client.download_model, found))
    report_written({}, output, as_json)


def import_model(
    file: Annotated[Path, typer.Argument(help="A saved model.")],
    url: options.ServiceUrl,
    name: Annotated[str | None, option(help="Make it the next version of this name.")] = None,
    allow_schema_change: options.AllowSchemaChange = False,
    idempotency_key: options.IdempotencyKey = None,
    as_json: options.Json = False,
) -> None:
    """Add a saved model to a service. Nothing is refitted."""
    fields = given(allow_schema_change=allow_schema_change or None)
    with connect(url) as client:
        model = client.import_model(file, name=name, idempotency_key=idempotency_key, **fields)
    (print_json if as_json else views.show_model)(model.to_dict())


def _report(done: dict[str, Any], sentence: str, as_json: bool) -> None:
    if as_json:
        print_json(done)
    else:
        say(sentence.format_map(done))
