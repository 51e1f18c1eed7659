"""The embedded runner: the server keeps its own pool of worker processes."""

import asyncio
from contextlib import suppress

from gpengine_service.caller import current_caller
from gpengine_service.errors import UnavailableError
from gpengine_service.jobs.policy import LOST, JobPolicy
from gpengine_service.jobs.pool import WorkerPool
from gpengine_service.jobs.waiting import wait_while
from gpengine_service.store import FitStore, Job, Status


class EmbeddedRunner:
    """The `Runner` for SQLite. When it starts, it queues every unfinished fit again."""

    def __init__(self, pool: WorkerPool, policy: JobPolicy, fits: FitStore) -> None:
        self._pool = pool
        self._policy = policy
        self._fits = fits

    def start(self) -> None:
        # One that is still shown as fitting may be what killed the server.
        for model_id in self._fits.unfinished(Status.FITTING):
            self._policy.should_retry(Job("fit", model_id), LOST)
        for model_id, project in self._fits.requeue_unfinished().items():
            self._pool.submit(Job("fit", model_id), project)
        self._pool.start()

    def stop(self) -> None:
        cut_short = self._pool.stop()
        with suppress(UnavailableError):
            for job in (job for job in cut_short if job.kind == "fit"):
                self._fits.requeue(job.model_id)

    def submit(self, job: Job) -> None:
        self._pool.submit(job, current_caller().project)

    async def wait(self, job: Job, seconds: float) -> None:
        # The store is asked too, since another server on the same file may end the job first.
        if ended := self._pool.future_of(job):
            wanted = self._policy.is_wanted
            await wait_while(lambda: wanted(job), seconds, asyncio.wrap_future(ended))

    def cancel(self, job: Job) -> None:
        self._pool.cancel(job)
