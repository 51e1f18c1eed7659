"""The fit task, which runs in a worker process, and what follows when that process dies."""

import logging
import time
from collections.abc import Callable

from gpengine.errors import GPEngineError, Notice
from gpengine.numerics.threads import limit_threads
from gpengine.training import Plan
from service.errors import UnavailableError
from service.logs import configure_logging
from service.settings import Settings
from service.store import Database, FitStore

logger = logging.getLogger(__name__)

PROGRESS_INTERVAL_SECONDS = 0.25


class _NotWantedError(Exception):
    """The model was deleted or finished through another server process."""


class FitTask:
    """Made once in each worker process, and called with the id of each model to fit."""

    def __init__(self, settings: Settings) -> None:
        configure_logging(settings.log_level)
        limit_threads(settings.threads_per_fit)
        self._limits = settings.limits
        self._fits = FitStore(Database(settings.data_dir))

    def __call__(self, model_id: str) -> None:
        if (plan := self._fits.start(model_id)) is None:
            return
        started = time.monotonic()
        try:
            model = Plan.from_bytes(plan, self._limits).run(self._reporter(model_id))
            self._fits.finish(model_id, model.describe(), model.to_bytes())
        except _NotWantedError:
            logger.info("Model %s no longer needs its fit", model_id)
        except (GPEngineError, UnavailableError) as error:
            logger.warning("Model %s failed: %r", model_id, str(error))
            self._fits.fail(model_id, Notice("fit_failed", str(error)))
        except Exception as error:
            logger.exception("Model %s failed", model_id)
            message = f"The fit stopped on a {type(error).__name__}. The server's log has more."
            self._fits.fail(model_id, Notice("fit_failed", message))
        else:
            logger.info("Model %s is ready after %.2f s", model_id, time.monotonic() - started)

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


def retry_after_crash(fits: FitStore, attempts: int, model_id: str) -> bool:
    """Whether to run the fit again. After its last attempt the model is marked as failed."""
    if (crashes := fits.count_crash(model_id)) is None:
        return False
    logger.warning("The worker fitting %s died, on attempt %d of %d", model_id, crashes, attempts)
    if crashes < attempts:
        return True
    message = (
        f"The fit's process died on attempt {crashes} of {attempts}. "
        "The usual cause is too little memory for the table."
    )
    fits.fail(model_id, Notice("fit_failed", message))
    return False
