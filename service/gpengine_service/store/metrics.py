"""The figures of /metrics. They are kept in the database, so any process can give them all."""

import math
from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

import sqlalchemy as sa

from gpengine_service.caller import DEFAULT_PROJECT, current_caller
from gpengine_service.store.database import Database, Store, utc_now
from gpengine_service.store.projects import is_callers, project_of
from gpengine_service.store.records import Status
from gpengine_service.store.tables import models, timings

FITS, REQUESTS = "fits", "requests"
FIT_BOUNDS = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0, 3000.0, math.inf)


class Bucket(NamedTuple):
    """The events that took at most `bound` seconds, and longer than the bound before it."""

    metric: str
    labels: str
    bound: str
    events: int
    seconds: float

    @property
    def project(self) -> str:
        return self.labels.partition(" @")[2] or DEFAULT_PROJECT


def in_project(labels: str, project: str) -> str:
    return labels if project == DEFAULT_PROJECT else f"{labels} @{project}"


class MetricSnapshot(NamedTuple):
    """Everything that /metrics shows, as read at one time."""

    models: dict[Status, int]
    longest_wait_seconds: float
    buckets: list[Bucket]


class MetricStore(Store):
    def add(self, buckets: Iterable[Bucket]) -> None:
        with self._database.transaction() as connection:
            _add(self._database, connection, buckets)

    def snapshot(self) -> MetricSnapshot:
        """The figures of the caller's project, or of all for one who oversees them."""
        caller = current_caller()
        by_status = sa.select(models.c.status, sa.func.count(), sa.func.min(models.c.created_at))
        by_status = by_status if caller.oversees_all else by_status.where(is_callers())
        with self._database.transaction() as connection:
            groups = connection.execute(by_status.group_by(models.c.status)).all()
            buckets = sorted(Bucket(*row) for row in connection.execute(sa.select(timings)))
        buckets = [own for own in buckets if caller.sees(own.project)]
        counts, waited = dict.fromkeys(Status, 0), 0.0
        for status, count, oldest in groups:
            counts[Status(status)] = count
            if status == Status.QUEUED:
                waited = max(0.0, (utc_now() - oldest).total_seconds())
        return MetricSnapshot(counts, waited, buckets)


def count_fit(
    database: Database, connection: sa.Connection, model_id: str, outcome: str, seconds: float = 0.0
) -> None:
    """Count an attempt at a fit as ready, failed or crashed. The count outlives the model."""
    bound = FIT_BOUNDS[bisect_left(FIT_BOUNDS, seconds)]
    labels = in_project(outcome, project_of(connection, model_id))
    _add(database, connection, [Bucket(FITS, labels, str(bound), 1, seconds)])


def _add(database: Database, connection: sa.Connection, buckets: Iterable[Bucket]) -> None:
    insert = database.dialect.insert(timings)
    sums = {name: timings.c[name] + insert.excluded[name] for name in ("events", "seconds")}
    adding = insert.on_conflict_do_update(index_elements=list(timings.primary_key), set_=sums)
    # In one order, so that two processes can't deadlock.
    connection.execute(adding, [bucket._asdict() for bucket in sorted(buckets)])
