"""Adding rows to a name's table.

Rows always go on top of the name's head, even one that is still fitting or whose fit failed. So
versions form one line, and the newest has every row that was accepted.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from gpengine import training
from gpengine.tables import ReadingOptions
from service.errors import ConflictError, UnavailableError
from service.operations import catalogue
from service.operations.backend import Backend
from service.operations.creation import Table
from service.store import WITH_ROWS, Claim, Head, Lineage, ModelRecord, ModelStore, Ref, Status

# A try is lost only to another request that succeeded.
MOST_TRIES = 100


class _OvertakenError(Exception):
    """The head changed while the new rows were being checked."""


def add_rows(
    backend: Backend, text: str, table: Table, reading: ReadingOptions, claim: Claim | None
) -> ModelRecord:
    """The slow part holds no lock. Storing it succeeds only if the parent is still the head."""
    for parent, stored in _tries(backend.store, text):
        backend.store.check_room()
        if _is_refit(parent, table):
            planned = training.Plan.from_bytes(stored, backend.limits)
        else:
            planned = training.plan_update(stored, table, reading, backend.limits)
        with suppress(_OvertakenError):
            return backend.store.add(
                parent.name,
                planned.describe(),
                plan=planned.to_bytes(),
                admit=partial(_lineage, parent),
                among=WITH_ROWS,
                claim=claim,
            )
    raise _busy()


def check(
    backend: Backend, text: str, table: Table, reading: ReadingOptions, preview: int
) -> dict[str, Any]:
    """What `add_rows` would make of the rows, and every problem that it would find in them."""
    for _, stored in _tries(backend.store, text):
        return training.check_update(stored, table, reading, backend.limits, preview)
    raise _busy()


def _is_refit(parent: ModelRecord, table: Table) -> bool:
    """No rows at all ask for another try at a failed fit, as after a limit was raised."""
    return parent.status is Status.FAILED and table == []


def _tries(store: ModelStore, text: str) -> Iterator[tuple[ModelRecord, bytes]]:
    """The parent and its stored table, looked up afresh each time."""
    for _ in range(MOST_TRIES):
        parent = _parent(store, text)
        if (stored := store.artifact_or_plan(parent.id)) is not None:
            yield parent, stored


def _busy() -> UnavailableError:
    message = "Too many requests are adding to this name at once. No rows were added: try again."
    return UnavailableError("name_busy", message)


def _parent(store: ModelStore, text: str) -> ModelRecord:
    named = catalogue.find(store, text)
    head = store.head(named.name, WITH_ROWS)
    if head and (ref := Ref.parse(text)) and ref.is_bare_name:
        return head.model
    if head is None or named.status not in WITH_ROWS:
        raise catalogue.not_ready(named)
    if head.model.origin != named.origin:
        name, newest = named.name, f"{named.name}@{head.model.version}"
        raise ConflictError(
            "version_superseded",
            f"{newest} comes from another upload than {name}@{named.version}, and a version built "
            f"on the older one would lack its rows. Add to {name} to build on {newest}, or first "
            "delete the versions from that upload on.",
        )
    return head.model


def _lineage(parent: ModelRecord, head: Head | None) -> Lineage:
    if head is None or head.model.id != parent.id:
        raise _OvertakenError
    return Lineage(parent.id, parent.version, parent.origin, head.skipped)
