"""The SQLite file: connections, transactions and migrations."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.pool import PoolProxiedConnection

from service.errors import UnavailableError

FILE_NAME = "gpengine.db"
LOCK_WAIT_SECONDS = 30


class Database:
    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir
        self._engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(data_dir / FILE_NAME)),
            connect_args={"timeout": LOCK_WAIT_SECONDS},
            # A reader never waits for a connection while writers queue for the lock.
            max_overflow=-1,
            # Parameters hold users' tables, which must stay out of the logs.
            hide_parameters=True,
        )
        sa.event.listen(self._engine, "connect", _configure)

    def migrate(self) -> None:
        """Create the database, or bring it up to date."""
        # Imported here because fit workers open the database too, and never migrate it.
        from alembic import command, config, util

        self._data_dir.mkdir(parents=True, exist_ok=True)
        alembic = config.Config()
        alembic.set_main_option("script_location", "service.store:migrations")
        with self.transaction() as connection:
            # sqlite3 opens no transaction for DDL, and a kill must not leave half a schema.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            alembic.attributes["connection"] = connection
            try:
                command.upgrade(alembic, "head")
            except util.CommandError as error:
                message = f"The database comes from a later release of gpengine: {error}."
                raise UnavailableError("store_unavailable", message) from error

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """The first write takes SQLite's lock, so what is read after it can't change."""
        try:
            with self._engine.begin() as connection:
                yield connection
        except sa.exc.DatabaseError as error:
            raise _unavailable(error.orig) from error

    def change_mark(self) -> int:
        """A number that changes when any process commits. It costs a fraction of a query."""
        try:
            cursor = self._watcher.cursor()
            cursor.execute("PRAGMA data_version")
            return cursor.fetchall()[0][0]
        except sqlite3.DatabaseError as error:
            raise _unavailable(error) from error

    @cached_property
    def _watcher(self) -> PoolProxiedConnection:
        # data_version ignores a connection's own commits, so this one never writes.
        return self._engine.raw_connection()

    def close(self) -> None:
        if watcher := vars(self).pop("_watcher", None):
            watcher.close()
        self._engine.dispose()


def utc_now() -> datetime:
    """Without its zone, as the columns hold it."""
    return datetime.now(UTC).replace(tzinfo=None)


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA journal_mode = WAL")  # readers and the writer don't block each other
    connection.execute("PRAGMA synchronous = FULL")  # an accepted upload survives a power cut
    connection.execute("PRAGMA foreign_keys = ON")


def _unavailable(cause: BaseException | None) -> UnavailableError:
    return UnavailableError("store_unavailable", f"The database can't be used: {cause}.")
