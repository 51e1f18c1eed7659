"""Reading the caller's files, and writing them whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, Literal, cast

from gpengine.client.overwriting import Sort, check_columns, check_replaceable
from gpengine.errors import InputError
from gpengine.storage.files import replacing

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
def writing(out: Destination, sort: Sort, *sources: Any) -> Iterator[BinaryIO]:
    """A stream whose bytes reach `out` only if the block ends well.

    It replaces only a file of the same `sort`, a table only if no column of the user's is lost,
    and never one of the `sources`.
    """
    if not isinstance(out, str | os.PathLike):
        yield (buffer := BytesIO())
        out.write(buffer.getvalue())
        return
    path = Path(out).expanduser()
    check_replaceable(path, sort, sources)
    is_table = sort in MEDIA_TYPES
    with replacing(path, is_table=is_table) as file:
        if path.exists() and not path.is_file():  # a pipe can't take back what it was given
            with writing(file, sort) as held:
                yield held
        else:
            yield file
            if is_table:
                file.flush()
                check_columns(path, Path(file.name))
