"""Everything that the commands print. Results go to stdout, and the rest to stderr.

Tables hold users' text, so none of it is read as markup, and control characters are spelled out.
"""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

from pydantic_core import to_jsonable_python
from rich import box
from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from gpengine_service.cli.flags import as_flags

MOST_NOTICES = 20
WHERE = ("row", "line", "column", "id")
UNWRAPPED = 100_000  # columns, for a pipe or a file

# C0 and C1 controls, the marks that reverse the direction of text, and lone surrogates.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: object) -> str:
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def say(*lines: str, err: bool = False) -> None:
    _write("".join(f"{safe(line)}\n" for line in lines), err)


def print_json(value: Any) -> None:

    print(json.dumps(to_jsonable_python(value, inf_nan_mode="null")))


def print_notices(kind: str, notices: Sequence[Mapping[str, Any]], total: int = 0) -> None:
    """Print the first few notices, and all that have choices, each with its flags."""
    shown = [each for k, each in enumerate(notices) if k < MOST_NOTICES or each.get("choices")]
    for notice in shown:
        where = ", ".join(f"{part} {notice[part]}" for part in WHERE if part in notice)
        say(f"{kind}{where and f' at {where}'}: {notice['message']} [{notice['code']}]", err=True)
        for choice in notice.get("choices", ()):
            say(f"  {choice['label']}:", f"    {as_flags(choice['fields'], _is_shown)}", err=True)
    if (hidden := (total or len(notices)) - len(shown)) > 0:
        say(f"... and {hidden:,} more.", err=True)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for k, header in enumerate(headers):
        is_numbers = any(isinstance(row[k], int | float) for row in rows)
        table.add_column(
            Text(safe(header)), justify="right" if is_numbers else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))
    console = Console(width=None if sys.stdout.isatty() else UNWRAPPED)
    with console.capture() as drawn:
        console.print(table)
    _write(re.sub(r" +\n", "\n", drawn.get()))


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Show a bar, and give a function to call with the share done. It pulses until then."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return

    columns = (*Progress.get_default_columns()[:-1], TimeElapsedColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=None)
        yield lambda share: bar.update(task, total=1, completed=share)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:#.4g}".removesuffix(".")
    return "" if value is None else safe(value)


def _write(text: str, err: bool = False) -> None:
    stream = sys.stderr if err else sys.stdout
    stream.write(_encodable(text, stream))
    stream.flush()


def _encodable(text: str, stream: TextIO) -> str:
    encoding = stream.encoding or "utf-8"  # a Windows pipe can't hold every label
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _is_shown(text: str) -> bool:
    return _encodable(safe(text), sys.stderr) == text
