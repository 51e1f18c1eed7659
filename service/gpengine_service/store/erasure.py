"""Clearing an SQLite store's files of deleted models.

`secure_delete` zeroes what a deletion frees, but two kinds of copy outlive it. The write-ahead log
has the old pages until it is emptied. The file has whatever was freed without that setting, and now
and then the start of a row that was moved between pages, until it is rebuilt.
"""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import sqlalchemy as sa

from gpengine_service.store.tables import audit

logger = logging.getLogger(__name__)

# Rebuilding holds up every writer, so a larger file waits for the next start.
QUICK_REBUILD_BYTES = 32 * 2**20
# So does waiting for a reader to leave the log, and a backup can read for minutes.
FIRST_WAIT_MS, LATER_WAIT_MS = 2000, 50
RETRY_SECONDS = 1.0

_LAST_DELETION = sa.select(sa.func.max(audit.c.position)).where(audit.c.action == "delete")


class Eraser:
    """Rebuilds the file and empties the write-ahead log after a deletion."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._lock = threading.Lock()
        self._retry: threading.Timer | None = None
        self._is_closed = False

    def erase(self, at_any_size: bool) -> None:
        """Erase what can be erased now, and the rest later. It never fails the deletion."""
        with self._lock:
            try:
                self._rebuild(at_any_size)
            except sa.exc.DBAPIError as error:
                logger.warning("The database could not be rebuilt: %s", error.orig)
        self._empty_log(FIRST_WAIT_MS)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            if self._retry:
                self._retry.cancel()

    def _rebuild(self, at_any_size: bool) -> None:
        """VACUUM, unless `user_version` shows that it has been done since the last deletion."""
        with self._engine.connect() as connection:
            last = connection.scalar(_LAST_DELETION) or 0
            size = _pragma(connection, "page_count") * _pragma(connection, "page_size")
            is_affordable = at_any_size or size <= QUICK_REBUILD_BYTES
            if is_affordable and _pragma(connection, "user_version") <= last:
                connection.exec_driver_sql("VACUUM")
                connection.exec_driver_sql(f"PRAGMA user_version = {min(last + 1, 2**31 - 1)}")

    def _empty_log(self, wait_ms: int) -> None:
        with self._lock:
            if self._is_closed:
                return
            if self._retry:
                self._retry.cancel()
            with suppress(sa.exc.DBAPIError), self._waiting(wait_ms) as connection:
                if not _pragma(connection, "wal_checkpoint(TRUNCATE)"):  # 1 if it was held up
                    return
            self._retry = threading.Timer(RETRY_SECONDS, self._empty_log, [LATER_WAIT_MS])
            self._retry.daemon = True
            self._retry.start()

    @contextmanager
    def _waiting(self, milliseconds: int) -> Iterator[sa.Connection]:
        with self._engine.connect() as connection:
            connection.detach()  # so that no other work inherits its timeout
            _pragma(connection, f"busy_timeout = {milliseconds}")
            yield connection


def _pragma(connection: sa.Connection, text: str) -> int:
    return connection.exec_driver_sql(f"PRAGMA {text}").one()[0]
