"""`gpengine serve`."""

from pathlib import Path
from typing import Annotated

import typer

from gpengine_service.cli.startup import explaining_failure, read_settings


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
    open: Annotated[
        bool, typer.Option("--open", help="Serve beyond this machine even with no API key.")
    ] = False,
) -> None:
    """Start the REST service. Each option is also a GPENGINE_… environment variable."""
    from gpengine_service.server import Server

    settings = read_settings(
        host=host, port=port, data_dir=data_dir, workers=workers, open=open or None
    )
    with explaining_failure(settings):
        server = Server(settings)
    server.run()
