"""Which existing files an output may replace: only one of its own sort, and never an input."""

import csv
import os
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import filter as matching
from pathlib import Path
from typing import Any, Literal

from gpengine.errors import InputError
from gpengine.storage.archive import HEADER

Sort = Literal["model", "report", "csv", "tsv", "xlsx"]

NAMES = {
    "model": "a saved model",
    "report": "a model's report",
    "csv": "a CSV or TSV table",
    "tsv": "a CSV or TSV table",
    "xlsx": "a workbook of one sheet",
}
HEAD_BYTES = 2**16


def check_replaceable(path: Path, sort: Sort, sources: Iterable[Any]) -> None:
    """`sources` are the inputs. Those that are paths or file descriptors are compared."""
    if not path.is_file():
        return
    if any(_is_same_file(path, source) for source in sources):
        message = f"'{path}' is the input too. Write to another file, so that it isn't lost."
        raise InputError.of("invalid_field", message)
    if path.stat().st_size and not _holds(path, sort):
        message = (
            f"'{path}' exists and isn't {NAMES[sort]}, so it would be lost. "
            "Write to another file, or remove this one first."
        )
        raise InputError.of("file_exists", message)


def _is_same_file(path: Path, source: Any) -> bool:
    with suppress(OSError, ValueError, RuntimeError):  # the reader reports a source that is amiss
        if isinstance(source, str | os.PathLike):
            return path.samefile(Path(source).expanduser())
        if isinstance(source, int):
            return os.path.samestat(path.stat(), os.fstat(source))
    return False


def _holds(path: Path, sort: Sort) -> bool:
    if sort == "model":
        return HEADER in _members(path)
    if sort == "xlsx":
        return len(matching(_members(path), "xl/worksheets/*.xml")) == 1
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    is_page = head.lstrip().lower().startswith(b"<!doctype html")
    if sort == "report":
        return is_page and b"<title>Model of " in head
    if is_page or b"\0" in head:
        return False
    return path.suffix.lower() in (".csv", ".tsv") or _has_columns(head.decode(errors="replace"))


def _members(path: Path) -> list[str]:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return archive.namelist()
    return []


def _has_columns(text: str) -> bool:
    """Whether a header and the first rows split into the same few fields."""
    for delimiter in ",;\t":
        widths = [len(row) for row in csv.reader(text.splitlines(), delimiter=delimiter)][:3]
        if len(widths) > 1 and min(widths) == max(widths) > 1:
            return True
    return False
