"""The arguments and options that several commands share."""

import json
import sys
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from gpengine.errors import Choice

SERVICE = "On a service"


class Format(StrEnum):
    CSV = "csv"
    TSV = "tsv"
    XLSX = "xlsx"


def option(*names: str, help: str, metavar: str | None = None, panel: str | None = None) -> Any:
    return typer.Option(
        *names, help=help, metavar=metavar, rich_help_panel=panel, show_default=False
    )


Table = Annotated[str, typer.Argument(help="A CSV, TSV or XLSX file, or - for standard input.")]
AnyTable = Annotated[
    str | None, typer.Argument(help="A CSV, TSV or XLSX file, or - for standard input.")
]
Reason = Annotated[str | None, option(help="Why, for the audit trail.")]
Model = Annotated[
    str,
    typer.Argument(help="A saved model's file or, with --url, a name, name@3, name@alias or id."),
]
Url = Annotated[
    str | None,
    typer.Option(
        envvar="GPENGINE_URL",
        help="Use this service, not local files. Its key is read from GPENGINE_API_KEY.",
        rich_help_panel=SERVICE,
    ),
]
ServiceUrl = Annotated[
    str,
    typer.Option(envvar="GPENGINE_URL", help="The service. Its key is read from GPENGINE_API_KEY."),
]
Json = Annotated[bool, option("--json", help="Print the result, or the error, as JSON.")]
DryRun = Annotated[bool, option("--dry-run", help="Only report roles and problems.")]
Timeout = Annotated[
    float | None, option(help="Stop waiting after this long.", metavar="SECONDS", panel=SERVICE)
]
NoWait = Annotated[bool, option("--no-wait", help="Return once the fit is queued.", panel=SERVICE)]
IdempotencyKey = Annotated[
    str | None,
    option(help="Running again with this key makes no new version.", metavar="KEY", panel=SERVICE),
]
Target = Annotated[
    str | None, option("--target", "-t", help="Which of several targets.", metavar="COLUMN")
]
AllowSchemaChange = Annotated[
    bool,
    option(
        "--allow-schema-change", help="Let a name change its target, kind or unit.", panel=SERVICE
    ),
]
ModelOutput = Annotated[Path | None, option("--output", "-o", help="Save the model in this file.")]
TableOutput = Annotated[
    Path | None,
    option("--output", "-o", help="Write a table to this file, or - for standard output."),
]
TableFormat = Annotated[
    Format | None,
    option(help="Write the table in this format: to standard output, unless --output is given."),
]


def source(table: str) -> str | bytes:
    return sys.stdin.buffer.read() if table == "-" else table


def given(**fields: Any) -> dict[str, Any]:
    """The options that were given, so that defaults are stated in one place: the library."""
    return {name: value for name, value in fields.items() if value is not None}


def pairs(name: str, texts: list[str] | None) -> dict[str, Any]:
    """Merge texts that are each COLUMN=VALUE or a JSON object into one mapping."""

    merged: dict[str, Any] = {}
    for text in texts or ():
        merged = Choice(name, _mapping(name, text)).added_to(merged)
    return merged


def _mapping(name: str, text: str) -> dict[str, Any]:
    if text.startswith("{"):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    column, equals, value = text.partition("=")
    if not equals:
        raise typer.BadParameter("write it as COLUMN=VALUE, or as a JSON object.", param_hint=name)
    return {column: value}


def numbers(name: str, texts: list[str]) -> list[float]:
    try:
        return [float(part) for text in texts for part in text.split(",")]
    except ValueError:
        raise typer.BadParameter("give numbers, with commas between.", param_hint=name) from None
