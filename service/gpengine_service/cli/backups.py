"""`gpengine backup` and `gpengine restore`. They work on the database itself, not through HTTP."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from gpengine_service.cli.keys import DataDir
from gpengine_service.cli.startup import fail, store_settings
from gpengine_service.cli.terminal import say


def backup(
    file: Annotated[Path, typer.Argument(help="The file to make. It must not exist.")],
    data_dir: DataDir = None,
) -> None:
    """Copy all models, aliases, keys and the audit trail to one file, even while serving."""
    from gpengine_service.store import backup as backups

    settings = store_settings(data_dir)
    with _explaining("No backup was made."), _unwinding_on_signals():
        count = backups.back_up(settings, file)
    say(f"Backed up to {file}. Model versions: {count:,}.")


def restore(
    file: Annotated[
        typer.FileBinaryRead,
        typer.Argument(help="A file that `gpengine backup` made, or - for standard input."),
    ],
    data_dir: DataDir = None,
) -> None:
    """Fill a new folder or an empty PostgreSQL database from a backup of either."""
    from gpengine_service.store import backup as backups

    settings = store_settings(data_dir, may_create=True)
    with _explaining("Nothing was restored."), _unwinding_on_signals():
        count = backups.restore(settings, file)
    say(f"Restored from {file.name}. Model versions: {count:,}.")


@contextmanager
def _explaining(outcome: str) -> Iterator[None]:
    from gpengine_service.errors import ServiceError, SetupError

    try:
        yield
    except (ServiceError, SetupError, OSError) as error:
        fail(f"{outcome} {error}")


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Make a signal unwind the stack as Ctrl-C does, so that nothing is left half done."""
    stops = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    fatal = [each for each in stops if signal.getsignal(each) is signal.SIG_DFL]  # nohup's stays
    for each in fatal:
        signal.signal(each, lambda number, _frame: sys.exit(128 + number))
    try:
        yield
    finally:
        for each in fatal:
            signal.signal(each, signal.SIG_DFL)
