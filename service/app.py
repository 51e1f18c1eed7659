"""The application, put together from its settings."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from service.api import (
    decisions,
    diagnostics,
    forecasts,
    health,
    housekeeping,
    models,
    openapi,
    oversight,
    page,
    plots,
    versions,
)
from service.api.body_limit import BodyLimit
from service.api.gate import Gate
from service.api.problems import answer_errors_as_problems
from service.api.shortcut import Shortcut
from service.api.turns import Turns
from service.assembly import open_backend
from service.operations.access import open_access
from service.settings import Settings


def create_app(settings: Settings) -> FastAPI:
    """Migrates the database. The workers live from the application's start-up to its shutdown."""
    backend = open_backend(settings)
    try:
        access = open_access(settings, backend.database)
    except BaseException:
        backend.database.close()
        raise

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        backend.runner.start()
        try:
            async with access.meter.sharing():
                yield
        finally:
            backend.runner.stop()
            backend.database.close()

    app = FastAPIOffline(
        title="gpengine",
        version=version("gpengine"),
        description=openapi.DESCRIPTION,
        openapi_tags=openapi.TAGS,
        generate_unique_id_function=lambda route: route.name,
        redoc_url=None,
        lifespan=lifespan,
        # FastAPI would look for OpenTelemetry on each request, and hand it errors that quote cells.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.backend, app.state.access = backend, access
    # Routes are tried in order, so the busiest go first.
    for part in (
        forecasts,
        decisions,
        models,
        versions,
        diagnostics,
        plots,
        housekeeping,
        oversight,
        health,
    ):
        app.include_router(part.router)
    page.add_page(app)
    # A request meets the last of these first.
    app.add_middleware(Turns, paths=("/samples", "/suggest", "/solve", "/compare"))
    app.add_middleware(Shortcut, path="/predict", endpoint=forecasts.predict)
    app.add_middleware(BodyLimit, most_bytes=settings.max_body_bytes)
    app.add_middleware(Gate, routes=app.routes, access=access, settings=settings)
    answer_errors_as_problems(app)
    openapi.complete_openapi(app)
    return app
