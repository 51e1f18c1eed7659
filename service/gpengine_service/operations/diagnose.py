"""Diagnostics: computed in a worker on the first request, and read from the store after that."""

from typing import get_args

from anyio import to_thread
from pydantic_core import to_json

from gpengine import InputError, Limits
from gpengine.diagnostics.cross_validation import Scale
from gpengine_service.errors import RequestError
from gpengine_service.operations import registry
from gpengine_service.operations.backend import Backend
from gpengine_service.store import DiagnosticsStore, Job, ModelStore


async def report(backend: Backend, text: str, scale: Scale, seconds: float) -> bytes | None:
    """A model's diagnostics as JSON, or None if they aren't ready within `seconds`."""
    record = await to_thread.run_sync(registry.find_ready, backend.store, text)
    store, job = backend.diagnostics, Job("diagnose", record.id)
    outcome = await to_thread.run_sync(store.outcome, record.id, scale)
    if outcome is None:
        # Each poll submits, so embedded work that a restart cut short resumes when next wanted.
        await to_thread.run_sync(store.ask_for, record.id, get_args(Scale))
        backend.runner.submit(job)
        await backend.runner.wait(job, seconds)
        outcome = await to_thread.run_sync(store.outcome, record.id, scale)
    if outcome and outcome.error:
        raise RequestError(**outcome.error)
    return outcome.report if outcome else None


def compute(models: ModelStore, store: DiagnosticsStore, limits: Limits, model_id: str) -> None:
    """Compute and store the diagnostics on all waiting scales, which share the costly part."""
    if scales := store.waiting(model_id):
        model = registry.load(models, limits, model_id)
        for scale in (scale for scale in get_args(Scale) if scale in scales):
            try:
                store.finish(model_id, scale, to_json(model.diagnostics(scale).to_dict()))
            except InputError as error:
                store.finish(model_id, scale, error.errors[0])
