"""The application, put together from its settings."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline

from gpengine_service.api.middleware.access import AccessMiddleware
from gpengine_service.api.middleware.body_limit import BodyLimit
from gpengine_service.api.middleware.prefix import Prefix
from gpengine_service.api.problems import answer_errors_as_problems
from gpengine_service.api.routes import (
    designs,
    diagnostics,
    health,
    models,
    monitoring,
    page,
    performance,
    plots,
    questions,
    saved_models,
    versions,
)
from gpengine_service.api.schemas import openapi
from gpengine_service.bootstrap import open_backend
from gpengine_service.operations.access import open_access
from gpengine_service.settings import Settings


def create_app(settings: Settings) -> FastAPI:
    """Migrate the database and build the application, whose lifespan runs the fit processes."""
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
            async with access.metrics.flushing():
                yield
        finally:
            backend.runner.stop()
            backend.questions.stop()
            backend.database.close()

    app = FastAPIOffline(
        title="gpengine",
        version=version("gpengine"),
        description=openapi.DESCRIPTION,
        openapi_tags=openapi.TAGS,
        generate_unique_id_function=lambda route: route.name,
        redoc_url=None,
        servers=[{"url": settings.root_path}] if settings.root_path else None,
        lifespan=lifespan,
        # FastAPI would look for OpenTelemetry on each request, and hand it errors that quote cells.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.backend, app.state.access = backend, access
    for part in (
        questions,
        designs,
        models,
        versions,
        performance,
        diagnostics,
        plots,
        saved_models,
        monitoring,
        health,
    ):
        app.include_router(part.router)
    page.add_page(app)
    # A request meets the last of these first.
    app.add_middleware(BodyLimit, most_bytes=settings.max_body_bytes)
    app.add_middleware(AccessMiddleware, routes=app.routes, access=access, settings=settings)
    if settings.cors_origins:
        anything = {"allow_methods": ["*"], "allow_headers": ["*"], "expose_headers": ["*"]}
        app.add_middleware(CORSMiddleware, allow_origins=settings.cors_origins, **anything)  # type: ignore[arg-type]
    if settings.root_path:
        app.add_middleware(Prefix, prefix=settings.root_path)
    answer_errors_as_problems(app)
    openapi.complete_openapi(app)
    return app
