"""What a worker process does with a job."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from gpengine.errors import GPEngineError
from gpengine.model.model import with_records
from gpengine.numerics.threads import limit_threads
from gpengine.predictive.track import BatchScore
from gpengine.training import Plan
from gpengine_service.caller import acting_as
from gpengine_service.errors import ServiceError, UnavailableError
from gpengine_service.logs import configure_logging
from gpengine_service.operations import diagnose, track_record
from gpengine_service.settings import Settings
from gpengine_service.store import (
    Database,
    DiagnosticsStore,
    FitStore,
    Job,
    JobStore,
    ModelStore,
    Ref,
    ScoreStore,
)
from gpengine_service.store.scores import Findings

logger = logging.getLogger(__name__)

PROGRESS_INTERVAL_SECONDS = 0.25
RETRY_STORE_SECONDS = 1.0

T = TypeVar("T")


class _JobCancelledError(Exception):
    """The model was deleted or finished through another process."""


class Worker:
    """Runs a fit or diagnostics, and stores the outcome. Each worker process makes one."""

    def __init__(self, settings: Settings) -> None:
        configure_logging(settings.log_level, settings.log_format)
        limit_threads(settings.threads_per_fit)
        self._limits = settings.limits
        self._database = Database(settings)
        self._fits = FitStore(self._database)

    def __call__(self, job: Job) -> None:
        started = time.monotonic()
        try:
            project = _retry_through_outage(partial(JobStore(self._database).project_of, job))
            with acting_as(None, project):
                (self._fit if job.kind == "fit" else self._diagnose)(job.model_id)
        except _JobCancelledError:
            logger.info("%s is no longer wanted", job)
        except (GPEngineError, ServiceError) as error:
            logger.warning("%s failed on a %s", job, type(error).__name__)  # its text quotes cells
            self._fail(job, str(error))
        except Exception as error:
            logger.exception("%s failed", job)
            message = f"The work stopped on a {type(error).__name__}. The worker's log has more."
            self._fail(job, message)
        else:
            logger.info("%s ended after %.2f s", job, time.monotonic() - started)

    def _fit(self, model_id: str) -> None:
        if (stored := _retry_through_outage(partial(self._fits.start, model_id))) is None:
            return
        plan = Plan.from_bytes(stored, self._limits)
        found, records = _retry_through_outage(partial(self._score, model_id, plan))
        model = with_records(plan.run(self._reporter(model_id)), records)
        _retry_through_outage(
            partial(self._fits.finish, model_id, model.describe(), model.to_bytes(), found)
        )

    def _score(self, model_id: str, plan: Plan) -> tuple[Findings, list[list[BatchScore]]]:
        """The scores of the rows that a version adds, and each target's record."""
        models, store = ModelStore(self._database), ScoreStore(self._database)
        if (model := models.find(Ref(id=model_id))) is None or model.lineage is None:
            return Findings(), [[] for _ in plan.spaces]
        each = [space.dataset for space in plan.spaces]
        found = track_record.score(models, store, self._limits, model, each)
        return found, [
            track_record.with_findings(store, model, own, found) for own in model.targets
        ]

    def _diagnose(self, model_id: str) -> None:
        stores = ModelStore(self._database), DiagnosticsStore(self._database)
        _retry_through_outage(partial(diagnose.compute, *stores, self._limits, model_id))

    def _fail(self, job: Job, message: str) -> None:
        _retry_through_outage(partial(JobStore(self._database).fail, job, message))

    def _reporter(self, model_id: str) -> Callable[[float], None]:
        last_written = time.monotonic()

        def report(progress: float) -> None:
            nonlocal last_written
            if time.monotonic() - last_written < PROGRESS_INTERVAL_SECONDS:
                return
            with suppress(UnavailableError):
                if not self._fits.report(model_id, float(progress)):
                    raise _JobCancelledError
            last_written = time.monotonic()

        return report


def _retry_through_outage(step: Callable[[], T]) -> T:
    """Repeat a step while the store is down or full. The job's time limit ends the wait."""
    while True:
        try:
            return step()
        except UnavailableError:
            time.sleep(RETRY_STORE_SECONDS)
