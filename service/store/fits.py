"""A fit's way from `queued` to `ready` or `failed`.

Every step applies only to an unfinished model. So a job delivered twice, or a worker that hasn't
heard of a cancellation, can't change a model that has ended.
"""

from typing import Any

import sqlalchemy as sa

from gpengine.errors import Notice
from service.store.database import Database
from service.store.records import UNFINISHED, Status
from service.store.tables import models, payloads


class FitStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def requeue_unfinished(self) -> list[str]:
        """Mark what a restart cut short as queued, and return all that waits, oldest first."""
        unfinished = models.c.status.in_(UNFINISHED)
        with self._database.transaction() as connection:
            connection.execute(
                models.update().where(unfinished).values(status=Status.QUEUED, progress=0.0)
            )
            waiting = sa.select(models.c.id).where(unfinished).order_by(models.c.position)
            return list(connection.scalars(waiting))

    def start(self, model_id: str) -> bytes | None:
        """The plan to run, or None if the model no longer needs a fit."""
        with self._database.transaction() as connection:
            if not _advance(connection, model_id, status=Status.FITTING, progress=0.0):
                return None
            return connection.scalar(
                sa.select(payloads.c.plan).where(payloads.c.model_id == model_id)
            )

    def report(self, model_id: str, progress: float) -> bool:
        """False if the model no longer needs a fit."""
        with self._database.transaction() as connection:
            return _advance(connection, model_id, status=Status.FITTING, progress=progress)

    def finish(self, model_id: str, description: dict[str, Any], artifact: bytes) -> None:
        with self._database.transaction() as connection:
            if _advance(
                connection, model_id, status=Status.READY, progress=1.0, description=description
            ):
                payload = payloads.update().where(payloads.c.model_id == model_id)
                connection.execute(payload.values(plan=None, artifact=artifact))

    def fail(self, model_id: str, error: Notice) -> None:
        """The plan stays, so that the rows it was given can still be downloaded."""
        with self._database.transaction() as connection:
            _advance(connection, model_id, status=Status.FAILED, error=error.to_dict())

    def count_crash(self, model_id: str) -> int | None:
        """The crashes so far, or None if the model no longer needs a fit."""
        with self._database.transaction() as connection:
            if not _advance(
                connection,
                model_id,
                status=Status.QUEUED,
                progress=0.0,
                crashes=models.c.crashes + 1,
            ):
                return None
            return connection.scalar(sa.select(models.c.crashes).where(models.c.id == model_id))


def _advance(connection: sa.Connection, model_id: str, **values: Any) -> bool:
    update = models.update().where(models.c.id == model_id, models.c.status.in_(UNFINISHED))
    return connection.execute(update.values(**values)).rowcount == 1
