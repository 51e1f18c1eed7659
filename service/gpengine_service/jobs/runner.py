"""The interface between the server and whatever runs its jobs."""

from typing import Protocol

from gpengine_service.store import Job


class Runner(Protocol):
    """Runs jobs that are already in the store."""

    def start(self) -> None: ...

    def stop(self) -> None:
        """Release whoever waits. Unfinished work stays in the store. It can be called twice."""

    def submit(self, job: Job) -> None:
        """Queue a job, unless it is already waiting or running."""

    async def wait(self, job: Job, seconds: float) -> None:
        """Return when the job ends, the time is up or the runner stops."""

    def cancel(self, job: Job) -> None:
        """Stop a job that the store no longer wants."""
