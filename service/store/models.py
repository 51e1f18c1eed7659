"""Adding, finding and deleting models."""

import dataclasses
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import insert

from service.store.database import Database
from service.store.records import UNFINISHED, Identity, ModelRecord, Status
from service.store.refs import Ref, new_id
from service.store.tables import models, names, payloads

_IDENTITIES = sa.select(*(models.c[field.name] for field in dataclasses.fields(Identity)))
_RECORDS = sa.select(*(models.c[field.name] for field in dataclasses.fields(ModelRecord)))


class ModelStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._resolved: dict[str, Identity] = {}
        self._resolved_at: int | None = None

    def add_queued(self, name: str | None, description: dict[str, Any], plan: bytes) -> ModelRecord:
        return self._add(name, description, Status.QUEUED, plan=plan)

    def add_ready(
        self, name: str | None, description: dict[str, Any], artifact: bytes
    ) -> ModelRecord:
        return self._add(name, description, Status.READY, artifact=artifact)

    def _add(
        self, name: str | None, description: dict[str, Any], status: Status, **payload: bytes
    ) -> ModelRecord:
        model_id = new_id()
        name = name or f"model-{model_id[:12]}"
        with self._database.transaction() as connection:
            connection.execute(
                models.insert().values(
                    id=model_id,
                    name=name,
                    version=_take_version(connection, name),
                    status=status,
                    progress=float(status is Status.READY),
                    crashes=0,
                    created_at=datetime.now(UTC).replace(tzinfo=None, microsecond=0),
                    description=description,
                )
            )
            connection.execute(payloads.insert().values(model_id=model_id, **payload))
            return _record(connection.execute(_RECORDS.where(models.c.id == model_id)).one())

    def find(self, ref: Ref) -> ModelRecord | None:
        with self._database.transaction() as connection:
            row = connection.execute(_narrow(_RECORDS, ref)).first()
        return _record(row) if row else None

    def resolve(self, text: str) -> Identity | None:
        """The lean `find`, for forecasts. Call it from one thread only.

        An answer is remembered until the next commit by any process, so it is never stale.
        """
        if (mark := self._database.change_mark()) != self._resolved_at:
            self._resolved, self._resolved_at = {}, mark
        if text not in self._resolved and (ref := Ref.parse(text)):
            with self._database.transaction() as connection:
                if row := connection.execute(_narrow(_IDENTITIES, ref)).first():
                    self._resolved[text] = Identity(
                        row.id, row.name, row.version, Status(row.status)
                    )
        return self._resolved.get(text)

    def newest(self, count: int, before: int | None, name: str | None) -> list[ModelRecord]:
        query = _RECORDS.order_by(models.c.position.desc()).limit(count)
        if before is not None:
            query = query.where(models.c.position < before)
        if name is not None:
            query = query.where(models.c.name == name)
        with self._database.transaction() as connection:
            return [_record(row) for row in connection.execute(query)]

    def artifact(self, model_id: str) -> bytes | None:
        with self._database.transaction() as connection:
            return connection.scalar(
                sa.select(payloads.c.artifact).where(payloads.c.model_id == model_id)
            )

    def delete(self, model_id: str) -> None:
        """An unfinished model keeps its row, so that whoever polls it learns what happened."""
        this_model, unfinished = models.c.id == model_id, models.c.status.in_(UNFINISHED)
        with self._database.transaction() as connection:
            connection.execute(payloads.delete().where(payloads.c.model_id == model_id))
            connection.execute(models.delete().where(this_model, ~unfinished))
            connection.execute(models.update().where(this_model).values(status=Status.CANCELLED))


def _take_version(connection: sa.Connection, name: str) -> int:
    connection.execute(
        insert(names)
        .values(name=name, last_version=1)
        .on_conflict_do_update(
            index_elements=[names.c.name], set_={"last_version": names.c.last_version + 1}
        )
    )
    counter = sa.select(names.c.last_version).where(names.c.name == name)
    return connection.execute(counter).scalar_one()


def _narrow(query: sa.Select[Any], ref: Ref) -> sa.Select[Any]:
    if ref.id is not None:
        return query.where(models.c.id == ref.id)
    query = query.where(models.c.name == ref.name)
    if ref.version is not None:
        return query.where(models.c.version == ref.version)
    # With no ready version, the newest one says why not.
    ready_first = (models.c.status == Status.READY).desc()
    return query.order_by(ready_first, models.c.version.desc()).limit(1)


def _record(row: sa.Row[Any]) -> ModelRecord:
    typed = {"status": Status(row.status), "created_at": row.created_at.replace(tzinfo=UTC)}
    return ModelRecord(**row._asdict() | typed)
