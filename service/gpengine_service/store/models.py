"""Adding, finding and deleting models."""

import dataclasses
from collections.abc import Callable, Mapping
from datetime import UTC
from functools import partial
from typing import Any, NamedTuple

import sqlalchemy as sa

from gpengine_service.caller import current_caller
from gpengine_service.errors import ConflictError, ForbiddenError, TooManyRequestsError
from gpengine_service.store import audit, tombstone
from gpengine_service.store.aliases import aliases_of
from gpengine_service.store.database import Database, utc_now
from gpengine_service.store.dialect import Lock
from gpengine_service.store.heads import ANY_VIABLE, VersionFilter
from gpengine_service.store.names import lock_name, take_version
from gpengine_service.store.projects import bare, is_callers, qualified
from gpengine_service.store.receipts import Claim, erase_receipts, issue_receipt
from gpengine_service.store.records import UNFINISHED, Identity, Job, Lineage, ModelRecord, Status
from gpengine_service.store.refs import Ref, new_id
from gpengine_service.store.scores import drop_lost_batches
from gpengine_service.store.tables import aliases, models, payloads

_IDENTITIES = sa.select(*(models.c[field.name] for field in dataclasses.fields(Identity)))
_UNREAD = ("position", "number", "project", "crashes")
_RECORDS = sa.select(
    models.c.number.label("position"),
    *(column for column in models.c if column.name not in _UNREAD),
)
_QUEUED = sa.select(sa.func.count()).where(models.c.status == Status.QUEUED)
_EITHER = sa.func.coalesce(payloads.c.artifact, payloads.c.plan)


class Head(NamedTuple):
    """A name's newest version, of those that count."""

    model: ModelRecord
    skipped: list[int]
    """The versions after it, which were passed over."""
    stored: Callable[[], bytes | None]
    """Reads its saved model or its plan."""


Admission = Callable[[Head | None], Lineage | None]
"""Called while the name is locked. It raises to refuse a new version, or gives its lineage."""


class ModelStore:
    def __init__(self, database: Database, most_queued: int | None = None) -> None:
        self._database = database
        self._most_queued = most_queued
        self._resolved: dict[tuple[str, str], Identity] = {}
        self._resolved_at: int | None = None

    def add(
        self,
        name: str | None,
        description: dict[str, Any],
        *,
        plan: bytes | None = None,
        artifact: bytes | None = None,
        admit: Admission = lambda head: None,
        among: VersionFilter = ANY_VIABLE,
        claim: Claim | None = None,
        audited: Mapping[str, Any] = {},
    ) -> ModelRecord:
        """Add the name's next version: queued if it has a plan, and ready if it has an artifact.

        `admit` is shown the newest version `among` these. `audited` goes in the audit entry.
        """
        model_id = new_id()
        name = name or f"model-{model_id[:12]}"
        with self._database.transaction() as connection:
            version = take_version(self._database, connection, name)
            lineage = admit(_head(connection, name, among, partial(_payload, connection, _EITHER)))
            if lineage:
                pointing = sa.select(aliases.c.alias, aliases.c.model_id).filter_by(
                    name=qualified(name)
                )
                lineage = dataclasses.replace(
                    lineage, aliases={r.alias: r.model_id for r in connection.execute(pointing)}
                )
            if not artifact:
                self._database.dialect.lock(connection, Lock.QUEUE)
                self._check_capacity(connection)
            connection.execute(
                models.insert().values(
                    id=model_id,
                    name=qualified(name),
                    project=current_caller().project,
                    number=0,
                    version=version,
                    status=Status.READY if artifact else Status.QUEUED,
                    progress=1.0 if artifact else 0.0,
                    crashes=0,
                    created_at=utc_now().replace(microsecond=0),
                    description=description,
                    lineage=lineage and dataclasses.asdict(lineage),
                )
            )
            connection.execute(
                payloads.insert().values(model_id=model_id, plan=plan, artifact=artifact)
            )
            (record,) = _records(connection, _RECORDS.where(models.c.id == model_id))
            number = audit.record_new_model(connection, record, audited)
            connection.execute(models.update().filter_by(id=model_id).values(number=number))
            record = dataclasses.replace(record, position=number)
            if not artifact:
                self._database.dialect.enqueue(connection, Job("fit", model_id))
            if claim:
                issue_receipt(connection, claim, record)
            return record

    def check_queue_capacity(self) -> None:
        """Raise a 429 if the queue is full, as `add` would, before a table is read for nothing."""
        with self._database.transaction() as connection:
            self._check_capacity(connection)

    def _check_capacity(self, connection: sa.Connection) -> None:
        most = self._most_queued
        if (
            most is not None
            and connection.execute(_QUEUED.where(is_callers())).scalar_one() >= most
        ):
            raise TooManyRequestsError(
                "queue_full",
                f"The queue of fits is full, at {most}. Nothing was stored: try again shortly.",
                max=most,
            )

    def find(self, ref: Ref) -> ModelRecord | None:
        with self._database.transaction() as connection:
            return next(iter(_records(connection, _narrow(_RECORDS, ref))), None)

    def resolve(self, text: str) -> Identity | None:
        """The identity of the model that a reference means, without its description.

        On SQLite an answer is cached until the next commit by any process, so it is never stale,
        and this must be called from one thread only.
        """
        if (mark := self._database.dialect.data_version()) is None:
            return self._identify(text)
        if mark != self._resolved_at:
            self._resolved, self._resolved_at = {}, mark
        key = current_caller().project, text
        if key not in self._resolved and (identity := self._identify(text)):
            self._resolved[key] = identity
        return self._resolved.get(key)

    def _identify(self, text: str) -> Identity | None:
        if (ref := Ref.parse(text)) is None:
            return None
        with self._database.transaction() as connection:
            row = connection.execute(_narrow(_IDENTITIES, ref)).first()
        return Identity(row.id, bare(row.name), row.version, Status(row.status)) if row else None

    def aliases(self, name: str) -> list[str]:
        query = sa.select(aliases.c.alias).where(aliases.c.name == qualified(name))
        with self._database.transaction() as connection:
            return sorted(connection.scalars(query))

    def head(self, name: str, among: VersionFilter = ANY_VIABLE) -> Head | None:
        with self._database.transaction() as connection:
            return _head(connection, name, among, self.artifact_or_plan)

    def newest(self, count: int, before: int | None, name: str | None) -> list[ModelRecord]:
        """A page of models, newest first, from the position `before` back."""
        query = _RECORDS.where(is_callers()).order_by(models.c.number.desc()).limit(count)
        if before is not None:
            query = query.where(models.c.number < sa.literal(before, sa.BigInteger))
        if name is not None:
            query = query.where(models.c.name == qualified(name))
        with self._database.transaction() as connection:
            return _records(connection, query)

    def artifact(self, model_id: str) -> bytes | None:
        with self._database.transaction() as connection:
            return _payload(connection, payloads.c.artifact, model_id)

    def artifact_or_plan(self, model_id: str) -> bytes | None:
        """The saved model or, until there is one, the plan. Both hold the training table."""
        with self._database.transaction() as connection:
            return _payload(connection, _EITHER, model_id)

    def delete(self, model_id: str, only_own_fit: bool = False) -> None:
        """Delete a model. An unfinished one leaves a `cancelled` row, for whoever polls it."""
        this_model, unfinished = models.c.id == model_id, models.c.status.in_(UNFINISHED)
        with self._database.transaction() as connection:
            lock_name(connection, sa.select(models.c.name).where(this_model).scalar_subquery())
            # A fit that ends just now takes this row and then the payload's, so the order is kept.
            locking = (
                sa.select(models.c.name, models.c.status, models.c.description)
                .where(this_model)
                .with_for_update()
            )
            if (found := connection.execute(locking).first()) is None:
                return
            is_fitting = found.status in UNFINISHED
            if only_own_fit and not (
                is_fitting and audit.was_added_by_caller(connection, model_id)
            ):
                message = "Without the scope admin, a key can only cancel a fit that it started."
                raise ForbiddenError("scope_required", message)
            if pointing := aliases_of(connection, [model_id])[model_id]:
                raise ConflictError(
                    "model_has_alias",
                    f"An alias points to this version: {', '.join(pointing)}. "
                    "Move or remove it first.",
                )
            audit.record_deletion(connection, model_id)
            connection.execute(payloads.delete().where(payloads.c.model_id == model_id))
            connection.execute(models.delete().where(this_model, ~unfinished))
            left = {
                "status": Status.CANCELLED,
                "description": tombstone.description(found.description),
            }
            connection.execute(models.update().where(this_model).values(left))
            erase_receipts(connection, model_id)
            drop_lost_batches(connection, found.name)


