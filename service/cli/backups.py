"""`gpengine backup` and `gpengine restore`. They work on the database itself, not through HTTP."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from service.cli.keys import DataDir
from service.cli.startup import fail, read_settings
from service.cli.terminal import say


def backup(
    file: Annotated[Path, typer.Argument(help="The file to make. It must not exist.")],
    data_dir: DataDir = None,
) -> None:
    """Copy all models, aliases, keys and the audit trail to one file, even while serving."""
    from service.store import backup as backups

    with _explaining("No backup was made."):
        count = backups.back_up(read_settings(data_dir=data_dir), file)
    say(f"Backed up to {file}. Model versions: {count:,}.")


def restore(
    file: Annotated[
        typer.FileBinaryRead,
        typer.Argument(help="A file that `gpengine backup` made, or - for standard input."),
    ],
    data_dir: DataDir = None,
) -> None:
    """Fill a new folder or an empty PostgreSQL database from a backup of either."""
    from service.store import backup as backups

    with _explaining("Nothing was restored."):
        count = backups.restore(read_settings(data_dir=data_dir), file)
    say(f"Restored from {file.name}. Model versions: {count:,}.")


@contextmanager
def _explaining(outcome: str) -> Iterator[None]:
    from service.errors import ServiceError, SetupError

    try:
        yield
    except (ServiceError, SetupError, OSError) as error:
        fail(f"{outcome} {error}")
