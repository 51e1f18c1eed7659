"""`gpengine worker`."""

from typing import Annotated

import typer

from gpengine_service.cli.startup import explaining_failure, fail, read_settings


def worker(
    workers: Annotated[
        int | None, typer.Option(help="Processes that fit models, one each.", show_default="2")
    ] = None,
) -> None:
    """Run the fits of the services that share the PostgreSQL at GPENGINE_DATABASE_URL."""
    settings = read_settings(workers=workers)
    if settings.database_url is None:
        fail(
            "A worker needs GPENGINE_DATABASE_URL, the service's PostgreSQL. "
            "Without one, `gpengine serve` runs its own fits."
        )
    from gpengine_service.bootstrap import run_worker
    from gpengine_service.logs import configure_logging

    configure_logging(settings.log_level, settings.log_format)
    with explaining_failure(settings):
        run_worker(settings, settings.database_url)
