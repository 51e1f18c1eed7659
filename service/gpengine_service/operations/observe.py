"""Adding rows to a name's table.

Rows always go on top of the name's head, even one that is still fitting or a batch whose fit
failed. So an upload's versions form one line, and the newest has every row that was added to it.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from gpengine import training
from gpengine.errors import InputError
from gpengine.tables import Revision
from gpengine.tables.infer.inspection import described
from gpengine_service.errors import ConflictError, UnavailableError
from gpengine_service.operations import registry
from gpengine_service.operations.backend import Backend
from gpengine_service.operations.creation import Table
from gpengine_service.store import (
    Claim,
    Head,
    Lineage,
    ModelRecord,
    ModelStore,
    Ref,
    Status,
    VersionFilter,
    parents,
)
from gpengine_service.store.audit import because

# An attempt is lost only to another request that succeeded.
MOST_ATTEMPTS = 100


class _HeadMovedError(Exception):
    """The head changed while the new rows were being checked."""


def add_rows(
    backend: Backend, text: str, table: Table, reading: Revision, claim: Claim | None
) -> ModelRecord:
    """Queue the version that has these rows too or, if they change nothing, give the head.

    The rows are checked with no lock held. If the head has moved by then, they are checked again.
    """
    for parent, among, stored in _attempts(backend.store, text):
        backend.store.check_queue_capacity()
        update = None
        if not _is_refit(parent, table, reading):
            update = training.plan_update(stored, table, reading, backend.limits)
        if update and not update.changes_nothing:
            planned, changed = update.plan, update.changed_ids
        elif update and parent.status is not Status.FAILED:
            same = replace(parent, unchanged_by=update.plan.describe()["warnings"])
            if claim is None or backend.receipts.issue(claim, same):
                return same
            continue
        else:
            planned, changed = training.Plan.from_bytes(stored, backend.limits), {}
        with suppress(_HeadMovedError):
            return backend.store.add(
                parent.name,
                planned.describe(),
                plan=planned.to_bytes(),
                admit=partial(_lineage, parent),
                among=among,
                claim=claim,
                audited=changed | because(reading.reason),
            )
    raise _busy()


def check(
    backend: Backend, text: str, table: Table, reading: Revision, preview: int
) -> dict[str, Any]:
    """What `add_rows` would make of the rows, and every problem that it would find in them."""
    for parent, _, stored in _attempts(backend.store, text):
        report = training.check_update(stored, table, reading, backend.limits, preview)
        if _is_refit(parent, table, reading):  # having no rows is then no fault
            warnings = parent.description["warnings"]
            sound = {"valid": True, **described(InputError([]))}
            return report | sound | {"warnings": warnings}
        return report
    raise _busy()


def _is_refit(parent: ModelRecord, table: Table, reading: Revision) -> bool:
    """Whether the request asks to try a failed fit again, which it does by sending no rows."""
    return (
        parent.status is Status.FAILED and table == [] and not (reading.retract or reading.restore)
    )


def _attempts(store: ModelStore, text: str) -> Iterator[tuple[ModelRecord, VersionFilter, bytes]]:
    """For each attempt: the current parent, the versions that it heads, and its table."""
    for _ in range(MOST_ATTEMPTS):
        parent, among = _parent(store, text)
        if (stored := store.artifact_or_plan(parent.id)) is not None:
            yield parent, among, stored


def _busy() -> UnavailableError:
    message = "Too many requests are adding to this name at once. No rows were added: try again."
    return UnavailableError("name_busy", message)


def _parent(store: ModelStore, text: str) -> tuple[ModelRecord, VersionFilter]:
    named = registry.find(store, text)
    is_bare_name = (ref := Ref.parse(text)) is not None and ref.is_bare_name
    among = parents(None if is_bare_name else named.origin)
    head = store.head(named.name, among)
    if head and is_bare_name:
        return head.model, among
    if head is None or named.status is Status.CANCELLED:
        raise registry.not_ready(named)
    if head.model.origin != named.origin:
        name, newest = named.name, f"{named.name}@{head.model.version}"
        raise ConflictError(
            "version_superseded",
            f"{newest} comes from another upload than {name}@{named.version}, and a version built "
            f"on the older one would lack its rows. Add to {name} to build on {newest}, or first "
            "delete the versions from that upload on.",
        )
    return head.model, among


def _lineage(parent: ModelRecord, head: Head | None) -> Lineage:
    if head is None or head.model.id != parent.id:
        raise _HeadMovedError
    return Lineage(parent.id, parent.version, parent.origin, head.skipped)
