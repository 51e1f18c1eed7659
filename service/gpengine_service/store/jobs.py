"""The state of a job in the store, whether it is a fit or diagnostics."""

from gpengine.errors import Notice
from gpengine_service.store.database import Database
from gpengine_service.store.diagnostics import DiagnosticsStore
from gpengine_service.store.dialect import Lock
from gpengine_service.store.fits import FitStore
from gpengine_service.store.projects import project_of
from gpengine_service.store.records import Job

ROWS_ARE_KEPT = (
    'This version keeps its rows. To try the fit again, post {{"rows": []}} to '
    "/models/{}/observations. Later batches go on top of a failed batch, so don't add it again. "
    "To take it out, delete the version that added it and every later one."
)


class JobStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._fits = FitStore(database)
        self._diagnostics = DiagnosticsStore(database)

    def project_of(self, job: Job) -> str:
        with self._database.transaction() as connection:
            return project_of(connection, job.model_id)

    def is_unfinished(self, job: Job) -> bool:
        if job.kind == "fit":
            return self._fits.is_unfinished(job.model_id)
        return bool(self._diagnostics.waiting(job.model_id))

    def count_crash(self, job: Job) -> int | None:
        """Count a crash, and return the total, or None if the job is no longer wanted."""
        return (self._fits if job.kind == "fit" else self._diagnostics).count_crash(job.model_id)

    def fail(self, job: Job, message: str) -> None:
        if job.kind == "fit":
            advice = ROWS_ARE_KEPT.format(job.model_id)
            self._fits.fail(job.model_id, Notice("fit_failed", f"{message} {advice}"))
        else:
            self._diagnostics.fail(job.model_id, Notice("diagnostics_failed", message))

    def mark_queued(self, job: Job) -> None:
        """Show an interrupted job as queued again, without counting an attempt."""
        if job.kind == "fit":
            self._fits.requeue(job.model_id)

    def end_turn(self, job: Job) -> None:
        """Let other projects go first in PostgreSQL's queue, now that this job has started."""
        from gpengine_service.store import queue

        with self._database.transaction() as connection:
            self._database.dialect.lock(connection, Lock.QUEUE)
            queue.end_turn(connection, job)

    def enqueue_missing(self) -> None:
        """Give a place in PostgreSQL's queue to work that has none, as after a restore."""
        from gpengine_service.store import queue

        # Read before the queue is, so that a model added meanwhile is seen there too.
        unfinished = [Job("fit", model_id) for model_id in self._fits.unfinished()]
        unfinished += [Job("diagnose", model_id) for model_id in self._diagnostics.unfinished()]
        with self._database.transaction() as connection:
            deferred = queue.deferred(connection)
            for job in unfinished:
                if job not in deferred:
                    self._database.dialect.enqueue(connection, job)
