"""New models, from a table or from a saved model."""

from typing import Any, NamedTuple

from anyio import from_thread

import gpengine
from gpengine import training
from gpengine.options import FitOptions
from gpengine_service.operations import schema_changes
from gpengine_service.operations.backend import Backend
from gpengine_service.operations.creation import Table
from gpengine_service.store import Claim, ModelRecord


class Naming(NamedTuple):
    """The name of a new version, and whether it may change that name's schema."""

    name: str | None
    allow_schema_change: bool


def add_table(
    backend: Backend, naming: Naming, table: Table, options: FitOptions, claim: Claim | None
) -> ModelRecord:
    """Check a table, then store it as a queued model."""
    backend.store.check_queue_capacity()
    planned = training.plan(table, options, backend.limits)
    admit = schema_changes.admission(planned, naming.allow_schema_change)
    return backend.store.add(
        naming.name, planned.describe(), plan=planned.to_bytes(), admit=admit, claim=claim
    )


def add_saved(backend: Backend, naming: Naming, saved: bytes, claim: Claim | None) -> ModelRecord:
    """Check a saved model, then store it as a ready one."""
    model = gpengine.load(saved, limits=backend.limits)
    planned = training.Plan.from_bytes(saved, backend.limits)
    admit = schema_changes.admission(planned, naming.allow_schema_change)
    # Saved anew, so that only what the loader checked is ever handed to another client.
    record = backend.store.add(
        naming.name, model.describe(), artifact=model.to_bytes(), admit=admit, claim=claim
    )
    from_thread.run_sync(backend.cache.put, record.id, model)
    return record


def check(
    backend: Backend, naming: Naming, table: Table, options: FitOptions, preview: int
) -> dict[str, Any]:
    """What `add_table` would make of the table, and every reason it would have to refuse."""
    report = training.check(table, options, backend.limits, preview)
    if not report["valid"] or not naming.name or naming.allow_schema_change:
        return report
    head = backend.store.head(naming.name)
    if head and (
        change := schema_changes.schema_change(head, training.plan(table, options, backend.limits))
    ):
        return report | {"valid": False, "errors": [change.to_dict()], "total": 1}
    return report