def _payload(
    connection: sa.Connection, part: sa.ColumnElement[bytes], model_id: str
) -> bytes | None:
    return connection.scalar(sa.select(part).where(payloads.c.model_id == model_id))


def _narrow(query: sa.Select[Any], ref: Ref) -> sa.Select[Any]:
    if ref.name is None:
        return query.where(models.c.id == ref.id, is_callers())
    if ref.alias is not None:
        this_alias = aliases.c.name == qualified(ref.name), aliases.c.alias == ref.alias
        return query.join(aliases, aliases.c.model_id == models.c.id).where(*this_alias)
    query = query.where(models.c.name == qualified(ref.name))
    if ref.version is not None:
        return query.where(models.c.version == ref.version)
    # With no ready version, the newest one says why not.
    ready_first = (models.c.status == Status.READY).desc()
    return query.order_by(ready_first, models.c.version.desc()).limit(1)


def _head(
    connection: sa.Connection,
    name: str,
    among: VersionFilter,
    read: Callable[[str], bytes | None],
) -> Head | None:
    named = models.c.name == qualified(name)
    newest = _RECORDS.where(named, among).order_by(models.c.version.desc()).limit(1)
    for model in _records(connection, newest):
        later = sa.select(models.c.version).where(named, ~among, models.c.version > model.version)
        return Head(model, sorted(connection.scalars(later)), partial(read, model.id))
    return None


def _records(connection: sa.Connection, query: sa.Select[Any]) -> list[ModelRecord]:
    rows = connection.execute(query).all()
    pointing = aliases_of(connection, [row.id for row in rows])
    return [_record(row, pointing[row.id]) for row in rows]


def _record(row: sa.Row[Any], pointing: list[str]) -> ModelRecord:
    typed = {
        "name": bare(row.name),
        "status": Status(row.status),
        "created_at": row.created_at.replace(tzinfo=UTC),
        "lineage": row.lineage and Lineage(**row.lineage),
    }
    return ModelRecord(**row._asdict() | typed, aliases=pointing)
