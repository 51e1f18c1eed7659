"""Reading the caller's files, and writing them whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, Literal, cast

from gpengine.errors import InputError

Format = Literal["csv", "tsv", "xlsx"]
Destination = str | os.PathLike[str] | BinaryIO

MEDIA_TYPES = {
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def read_file(source: str | os.PathLike[str] | bytes | bytearray | memoryview) -> bytes:
    if not isinstance(source, str | os.PathLike):
        return bytes(source)
    try:
        return Path(source).expanduser().read_bytes()
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        message = f"Can't read the file '{str(source)[:200]}': {cause}."
        raise InputError.of("unreadable_file", message) from error


def format_of(out: Destination, named: str | None) -> Format:
    """The format that is named, or else the one that the path's suffix shows, or else CSV."""
    suffix = Path(out).suffix[1:].lower() if isinstance(out, str | os.PathLike) else ""
    chosen = named or (suffix if suffix in MEDIA_TYPES else "csv")
    if chosen not in MEDIA_TYPES:
        raise InputError.of("invalid_field", "format must be csv, tsv or xlsx.")
    return cast(Format, chosen)


@contextmanager
def writing(out: Destination, *sources: Any) -> Iterator[BinaryIO]:
    """A stream whose bytes reach `out` only if the block ends well. `out` can't be a source."""
    if not isinstance(out, str | os.PathLike):
        yield (buffer := BytesIO())
        out.write(buffer.getvalue())
        return
    path = Path(out).expanduser()
    if path.exists() and not path.is_file():  # a pipe or a device, which must not be replaced
        with path.open("wb") as device, writing(device) as stream:
            yield stream
        return
    inputs = (Path(each).expanduser() for each in sources if isinstance(each, str | os.PathLike))
    if any(_is_same_file(path, each) for each in inputs):
        message = f"'{path}' is the input too. Write to another file, so that it isn't lost."
        raise InputError.of("invalid_field", message)
    with _replacing(path) as stream:
        yield stream


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    target = path.resolve()  # so that a link stays a link
    partial = target.with_name(f".gpengine-{secrets.token_hex(8)}.part")
    try:
        stream = partial.open("xb")
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        with stream:
            if target.exists():
                shutil.copymode(target, partial)
            yield stream
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _is_same_file(one: Path, other: Path) -> bool:
    return os.path.exists(one) and os.path.exists(other) and one.samefile(other)
