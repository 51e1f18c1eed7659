"""The worker's side of the distributed runner: Procrastinate delivers, and a local pool runs.

Procrastinate's worker gives up when it loses the database, so a new one is started until the
database is back. The pool outlives them all, and its fits go on through the outage.
"""

import asyncio
import logging
import signal
from contextlib import suppress
from typing import Any, Literal

from procrastinate import App, PsycopgConnector
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Status

from gpengine_service.errors import UnavailableError
from gpengine_service.jobs.policy import LOST, JobPolicy
from gpengine_service.jobs.pool import WorkerPool
from gpengine_service.store import Job, JobStore
from gpengine_service.store.queue import TASK

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 2
STALLED_AFTER_SECONDS = 10
EVERY_TEN_SECONDS = "* * * * * */10"
POLL_SECONDS = 1  # a new job is announced at once, but a retried one is not
RECONNECT_SECONDS = 1
CONNECTION_WAIT_SECONDS = 3
FIRST = 2**30  # a priority above that of any job
_OUTAGES = (ConnectorException, UnavailableError)


class Consumer:
    """Takes jobs from PostgreSQL's queue, and runs them in a pool of worker processes."""

    def __init__(
        self,
        pool: WorkerPool,
        jobs: JobStore,
        policy: JobPolicy,
        connection_parameters: dict[str, Any],
    ) -> None:
        self._pool = pool
        self._jobs, self._policy = jobs, policy
        self._parameters = connection_parameters
        self._stopping = asyncio.Event()

    async def run(self) -> None:
        """Take jobs until SIGTERM or Ctrl-C, then hand the running ones back to the queue."""
        _quieten_libraries()
        consuming = asyncio.create_task(self._consume())

        def stop() -> None:
            if not self._stopping.is_set():
                self._stopping.set()
                consuming.cancel()

        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop))
        self._pool.start()
        try:
            with suppress(asyncio.CancelledError):
                await consuming
        finally:
            self._pool.stop()

    async def _consume(self) -> None:
        while not self._stopping.is_set():
            with suppress(*_OUTAGES):
                # A plain query first: it fails quickly, and the store logs why.
                await asyncio.to_thread(self._jobs.enqueue_missing)
                await self._take_jobs(self._make_app())
            if not self._stopping.is_set():
                await asyncio.sleep(RECONNECT_SECONDS)

    async def _take_jobs(self, app: App) -> None:
        try:
            await app.open_async()
            logger.info("Taking jobs, %d at a time", self._pool.size)
            await app.run_worker_async(
                name="fits",
                concurrency=self._pool.size,
                delete_jobs="always",
                fetch_job_polling_interval=POLL_SECONDS,
                update_heartbeat_interval=HEARTBEAT_SECONDS,
                stalled_worker_timeout=STALLED_AFTER_SECONDS,
                shutdown_graceful_timeout=0,
                install_signal_handlers=False,
            )
        finally:
            await app.close_async()

    def _make_app(self) -> App:
        connector = PsycopgConnector(
            kwargs=self._parameters, min_size=1, max_size=2, timeout=CONNECTION_WAIT_SECONDS
        )
        app = App(connector=connector)

        # Attempts are counted in the store. A retry here only follows a worker's stopping.
        @app.task(name=TASK, retry=True)
        async def work(kind: Literal["fit", "diagnose"], model_id: str) -> None:
            await self._work(Job(kind, model_id))

        @app.periodic(cron=EVERY_TEN_SECONDS)
        @app.task(name="gpengine.retry_stalled_jobs", queueing_lock="retry_stalled", priority=FIRST)
        async def retry_stalled_jobs(timestamp: int) -> None:
            await self._retry_stalled_jobs(app)

        return app

    async def _work(self, job: Job) -> None:
        # A job that comes again after an outage finds its fit still running, and waits for it.
        ended = asyncio.wrap_future(self._pool.submit(job))
        try:
            with suppress(UnavailableError):
                await asyncio.to_thread(self._jobs.end_turn, job)
            await asyncio.shield(ended)
        except asyncio.CancelledError:
            if self._stopping.is_set():
                self._pool.cancel(job)
                with suppress(UnavailableError):
                    await asyncio.to_thread(self._jobs.mark_queued, job)
            raise

    async def _retry_stalled_jobs(self, app: App) -> None:
        manager = app.job_manager
        for stalled in await manager.get_stalled_jobs(
            seconds_since_heartbeat=STALLED_AFTER_SECONDS
        ):
            if stalled.task_name == TASK:
                arguments: dict[str, Any] = stalled.task_kwargs
                # It counts as a crash, since the job itself may be what kills its workers.
                if await asyncio.to_thread(self._policy.should_retry, Job(**arguments), LOST):
                    await manager.retry_job(stalled)
                    continue
            # A retry of an earlier run of this task would clash with the queueing lock.
            await manager.finish_job(stalled, Status.ABORTED, delete_job=True)
        await asyncio.to_thread(self._jobs.enqueue_missing)


def _quieten_libraries() -> None:
    """Stop psycopg and Procrastinate from logging a traceback for each query in an outage."""

    def is_no_outage(record: logging.LogRecord) -> bool:
        return not (record.exc_info and isinstance(record.exc_info[1], _OUTAGES))

    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
    for handler in logging.getLogger().handlers:
        handler.addFilter(is_no_outage)
