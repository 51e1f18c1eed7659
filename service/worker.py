"""What a worker process does with a job, and what follows when that process dies."""

import logging
import time
from collections.abc import Callable

from gpengine.errors import GPEngineError, Notice
from gpengine.numerics.threads import limit_threads
from gpengine.training import Plan
from service.errors import ServiceError
from service.jobs import Job
from service.logs import configure_logging
from service.operations import diagnose
from service.settings import Settings
from service.store import Database, DiagnosticsStore, FitStore, ModelStore

logger = logging.getLogger(__name__)

PROGRESS_INTERVAL_SECONDS = 0.25


class _NotWantedError(Exception):
    """The model was deleted or finished through another server process."""


class Worker:
    """Made once in each worker process, and called with each job."""

    def __init__(self, settings: Settings) -> None:
        configure_logging(settings.log_level)
        limit_threads(settings.threads_per_fit)
        self._limits = settings.limits
        self._database = Database(settings.data_dir)
        self._fits = FitStore(self._database)

    def __call__(self, job: Job) -> None:
        started = time.monotonic()
        try:
            (self._fit if job.kind == "fit" else self._diagnose)(job.model_id)
        except _NotWantedError:
            logger.info("%s is no longer wanted", job)
        except (GPEngineError, ServiceError) as error:
            logger.warning("%s failed: %r", job, str(error))
            _fail(self._database, job, str(error))
        except Exception as error:
            logger.exception("%s failed", job)
            message = f"The work stopped on a {type(error).__name__}. The server's log has more."
            _fail(self._database, job, message)
        else:
            logger.info("%s ended after %.2f s", job, time.monotonic() - started)

    def _fit(self, model_id: str) -> None:
        if (plan := self._fits.start(model_id)) is not None:
            model = Plan.from_bytes(plan, self._limits).run(self._reporter(model_id))
            self._fits.finish(model_id, model.describe(), model.to_bytes())

    def _diagnose(self, model_id: str) -> None:
        stores = ModelStore(self._database), DiagnosticsStore(self._database)
        diagnose.compute(*stores, self._limits, model_id)

    def _reporter(self, model_id: str) -> Callable[[float], None]:
        last_written = time.monotonic()

        def report(progress: float) -> None:
            nonlocal last_written
            if time.monotonic() - last_written < PROGRESS_INTERVAL_SECONDS:
                return
            if not self._fits.report(model_id, float(progress)):
                raise _NotWantedError
            last_written = time.monotonic()

        return report


def retry_after_crash(database: Database, attempts: int, job: Job) -> bool:
    """Whether to run the job again. After its last attempt it is marked as failed."""
    if (crashes := _store_of(database, job).count_crash(job.model_id)) is None:
        return False
    logger.warning("The worker running %s died, on attempt %d of %d", job, crashes, attempts)
    if crashes < attempts:
        return True
    message = (
        f"The worker process died on attempt {crashes} of {attempts}. "
        "The usual cause is too little memory for the table."
    )
    _fail(database, job, message)
    return False


def _store_of(database: Database, job: Job) -> FitStore | DiagnosticsStore:
    return FitStore(database) if job.kind == "fit" else DiagnosticsStore(database)


def _fail(database: Database, job: Job, message: str) -> None:
    code = "fit_failed" if job.kind == "fit" else "diagnostics_failed"
    _store_of(database, job).fail(job.model_id, Notice(code, message))
