"""What differs between SQLite and PostgreSQL."""

from enum import IntEnum
from typing import Protocol

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from gpengine_service.errors import UnavailableError
from gpengine_service.store.records import Job

Insert = postgresql.Insert | sqlite.Insert


class Lock(IntEnum):
    """PostgreSQL's advisory locks. Their numbers start with "gpen", to avoid others' locks."""

    MIGRATION = 0x6770656E_00000001
    QUEUE = 0x6770656E_00000002


class Dialect(Protocol):
    engine: sa.Engine
    location: str
    """For people to read. It holds no password."""

    def prepare(self) -> None:
        """Make the place that the database needs."""

    def begin_migration(self, connection: sa.Connection) -> None:
        """Shut out other migrations, and bring the dialect's own tables up to date."""

    def insert(self, table: sa.Table) -> Insert:
        """An INSERT that takes `on_conflict_do_nothing` and `on_conflict_do_update`."""

    def lock(self, connection: sa.Connection, lock: Lock) -> None:
        """Take a lock until the transaction ends. Call it after the transaction's first write."""

    def enqueue(self, connection: sa.Connection, job: Job) -> None:
        """Send a job to the workers of other machines, if and when the transaction commits."""

    def erase_deleted(self, at_any_size: bool) -> None: ...

    def data_version(self) -> int | None:
        """A cheap number that changes when any process commits. PostgreSQL has none."""

    def explain(self, cause: BaseException) -> UnavailableError:
        """A driver's error, in words that any client may read."""

    def close(self) -> None: ...


def disk_full() -> UnavailableError:
    message = "The database's disk is full, so nothing was changed. Free some space, and try again."
    return UnavailableError("store_full", message)


def unusable(reason: object) -> UnavailableError:
    return UnavailableError("store_unavailable", f"The database can't be used: {reason}.")


def from_later_release(reason: object) -> UnavailableError:
    message = f"The database comes from a later release of gpengine: {reason}."
    return UnavailableError("store_unavailable", message)
