"""The bound on the fits that wait."""

import sqlalchemy as sa

from gpengine_service.errors import TooManyRequestsError
from gpengine_service.store.records import Status
from gpengine_service.store.tables import models

_QUEUED = sa.select(sa.func.count()).where(models.c.status == Status.QUEUED)


def check(connection: sa.Connection, most_queued: int | None) -> None:
    if most_queued is not None and connection.execute(_QUEUED).scalar_one() >= most_queued:
        raise TooManyRequestsError(
            "queue_full",
            f"The queue of fits is full, at {most_queued}. Nothing was stored: try again shortly.",
            max=most_queued,
        )
