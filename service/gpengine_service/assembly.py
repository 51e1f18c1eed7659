"""The service's parts, put together from its settings for a server or for a worker."""

import asyncio
from contextlib import closing
from datetime import timedelta
from functools import partial

from pydantic import SecretStr

from gpengine_service.jobs.distributed import DistributedRunner
from gpengine_service.jobs.embedded import EmbeddedRunner
from gpengine_service.jobs.pool import WorkerPool
from gpengine_service.jobs.referee import Referee
from gpengine_service.jobs.runner import Runner
from gpengine_service.operations import catalogue
from gpengine_service.operations.backend import Backend
from gpengine_service.operations.cache import ModelCache
from gpengine_service.settings import Settings
from gpengine_service.store import (
    AliasStore,
    Database,
    DiagnosticsStore,
    FitStore,
    JobStore,
    ModelStore,
    ReceiptStore,
)
from gpengine_service.worker import Worker


def open_backend(settings: Settings) -> Backend:
    """Migrates the database. The caller starts and stops the runner, and closes the database."""
    database = Database(settings)
    database.migrate()
    database.erase_deleted(at_any_cost=True)
    store = ModelStore(database, settings.max_queued_fits)
    return Backend(
        limits=settings.limits,
        database=database,
        store=store,
        aliases=AliasStore(database),
        receipts=ReceiptStore(database),
        key_lifetime=timedelta(seconds=settings.idempotency_seconds),
        diagnostics=DiagnosticsStore(database),
        runner=_runner(settings, database),
        cache=ModelCache(partial(catalogue.load, store, settings.limits), settings.cache_bytes),
    )


def run_worker(settings: Settings, database_url: SecretStr) -> None:
    """Migrates the database, then takes jobs from it until it is told to stop."""
    with closing(Database(settings)) as database:
        # Only now is it known that the `postgres` extra is installed.
        from gpengine_service.jobs.consumer import Consumer
        from gpengine_service.store.postgres import connection_parameters

        database.migrate()
        jobs = JobStore(database)
        pool = _pool(settings, Referee(jobs, settings))
        asyncio.run(Consumer(pool, jobs, connection_parameters(database_url)).run())


def _runner(settings: Settings, database: Database) -> Runner:
    referee = Referee(JobStore(database), settings)
    if database.is_remote:
        return DistributedRunner(referee)
    return EmbeddedRunner(_pool(settings, referee), referee, FitStore(database))


def _pool(settings: Settings, referee: Referee) -> WorkerPool:
    return WorkerPool(partial(Worker, settings), referee, settings.workers)
