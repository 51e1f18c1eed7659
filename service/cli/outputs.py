"""Where --output and --format send a table."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import typer

from service.cli.terminal import print_json, say

if TYPE_CHECKING:
    from gpengine.client.files import Format

STDOUT = Path("-")


@contextmanager
def table_stream(
    output: Path | None, format: str | None, as_json: bool, *sources: Any
) -> Iterator[tuple[BinaryIO, "Format"]]:
    """Nothing reaches the file or standard output unless the whole table does."""
    from gpengine.client.files import format_of, writing

    output = None if output == STDOUT else output
    if output is None and as_json:
        raise typer.BadParameter(
            "it would share standard output: add --output.", param_hint="--json"
        )
    if output is None and format == "xlsx" and sys.stdout.isatty():
        raise typer.BadParameter("a workbook needs --output.", param_hint="--format")
    out = output or sys.stdout.buffer
    with writing(out, *sources) as stream:
        yield stream, format_of(out, format and str(format))
    sys.stdout.flush()


def report_written(reply: dict[str, Any], output: Path | None, as_json: bool) -> None:
    if as_json:
        print_json(reply | {"file": str(output)})
    elif output and output != STDOUT:
        say(f"Wrote {output}.", err=True)
