"""The server's side of the distributed runner. All that it shares with workers is the store."""

import asyncio

from gpengine_service.jobs.policy import JobPolicy
from gpengine_service.jobs.waiting import wait_while
from gpengine_service.store import Job


class DistributedRunner:
    """The `Runner` for PostgreSQL, which leaves jobs to workers and polls for their end."""

    def __init__(self, policy: JobPolicy) -> None:
        self._policy = policy
        self._running = False

    def start(self) -> None:
        self._running = True

    def stop(self) -> None:
        self._running = False

    def submit(self, job: Job) -> None:
        """Do nothing: the transaction that stored the job also put it in the queue."""

    async def wait(self, job: Job, seconds: float) -> None:
        never = asyncio.get_running_loop().create_future()
        await wait_while(lambda: self._running and self._policy.is_wanted(job), seconds, never)

    def cancel(self, job: Job) -> None:
        """Do nothing: the worker that has the job polls the store, and kills its process."""
