"""Diagnostics: computed in a worker on the first request, and read from the store after that."""

from itertools import product
from typing import get_args

from anyio import to_thread
from pydantic_core import to_json

from gpengine import InputError, Limits
from gpengine.diagnostics.cross_validation import Scale
from gpengine.model.forecaster import named
from gpengine_service.errors import RequestError
from gpengine_service.operations import registry
from gpengine_service.operations.backend import Backend
from gpengine_service.store import DiagnosticsStore, Job, ModelStore

SCALES = get_args(Scale)


def _key(scale: str, place: int) -> str:
    """What the store knows a scale by, for the target at this place among the model's."""
    return f"{scale}.{place}" if place else scale


async def report(
    backend: Backend, text: str, scale: Scale, seconds: float, target: str | None
) -> bytes | None:
    """A target's diagnostics as JSON, or None if they aren't ready within `seconds`."""
    record = await to_thread.run_sync(registry.find_ready, backend.store, text)
    place = record.targets.index(named(target, record.targets))
    store, job, key = backend.diagnostics, Job("diagnose", record.id), _key(scale, place)
    outcome = await to_thread.run_sync(store.outcome, record.id, key)
    if outcome is None:
        # Each poll submits, so embedded work that a restart cut short resumes when next wanted.
        # All targets go in one job, since one that is under way would miss a later request.
        keys = [_key(*each) for each in product(SCALES, range(len(record.targets)))]
        await to_thread.run_sync(store.ask_for, record.id, keys)
        backend.runner.submit(job)
        await backend.runner.wait(job, seconds)
        outcome = await to_thread.run_sync(store.outcome, record.id, key)
    if outcome and outcome.error:
        raise RequestError(**outcome.error)
    return outcome.report if outcome else None


def compute(models: ModelStore, store: DiagnosticsStore, limits: Limits, model_id: str) -> None:
    """Compute and store the diagnostics on all waiting scales, which share the costly part."""
    if scales := store.waiting(model_id):
        model = registry.load(models, limits, model_id)
        for (place, target), scale in product(enumerate(model.targets), SCALES):
            if (key := _key(scale, place)) not in scales:
                continue
            try:
                store.finish(
                    model_id, key, to_json(model.diagnostics(scale, target=target).to_dict())
                )
            except InputError as error:
                store.finish(model_id, key, error.errors[0])
