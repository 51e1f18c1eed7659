"""New models, from a table or from a saved model."""

import dataclasses
from typing import Any

from anyio import to_thread

import gpengine
from gpengine.options import FitOptions
from gpengine.training import plan
from service.jobs import Job
from service.operations.backend import Backend
from service.store import ModelRecord, Ref, Status

Table = bytes | list[Any]
"""Never a string, which the library would take for a path on the server."""


async def submit(
    backend: Backend, name: str | None, table: Table, options: FitOptions
) -> ModelRecord:
    """Check the table, and only then store it and queue its fit."""

    def accept() -> ModelRecord:
        planned = plan(table, options, backend.limits)
        record = backend.store.add_queued(name, planned.describe(), planned.to_bytes())
        backend.runner.submit(Job("fit", record.id))
        return record

    return await to_thread.run_sync(accept)


async def wait_for_fit(backend: Backend, record: ModelRecord, seconds: float) -> ModelRecord:
    """The model as it stands when its fit ends or the time is up."""
    if seconds == 0:
        return record
    await backend.runner.wait(Job("fit", record.id), seconds)
    latest = await to_thread.run_sync(backend.store.find, Ref(id=record.id))
    return latest or dataclasses.replace(record, status=Status.CANCELLED)


async def import_saved(backend: Backend, name: str | None, saved: bytes) -> ModelRecord:
    def accept() -> tuple[ModelRecord, gpengine.Model]:
        model = gpengine.load(saved, limits=backend.limits)
        # Saved anew, so that only what the loader checked is ever handed to another client.
        return backend.store.add_ready(name, model.describe(), model.to_bytes()), model

    record, model = await to_thread.run_sync(accept)
    backend.cache.put(record.id, model)
    return record
