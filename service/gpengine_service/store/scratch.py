"""A copy of a backup that has no name on the disk, so that not even a kill leaves it behind."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, BinaryIO

import sqlalchemy as sa

from gpengine_service.store.erasure import Eraser
from gpengine_service.store.sqlite import SQLite

# Where a file's header says whether it has a write-ahead log, which would need a name.
_LOG_FLAGS_AT, _NO_LOG = 18, b"\x01\x01"


class Scratch(SQLite):
    """The `Dialect` for a temporary copy of a backup."""

    def __init__(self, backup: BinaryIO, **engine_options: Any) -> None:
        self.location = tempfile.gettempdir()
        with ExitStack() as leftovers:
            descriptor, name = tempfile.mkstemp()
            leftovers.callback(Path(name).unlink, missing_ok=True)
            with os.fdopen(descriptor, "wb") as copy:
                connection = sqlite3.connect(name)
                leftovers.callback(connection.close)
                with suppress(PermissionError):  # Windows won't, while it is open
                    Path(name).unlink()
                shutil.copyfileobj(backup, copy)
                copy.seek(_LOG_FLAGS_AT)
                copy.write(_NO_LOG)
            self._leftovers = leftovers.pop_all()
        self.engine = sa.create_engine(
            "sqlite://", creator=lambda: connection, poolclass=sa.StaticPool, **engine_options
        )
        sa.event.listen(self.engine, "connect", _configure)
        self._eraser = Eraser(self.engine)

    def prepare(self) -> None:
        """Do nothing: the copy has no folder."""

    def close(self) -> None:
        super().close()
        self._leftovers.close()


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA journal_mode = MEMORY")
