"""The audit trail. An entry is written in its change's transaction: both happen, or neither."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from gpengine_service.caller import current_caller
from gpengine_service.store.database import Store, utc_now
from gpengine_service.store.projects import bare, qualified
from gpengine_service.store.records import Identity, ModelRecord, Status
from gpengine_service.store.tables import aliases, audit, models

_IDENTITIES = sa.select(models.c.id, models.c.name, models.c.version, models.c.status)
_NUMBER = sa.func.coalesce(audit.c.number, audit.c.position)
_ENTRIES = sa.select(
    _NUMBER.label("position"),
    *(c for c in audit.c if c.name not in ("position", "number", "project")),
)
_COUNTING = sa.text(
    "INSERT INTO projects (name, last_number) VALUES (:name, 1) ON CONFLICT (name) "
    "DO UPDATE SET last_number = projects.last_number + 1 RETURNING last_number"
)


class Action(StrEnum):
    """The changes that are recorded. A recorded question goes by its own name."""

    TRAIN = "train"
    IMPORT = "import"
    ADD_ROWS = "add_rows"
    PROMOTE = "promote"
    REMOVE_ALIAS = "remove_alias"
    DELETE = "delete"
    DOWNLOAD = "download"
    CREATE_KEY = "create_key"
    REVOKE_KEY = "revoke_key"


@dataclass(frozen=True)
class Entry:
    position: int
    time: datetime
    actor: str
    action: str
    request_id: str | None
    model_id: str | None
    name: str | None
    version: int | None
    details: dict[str, Any]


class AuditStore(Store):
    def add(self, action: str, model: Identity, details: dict[str, Any]) -> None:
        """Add an entry in a transaction of its own, for an action that changes nothing else."""
        with self._database.transaction() as connection:
            record(connection, action, model, **details)

    def newest(
        self,
        count: int,
        before: int | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        **equal: object,
    ) -> list[Entry]:
        """The newest entries that match `equal`'s columns. The times are in UTC, with no zone."""
        equal["project"] = current_caller().project
        query = _ENTRIES.where(*(audit.c[name] == own for name, own in equal.items()))
        query = query.order_by(audit.c.position.desc()).limit(count)
        if before is not None:
            query = query.where(sa.literal(before, sa.BigInteger) > _NUMBER)
        if since is not None:
            query = query.where(audit.c.time >= since)
        if until is not None:
            query = query.where(audit.c.time < until)
        with self._database.transaction() as connection:
            rows = connection.execute(query).all()
        return [Entry(**row._asdict() | {"time": row.time.replace(tzinfo=UTC)}) for row in rows]


def record(connection: sa.Connection, action: str, model: Identity | None, **details: Any) -> int:
    """Add an entry for the current caller, in the transaction of the change. Give its number."""
    caller = current_caller()
    number = connection.execute(_COUNTING, {"name": caller.project}).scalar_one()
    subject = {"model_id": model.id, "name": model.name, "version": model.version} if model else {}
    who = {"actor": caller.actor, "request_id": caller.request_id, "project": caller.project}
    what = {"time": utc_now(), "action": str(action), "details": details}
    connection.execute(audit.insert(), who | what | subject | {"number": number})
    return number


def was_added_by_caller(connection: sa.Connection, model_id: str) -> bool:
    own = sa.select(audit.c.position).filter_by(model_id=model_id, actor=current_caller().actor)
    return bool(connection.scalar(own.where(audit.c.action.in_([Action.TRAIN, Action.ADD_ROWS]))))


def record_new_model(
    connection: sa.Connection, model: ModelRecord, details: Mapping[str, Any]
) -> int:
    table = {field: model.description.get(field) for field in ("n_rows", "data_sha256")}
    if model.lineage:
        parent = model.lineage.parent_version
        return record(connection, Action.ADD_ROWS, model, **table, **details, parent_version=parent)
    action = Action.IMPORT if model.status is Status.READY else Action.TRAIN
    return record(connection, action, model, **table, **details)


def record_promotion(
    connection: sa.Connection, alias: str, model: Identity, reason: str | None
) -> None:
    """Record an alias's move, with the version that it leaves. Call it before the move."""
    previous = _pointed_at(connection, model.name, alias)
    version = previous.version if previous else None
    record(
        connection, Action.PROMOTE, model, alias=alias, previous_version=version, **because(reason)
    )


def record_alias_removal(
    connection: sa.Connection, name: str, alias: str, reason: str | None
) -> None:
    """Record an alias's removal, if it exists. Call it before the removal."""
    if model := _pointed_at(connection, name, alias):
        record(connection, Action.REMOVE_ALIAS, model, alias=alias, **because(reason))


def record_deletion(connection: sa.Connection, model_id: str) -> None:
    """Record a model's deletion, if it exists. Call it before the deletion."""
    if model := _identity(connection, _IDENTITIES.where(models.c.id == model_id)):
        record(connection, Action.DELETE, model, status=model.status)


def because(reason: str | None) -> dict[str, str]:
    return {"reason": reason} if reason else {}


def _pointed_at(connection: sa.Connection, name: str, alias: str) -> Identity | None:
    pointed = _IDENTITIES.join(aliases, aliases.c.model_id == models.c.id)
    return _identity(
        connection, pointed.where(aliases.c.name == qualified(name), aliases.c.alias == alias)
    )


def _identity(connection: sa.Connection, query: sa.Select[Any]) -> Identity | None:
    row = connection.execute(query).first()
    return Identity(row.id, bare(row.name), row.version, Status(row.status)) if row else None
