"""The embedded runner: the server keeps its own pool of worker processes."""

import asyncio

from gpengine_service.jobs.policy import JobPolicy
from gpengine_service.jobs.pool import WorkerPool
from gpengine_service.jobs.waiting import wait_while
from gpengine_service.store import FitStore, Job


class EmbeddedRunner:
    """The `Runner` for SQLite. When it starts, it queues every unfinished fit again."""

    def __init__(self, pool: WorkerPool, policy: JobPolicy, fits: FitStore) -> None:
        self._pool = pool
        self._policy = policy
        self._fits = fits

    def start(self) -> None:
        for model_id in self._fits.requeue_unfinished():
            self._pool.submit(Job("fit", model_id))
        self._pool.start()

    def stop(self) -> None:
        self._pool.stop()

    def submit(self, job: Job) -> None:
        self._pool.submit(job)

    async def wait(self, job: Job, seconds: float) -> None:
        # The store is asked too, since another server on the same file may end the job first.
        if ended := self._pool.future_of(job):
            wanted = self._policy.is_wanted
            await wait_while(lambda: wanted(job), seconds, asyncio.wrap_future(ended))

    def cancel(self, job: Job) -> None:
        self._pool.cancel(job)
