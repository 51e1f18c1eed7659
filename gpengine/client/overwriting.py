"""Which existing files an output may replace: an earlier one like it, and never an input."""

import os
import re
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import filter as matching
from pathlib import Path
from typing import Any, Literal

from gpengine.errors import InputError
from gpengine.limits import Limits
from gpengine.storage.archive import HEADER
from gpengine.tables import read_blocks

Sort = Literal["model", "report", "csv", "tsv", "xlsx"]

NAMES = {
    "model": "a saved model",
    "report": "a model's report",
    "csv": "a CSV or TSV table",
    "tsv": "a CSV or TSV table",
    "xlsx": "a workbook of one sheet",
}
HEAD_BYTES = 2**16
ANY_OUTPUT = Limits(max_rows=2**31, max_columns=2**16)

# After the prefix: what every forecast, suggestion and solution has, and what only some have.
USUAL_FIGURES = ("median", "lower", "upper", "warnings")
OPTIONAL_FIGURES = r"q\d[\d.e-]*|p_(at_least|zero|one)|percentile|outside_interval|errors|candidate"


def check_replaceable(path: Path, sort: Sort, sources: Iterable[Any]) -> None:
    """Refuse to replace a file of another sort, or one of the inputs in `sources`."""
    if not path.is_file():
        return
    if any(_is_same_file(path, source) for source in sources):
        message = f"'{path}' is the input too. Write to another file, so that it isn't lost."
        raise InputError.of("invalid_field", message)
    if path.stat().st_size and not _holds(path, sort):
        raise _would_be_lost(path, f"isn't {NAMES[sort]}")


def check_columns(path: Path, written: Path) -> None:
    """Refuse to replace a table, unless it has the columns of `written` or is an earlier output."""
    if not (path.is_file() and path.stat().st_size):
        return
    old, new = _columns(path), _columns(written)
    if not (old and (old == new or _is_earlier_output(old, new))):
        raise _would_be_lost(path, "has other columns than this output")


def _would_be_lost(path: Path, reason: str) -> InputError:
    message = (
        f"'{path}' exists and {reason}, so it would be lost. "
        "Write to another file, or remove this one first."
    )
    return InputError.of("file_exists", message)


def _columns(path: Path) -> set[str]:
    with suppress(InputError):
        return set(next(read_blocks(path, ANY_OUTPUT, rows_each=1)).columns)
    return set()


def _is_earlier_output(old: set[str], new: set[str]) -> bool:
    """Whether both have the same usual figures, and `new` lacks only figures that are optional."""
    shared = old & new
    optional = [r"draw_\d+"] if {"row", "draw_1"} <= shared else []
    for prefix in (name.removesuffix(USUAL_FIGURES[0]) for name in shared):
        if all(prefix + figure in shared for figure in USUAL_FIGURES):
            optional.append(f"{re.escape(prefix)}({OPTIONAL_FIGURES})")
    return bool(optional) and all(re.fullmatch("|".join(optional), name) for name in old - new)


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
    return not is_page and b"\0" not in head


def _members(path: Path) -> list[str]:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return archive.namelist()
    return []
