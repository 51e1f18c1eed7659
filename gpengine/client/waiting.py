"""Waiting for work that the service does in the background."""

import math
import time
from collections.abc import Callable, Iterator

from gpengine.client.errors import ServiceError, WaitTimeoutError
from gpengine.client.replies import ModelInfo
from gpengine.errors import FitError

Progress = Callable[[float], None]

SHORTEST_PAUSE, LONGEST_PAUSE = 0.05, 2.0


def polls(timeout: float | None) -> Iterator[None]:
    """Yield at once, then after pauses of a tenth of the time so far, until the time is up."""
    start, limit = time.monotonic(), math.inf if timeout is None else timeout
    yield
    while (elapsed := time.monotonic() - start) < limit:
        time.sleep(min(max(elapsed / 10, SHORTEST_PAUSE), LONGEST_PAUSE, limit - elapsed))
        yield


def until_ready(
    model: ModelInfo,
    read: Callable[[ModelInfo], ModelInfo],
    timeout: float | None,
    progress: Progress | None,
) -> ModelInfo:
    """Poll a model until it is ready. Raise if its fit fails or is cancelled, or time runs out."""
    label = f"{model.name}@{model.version}"
    for count, _ in enumerate(polls(timeout)):
        model = read(model) if count else model
        if model.status == "failed":
            raise FitError(model.error.message if model.error else f"The fit of {label} failed.")
        if model.status == "cancelled":
            raise ServiceError.of(409, "fit_cancelled", f"{label} was deleted during its fit.")
        if progress:
            progress(model.progress)
        if model.status == "ready":
            return model
    message = f"{label} is still {model.status} after {timeout:g} s. The fit goes on."
    raise WaitTimeoutError(message, model)
