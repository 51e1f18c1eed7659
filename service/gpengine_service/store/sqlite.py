"""The embedded database: one file, with one writer at a time."""

import logging
import sqlite3
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import sqlite
from sqlalchemy.pool import PoolProxiedConnection

from gpengine_service.errors import UnavailableError
from gpengine_service.store.dialect import Insert, Lock, disk_full, unusable
from gpengine_service.store.erasure import Eraser
from gpengine_service.store.records import Job

logger = logging.getLogger(__name__)

FILE_NAME = "gpengine.db"
LOCK_WAIT_SECONDS = 30
OLDEST_VERSION = (3, 35)  # the first with RETURNING
# How a quota, or a disk too full to grow the write-ahead log's index, shows itself.
_FAILED_WRITES = (sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)


class SQLite:
    """The `Dialect` for SQLite."""

    def __init__(self, data_dir: Path, **engine_options: Any) -> None:
        self._data_dir = data_dir
        self.location = str(data_dir.resolve())
        self.engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(data_dir / FILE_NAME)),
            connect_args={"timeout": LOCK_WAIT_SECONDS},
            # A reader never waits for a connection while writers queue for the lock.
            max_overflow=-1,
            **engine_options,
        )
        sa.event.listen(self.engine, "connect", _configure)
        self._eraser = Eraser(self.engine)

    def prepare(self) -> None:
        if sqlite3.sqlite_version_info < OLDEST_VERSION:
            raise unusable(
                f"this Python has SQLite {sqlite3.sqlite_version}, and 3.35 or later is needed. "
                "Install a newer Python or SQLite, or set GPENGINE_DATABASE_URL"
            )
        self._data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        # SQLite gives the log and its index the database's mode. Opening one that exists would
        # release this process's locks on it.
        with suppress(FileExistsError):
            (self._data_dir / FILE_NAME).touch(mode=0o600, exist_ok=False)
        database = (self._data_dir / FILE_NAME).resolve()
        for ending in ("", "-wal", "-shm", "-journal"):
            _make_private(database.with_name(database.name + ending))

    def begin_migration(self, connection: sa.Connection) -> None:
        # sqlite3 opens no transaction for DDL, and a kill must not leave half a schema.
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def insert(self, table: sa.Table) -> Insert:
        return sqlite.insert(table)

    def lock(self, connection: sa.Connection, lock: Lock) -> None:
        """Do nothing: the transaction's first write has already shut out every other writer."""

    def enqueue(self, connection: sa.Connection, job: Job) -> None:
        """Do nothing: the only workers are the server's own, and it hands them their jobs."""

    def erase_deleted(self, at_any_size: bool) -> None:
        self._eraser.erase(at_any_size)

    def data_version(self) -> int:
        try:
            return self._watcher.cursor().execute("PRAGMA data_version").fetchall()[0][0]
        except sqlite3.DatabaseError as error:
            raise self.explain(error) from error

    @cached_property
    def _watcher(self) -> PoolProxiedConnection:
        # data_version ignores a connection's own commits, so this one never writes.
        return self.engine.raw_connection()

    def explain(self, cause: BaseException) -> UnavailableError:
        code = getattr(cause, "sqlite_errorcode", None)
        if code == sqlite3.SQLITE_FULL:
            return disk_full()
        if code in _FAILED_WRITES:
            return unusable(f"{cause}. Its disk may be full, or past a quota")
        return unusable(cause)

    def close(self) -> None:
        self._eraser.close()
        if watcher := vars(self).pop("_watcher", None):
            watcher.close()
        self.engine.dispose()


def _make_private(file: Path) -> None:
    """Let only its owner read a file, which holds users' tables and may be in a shared folder."""
    try:
        if (mode := file.stat().st_mode) & 0o077:
            file.chmod(mode & 0o700)
    except FileNotFoundError:
        pass
    except OSError as error:
        logger.warning("Others may read %s, whose mode can't be changed: %s.", file, error.strerror)


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA journal_mode = WAL")  # readers and the writer don't block each other
    connection.execute("PRAGMA synchronous = FULL")  # an accepted upload survives a power cut
    connection.execute("PRAGMA fullfsync = ON")  # on macOS too
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")  # some builds leave freed pages as they were
