"""What the commands that open the database share: their settings, and their ways of failing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import typer
from pydantic import ValidationError

from gpengine_service.cli.failures import ExitCode

if TYPE_CHECKING:
    from gpengine_service.settings import Settings


def read_settings(**options: Any) -> "Settings":
    """The settings from the environment. An option that was given overrides its variable."""

    from gpengine_service.settings import PREFIX, Settings

    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        fail("\n".join(f"{PREFIX}{str(e['loc'][0]).upper()}: {e['msg']}." for e in error.errors()))


def store_settings(data_dir: Path | None, may_create: bool = False) -> "Settings":
    """The settings for a command that manages a store. It makes one only if it is named.

    Otherwise a command run from the wrong folder would seem to work, and leave the service as it
    was: with no key, for instance.
    """
    from gpengine_service.store.sqlite import FILE_NAME

    settings = read_settings(data_dir=data_dir)
    with explaining_failure(settings):
        if settings.database_url or (settings.data_dir / FILE_NAME).exists():
            return settings
    folder = settings.data_dir.resolve()
    if not (may_create and "data_dir" in settings.model_fields_set):
        first = f" To start a new store here, pass --data-dir {settings.data_dir}."
        fail(
            f"There is no store in {folder}. Give the service's folder as --data-dir, or its "
            f"PostgreSQL as GPENGINE_DATABASE_URL.{first if may_create else ''}"
        )
    typer.echo(f"Starting a new store in {folder}.", err=True)
    return settings


@contextmanager
def explaining_failure(settings: "Settings") -> Iterator[None]:
    """End the command with the reason, if the database can't be opened or isn't safe."""
    from gpengine_service.errors import ServiceError, SetupError

    try:
        yield
    except SetupError as error:
        fail(str(error))
    except (ServiceError, OSError) as error:
        place = "PostgreSQL" if settings.database_url else settings.data_dir
        fail(f"Can't keep models in {place}. {error}")


def fail(message: str) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(ExitCode.USAGE)
