"""The timeouts, memory limit and retries of jobs."""

import logging

from gpengine_service.errors import UnavailableError
from gpengine_service.settings import Settings
from gpengine_service.store import Job, JobStore

logger = logging.getLogger(__name__)

# However short a fit's own limit is, a new process needs time for its imports.
LEAST_START_SECONDS = 60
LOST = "Its worker was lost. The usual cause is too little memory for the table."


class JobPolicy:
    """Decides whether a job may go on or be tried again. While the store is down, it may."""

    def __init__(self, jobs: JobStore, settings: Settings) -> None:
        self._jobs = jobs
        self._settings = settings

    def is_wanted(self, job: Job) -> bool:
        """Whether the job is still unfinished in the store, and so neither done nor deleted."""
        try:
            return self._jobs.is_unfinished(job)
        except UnavailableError:
            return True

    def start_timeout(self, seconds: float) -> str | None:
        """The reason to give up on a process that hasn't begun its job after this long, if any."""
        if seconds > (most_seconds := max(self._settings.fit_seconds, LEAST_START_SECONDS)):
            return (
                f"The worker process didn't start within its time limit of {most_seconds:g} "
                "seconds. Check the machine's load, or raise GPENGINE_FIT_SECONDS."
            )
        return None

    def exceeded_limit(self, seconds: float, resident_bytes: int) -> str | None:
        """A message about the time or memory limit that a running job has passed, if any."""
        if seconds > (most_seconds := self._settings.fit_seconds):
            return (
                f"The work ran past its time limit of {most_seconds:g} seconds. "
                "Use a smaller table, or raise GPENGINE_FIT_SECONDS."
            )
        if resident_bytes > (most_bytes := self._settings.limits.fit_memory_bytes):
            return (
                f"The work passed its memory limit of {most_bytes:,} bytes. "
                "Use a smaller table, or raise GPENGINE_FIT_MEMORY_BYTES."
            )
        return None

    def should_retry(self, job: Job, reason: str) -> bool:
        """Count a crash, and say whether the job has attempts left. If not, mark it as failed."""
        attempts = self._settings.fit_attempts
        try:
            if (crashes := self._jobs.count_crash(job)) is None:
                return False
            logger.warning("%s stopped on attempt %d of %d. %s", job, crashes, attempts, reason)
            if crashes < attempts:
                return True
            self._jobs.fail(job, f"{reason} That was attempt {crashes} of {attempts}.")
        except UnavailableError:
            return True
        return False
