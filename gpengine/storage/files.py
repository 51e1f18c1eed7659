"""Writes a file whole or not at all."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from gpengine.errors import InputError

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls")


@contextmanager
def replacing(path: str | PathLike[str], *, is_table: bool = False) -> Iterator[BinaryIO]:
    """A new file beside `path`, which takes its place only if the block ends without an error.

    It keeps the old file's permissions, and a link keeps pointing at it. A pipe or a device holds
    nothing to lose, so it is written directly. Only a table may take a table's name.
    """
    given = Path(path)
    if not is_table and any(p.suffix.lower() in TABLE_SUFFIXES for p in (given, given.resolve())):
        message = f"'{given}' is a table's name. Use .zip for a model, and .html for a report."
        raise InputError.of("invalid_field", message)
    if given.exists() and not given.is_file():
        with given.open("wb") as out:
            yield out
        return
    target, old_mode = given.resolve(), None
    if target.exists():
        given.open("ab").close()  # a rename would ignore that the file is read-only
        old_mode = stat.S_IMODE(target.stat().st_mode)
    partial = target.with_name(f".{target.name[:40]}.{secrets.token_hex(8)}.part")
    try:
        partial.touch(0o666 if old_mode is None else 0o600, exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(given)) from None
    try:
        with partial.open("wb") as out:
            yield out
            out.flush()
            os.fsync(out.fileno())
        if old_mode is not None:
            partial.chmod(old_mode)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
