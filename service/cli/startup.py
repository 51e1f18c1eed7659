"""What the commands that open the database share: their settings, and their ways of failing."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

import typer

from service.cli.failures import ExitCode

if TYPE_CHECKING:
    from service.settings import Settings


def read_settings(**options: Any) -> "Settings":
    """An option that was given overrides its variable."""
    from pydantic import ValidationError

    from service.settings import PREFIX, Settings

    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        fail("\n".join(f"{PREFIX}{str(e['loc'][0]).upper()}: {e['msg']}." for e in error.errors()))


@contextmanager
def explaining_failure(settings: "Settings") -> Iterator[None]:
    """A database that can't be opened, or an unsafe set-up, ends the command with the reason."""
    from service.errors import ServiceError, SetupError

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
