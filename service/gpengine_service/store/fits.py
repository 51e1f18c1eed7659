"""A fit's way from `queued` to `ready` or `failed`.

Every step applies only to an unfinished model. So a job delivered twice, or a worker that hasn't
heard of a cancellation, can't change a model that has ended.
"""

from typing import Any

import sqlalchemy as sa

from gpengine.errors import Notice
from gpengine_service.store.database import Store
from gpengine_service.store.metrics import count_fit
from gpengine_service.store.records import UNFINISHED, Status
from gpengine_service.store.scores import Findings, add_findings
from gpengine_service.store.tables import models, payloads

_IS_UNFINISHED = models.c.status.in_(UNFINISHED)
_UNFINISHED_IDS = sa.select(models.c.id).where(_IS_UNFINISHED).order_by(models.c.position)


class FitStore(Store):
    def unfinished(self, status: Status | None = None) -> list[str]:
        """The ids of the models that are queued or fitting, oldest first."""
        query = _UNFINISHED_IDS.filter_by(status=status) if status else _UNFINISHED_IDS
        with self._database.transaction() as connection:
            return list(connection.scalars(query))

    def is_unfinished(self, model_id: str) -> bool:
        with self._database.transaction() as connection:
            return connection.scalar(_UNFINISHED_IDS.where(models.c.id == model_id)) is not None

    def requeue_unfinished(self) -> dict[str, str]:
        """Mark what a restart cut short as queued. Give each fit's project, oldest first."""
        with self._database.transaction() as connection:
            connection.execute(
                models.update().where(_IS_UNFINISHED).values(status=Status.QUEUED, progress=0.0)
            )
            waiting = connection.execute(_UNFINISHED_IDS.add_columns(models.c.project))
            return {row.id: row.project for row in waiting}

    def requeue(self, model_id: str) -> None:
        with self._database.transaction() as connection:
            _advance(connection, model_id, status=Status.QUEUED, progress=0.0)

    def start(self, model_id: str) -> bytes | None:
        """Mark a model as fitting, and return its plan, or None if it no longer needs a fit."""
        with self._database.transaction() as connection:
            if not _advance(connection, model_id, status=Status.FITTING, progress=0.0):
                return None
            return connection.scalar(
                sa.select(payloads.c.plan).where(payloads.c.model_id == model_id)
            )

    def report(self, model_id: str, progress: float) -> bool:
        """Store a fit's progress. False if the model no longer needs a fit."""
        with self._database.transaction() as connection:
            return _advance(connection, model_id, status=Status.FITTING, progress=progress)

    def finish(
        self,
        model_id: str,
        description: dict[str, Any],
        artifact: bytes,
        found: Findings | None = None,
    ) -> None:
        with self._database.transaction() as connection:
            if _advance(
                connection, model_id, status=Status.READY, progress=1.0, description=description
            ):
                payload = payloads.update().where(payloads.c.model_id == model_id)
                connection.execute(payload.values(plan=None, artifact=artifact))
                add_findings(connection, model_id, found or Findings())
                seconds = description["fit"]["seconds"]
                count_fit(self._database, connection, model_id, "ready", seconds)

    def fail(self, model_id: str, error: Notice) -> None:
        """Mark a model as failed. Its plan stays, so that its rows can still be downloaded."""
        with self._database.transaction() as connection:
            if _advance(connection, model_id, status=Status.FAILED, error=error.to_dict()):
                count_fit(self._database, connection, model_id, "failed")

    def count_crash(self, model_id: str) -> int | None:
        """Count a crash, and return the total, or None if the model no longer needs a fit."""
        with self._database.transaction() as connection:
            if not _advance(
                connection,
                model_id,
                status=Status.QUEUED,
                progress=0.0,
                crashes=models.c.crashes + 1,
            ):
                return None
            count_fit(self._database, connection, model_id, "crashed")
            return connection.scalar(sa.select(models.c.crashes).where(models.c.id == model_id))


def _advance(connection: sa.Connection, model_id: str, **values: Any) -> bool:
    update = models.update().where(models.c.id == model_id, _IS_UNFINISHED)
    return connection.execute(update.values(**values)).rowcount == 1
