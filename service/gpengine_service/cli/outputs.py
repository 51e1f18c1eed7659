"""Where a command writes: to --output, to standard output, or to a file that it names itself."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import typer

from gpengine import InputError
from gpengine.client.files import Format, format_of, writing
from gpengine.storage.files import replacing
from gpengine_service.cli.terminal import print_json, say

STDOUT = Path("-")
STDIN = 0  # its descriptor, since a shell may have opened the output file as the input


@contextmanager
def table_stream(
    output: Path | None, format: str | None, as_json: bool, *sources: Any
) -> Iterator[tuple[BinaryIO, Format]]:
    """A stream and its format, for a table that is written whole or not at all."""

    output = None if output == STDOUT else output
    if output is None and as_json:
        raise typer.BadParameter(
            "it would share standard output: add --output.", param_hint="--json"
        )
    if output is None and format == "xlsx" and sys.stdout.isatty():
        raise typer.BadParameter("a workbook needs --output.", param_hint="--format")
    out = output or sys.stdout.buffer
    chosen = format_of(out, format and str(format))
    with writing(out, chosen, *sources, STDIN) as stream:
        yield stream, chosen
    sys.stdout.flush()


@contextmanager
def new_file(path: Path, is_the_same: Callable[[bytes], bool]) -> Iterator[BinaryIO]:
    """Open a file whose name the user didn't give. It replaces one only with the same thing."""

    def check() -> None:
        if path.exists() and not (path.is_file() and is_the_same(path.read_bytes())):
            message = (
                f"'{path}' already exists, and holds something else. "
                "Name a file with --output: another one, or this one to replace it."
            )
            raise InputError.of("file_exists", message)

    check()
    with replacing(path) as stream:
        yield stream
        stream.flush()
        try:  # Another command may have taken the name meanwhile.
            path.resolve().touch(exist_ok=False)
        except FileExistsError:
            check()


def write_new(path: Path, write: Callable[[BinaryIO], None]) -> None:
    """As `new_file`, for content that is the same each time."""
    write(held := BytesIO())
    content = held.getvalue()
    with new_file(path, lambda earlier: earlier == content) as stream:
        stream.write(content)


def report_written(reply: dict[str, Any], output: Path | None, as_json: bool) -> None:
    if as_json:
        print_json(reply | {"file": str(output)})
    elif output and output != STDOUT:
        say(f"Wrote {output}.", err=True)
