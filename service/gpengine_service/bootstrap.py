"""Building the service's parts from its settings, for a server or for a worker."""

import asyncio
from contextlib import closing
from datetime import timedelta
from functools import partial

from pydantic import SecretStr

from gpengine_service.jobs.distributed import DistributedRunner
from gpengine_service.jobs.embedded import EmbeddedRunner
from gpengine_service.jobs.policy import JobPolicy
from gpengine_service.jobs.pool import WorkerPool
from gpengine_service.jobs.runner import Runner
from gpengine_service.operations import registry
from gpengine_service.operations.backend import Backend
from gpengine_service.operations.cache import ModelCache
from gpengine_service.questions.pool import QuestionPool
from gpengine_service.settings import Settings
from gpengine_service.store import (
    AliasStore,
    Database,
    DiagnosticsStore,
    FitStore,
    JobStore,
    ModelStore,
    ReceiptStore,
    ScoreStore,
)
from gpengine_service.worker import Worker


def open_backend(settings: Settings) -> Backend:
    """Migrate the database and build the backend. The caller starts its runner, and closes both."""
    database = Database(settings)
    database.migrate()
    database.erase_deleted(at_any_size=True)
    store = ModelStore(database, settings.max_queued_fits)
    return Backend(
        limits=settings.limits,
        database=database,
        store=store,
        aliases=AliasStore(database),
        receipts=ReceiptStore(database),
        key_lifetime=timedelta(seconds=settings.idempotency_seconds),
        diagnostics=DiagnosticsStore(database),
        scores=ScoreStore(database),
        runner=_runner(settings, database),
        questions=QuestionPool(partial(registry.read_artifact, store), settings),
        cache=ModelCache(partial(registry.load, store, settings.limits), settings.cache_bytes),
    )


def run_worker(settings: Settings, database_url: SecretStr) -> None:
    """Migrate the database, then run its jobs until the process is told to stop."""
    with closing(Database(settings)) as database:
        # Only now is it known that the `postgres` extra is installed.
        from gpengine_service.jobs.consumer import Consumer
        from gpengine_service.store.postgres import connection_parameters

        database.migrate()
        jobs = JobStore(database)
        policy = JobPolicy(jobs, settings)
        pool = WorkerPool(partial(Worker, settings), policy, settings.workers)
        # psycopg refuses Windows's default event loop.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            runner.run(Consumer(pool, jobs, policy, connection_parameters(database_url)).run())


def _runner(settings: Settings, database: Database) -> Runner:
    policy = JobPolicy(JobStore(database), settings)
    if database.is_remote:
        return DistributedRunner(policy)
    pool = WorkerPool(partial(Worker, settings), policy, settings.workers)
    return EmbeddedRunner(pool, policy, FitStore(database))
