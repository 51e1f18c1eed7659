"""The server's side of the distributed runner. All that it shares with workers is the store."""

import asyncio

from gpengine_service.jobs.referee import Referee
from gpengine_service.jobs.waiting import wait_while
from gpengine_service.store import Job


class DistributedRunner:
    def __init__(self, referee: Referee) -> None:
        self._referee = referee
        self._running = False

    def start(self) -> None:
        self._running = True

    def stop(self) -> None:
        self._running = False

    def submit(self, job: Job) -> None:
        """The transaction that stored the job also put it in the queue."""

    async def wait(self, job: Job, seconds: float) -> None:
        never = asyncio.get_running_loop().create_future()
        await wait_while(lambda: self._running and self._referee.is_wanted(job), seconds, never)

    def cancel(self, job: Job) -> None:
        """The worker that has the job watches the store, and kills its process."""
