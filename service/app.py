"""The application, put together from its settings."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import partial
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from service.api import diagnostics, forecasts, health, housekeeping, models, openapi, versions
from service.api.body_limit import BodyLimit
from service.api.problems import answer_errors_as_problems
from service.jobs import Job
from service.jobs.embedded import EmbeddedRunner
from service.operations import catalogue
from service.operations.backend import Backend
from service.operations.cache import ModelCache
from service.settings import Settings
from service.store import AliasStore, Database, DiagnosticsStore, FitStore, ModelStore, ReceiptStore
from service.worker import Worker, retry_after_crash


def create_app(settings: Settings) -> FastAPI:
    """Migrates the database. The workers live from the application's start-up to its shutdown."""
    database = Database(settings.data_dir)
    database.migrate()
    store, fits = ModelStore(database), FitStore(database)
    runner = EmbeddedRunner(
        partial(Worker, settings),
        partial(retry_after_crash, database, settings.fit_attempts),
        settings.workers,
    )
    cache = ModelCache(partial(catalogue.load, store, settings.limits), settings.cache_bytes)

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        for model_id in fits.requeue_unfinished():
            runner.submit(Job("fit", model_id))
        runner.start()
        try:
            yield
        finally:
            runner.stop()
            database.close()

    app = FastAPIOffline(
        title="gpengine",
        version=version("gpengine"),
        description=openapi.DESCRIPTION,
        openapi_tags=openapi.TAGS,
        generate_unique_id_function=lambda route: route.name,
        redoc_url=None,
        lifespan=lifespan,
    )
    app.state.backend = Backend(
        limits=settings.limits,
        store=store,
        aliases=AliasStore(database),
        receipts=ReceiptStore(database),
        key_lifetime=timedelta(seconds=settings.idempotency_seconds),
        diagnostics=DiagnosticsStore(database),
        runner=runner,
        cache=cache,
    )
    # Routes are tried in order, so the busiest go first.
    for part in (forecasts, models, versions, diagnostics, housekeeping, health):
        app.include_router(part.router)
    app.add_middleware(BodyLimit, most_bytes=settings.max_body_bytes)
    answer_errors_as_problems(app)
    openapi.complete_openapi(app)
    return app
