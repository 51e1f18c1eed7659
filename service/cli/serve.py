"""`gpengine serve`."""

from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer


def serve(
    host: Annotated[
        str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[
        int | None, typer.Option(help="The port, or 0 for any free one.", show_default="8000")
    ] = None,
    data_dir: Annotated[
        Path | None, typer.Option(help="Where models are kept.", show_default="gpengine-data")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(help="Processes that fit models, one each.", show_default="2")
    ] = None,
) -> None:
    """Start the REST service. Each option is also a GPENGINE_… environment variable."""
    from pydantic import ValidationError

    from service.errors import ServiceError
    from service.server import Server
    from service.settings import PREFIX, Settings

    options: dict[str, Any] = {"host": host, "port": port, "data_dir": data_dir, "workers": workers}
    try:
        settings = Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        _fail("\n".join(f"{PREFIX}{str(e['loc'][0]).upper()}: {e['msg']}." for e in error.errors()))
    try:
        server = Server(settings)
    except (ServiceError, OSError) as error:
        _fail(f"Can't keep models in {settings.data_dir}. {error}")
    server.run()


def _fail(message: str) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(2)
