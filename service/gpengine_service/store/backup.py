"""Backups. One is an SQLite file whichever store it came from, so it restores into either."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import sqlalchemy as sa

from gpengine_service.errors import SetupError, UnavailableError
from gpengine_service.settings import Settings
from gpengine_service.store.database import Database
from gpengine_service.store.sqlite import FILE_NAME
from gpengine_service.store.tables import metadata, models, timings

ROWS_AT_A_TIME = 1000
PARTIAL = ".partial-"
ABANDONED_SECONDS = 3600

_revision = sa.table("alembic_version", sa.column("version_num"))


def back_up(settings: Settings, file: Path) -> int:
    """Copy the store as it is at one moment, and count the models. Writers aren't held up."""
    if os.path.lexists(file):
        raise _taken(file)
    if settings.database_url is None and not (settings.data_dir / FILE_NAME).is_file():
        raise SetupError(f"There is no store in {settings.data_dir}.")
    if not file.parent.is_dir():
        raise SetupError(f"There is no folder {file.parent}.")
    _remove_abandoned(file.parent)
    # Beside the file, so that it gets its name only once it is whole.
    with tempfile.TemporaryDirectory(prefix=PARTIAL, dir=file.parent) as folder:
        with closing(Database(settings)) as store, closing(_in(folder, settings)) as backup:
            backup.migrate()
            with _snapshot(store) as source, backup.transaction() as target:
                if _revision_of(source) != _revision_of(target):
                    raise SetupError(
                        f"{store.location} is not a store of this release of gpengine. "
                        "Back it up with the release that serves it."
                    )
                count = _copy(source, target)
            _leave_one_file(backup)
        _give_name(Path(folder, FILE_NAME), file)
    return count


def restore(settings: Settings, file: BinaryIO) -> int:
    """Fill an empty store in one transaction, and count the models."""
    # A copy, since a backup from an earlier release is migrated first.
    with closing(Database(file)) as backup, closing(Database(settings)) as store:
        _check_and_migrate(backup, file.name)
        store.migrate()
        with backup.transaction() as source, store.transaction() as target:
            target.execute(timings.delete())  # even a health check adds to them
            if any(_has_rows(target, table) for table in metadata.sorted_tables):
                raise SetupError(
                    f"{store.location} already holds models, keys or an audit trail. "
                    "Restore into a new folder or database."
                )
            count = _copy(source, target)
            _advance_sequences(target)
    return count


def _give_name(whole: Path, file: Path) -> None:
    """Move a finished backup to its name, and fail if the name is taken, as a rename would not."""
    try:
        try:
            file.hardlink_to(whole)
        except OSError:  # some disks have no links, and a name that is taken fails here too
            file.touch(mode=0o600, exist_ok=False)
            whole.replace(file)
    except FileExistsError:
        raise _taken(file) from None


def _taken(file: Path) -> SetupError:
    return SetupError(f"{file} exists. A backup never replaces a file, so give a new name.")


def _remove_abandoned(folder: Path) -> None:
    """Remove what killed backups left. One that still runs keeps writing to its files."""
    for partial in folder.glob(f"{PARTIAL}*"):
        with suppress(OSError):
            files = list(partial.iterdir())
            written = max(each.stat().st_mtime for each in (partial, *files))
            is_ours = all(each.name.startswith(FILE_NAME) for each in files)
            if is_ours and time.time() - written > ABANDONED_SECONDS:
                shutil.rmtree(partial)


def _in(folder: str, settings: Settings) -> Database:
    return Database(settings.model_copy(update={"data_dir": Path(folder), "database_url": None}))


@contextmanager
def _snapshot(store: Database) -> Iterator[sa.Connection]:
    with store.transaction() as connection:
        connection.exec_driver_sql(
            "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
            if store.is_remote
            else "BEGIN"
        )
        yield connection


def _revision_of(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table(_revision.name):
        return None
    return connection.scalar(sa.select(_revision))


def _has_rows(connection: sa.Connection, table: sa.Table) -> bool:
    return bool(connection.scalar(sa.select(sa.exists().select_from(table))))


def _copy(source: sa.Connection, target: sa.Connection) -> int:
    for table in metadata.sorted_tables:
        is_bulky = any(isinstance(column.type, sa.LargeBinary) for column in table.columns)
        query = table.select().execution_options(yield_per=1 if is_bulky else ROWS_AT_A_TIME)
        with source.execute(query) as result:
            for rows in result.mappings().partitions():
                target.execute(table.insert(), [dict(row) for row in rows])
    return target.execute(sa.select(sa.func.count()).select_from(models)).scalar_one()


def _leave_one_file(backup: Database) -> None:
    """Empty the write-ahead log. Closing would too, but says nothing if the disk fills up."""
    with backup.transaction() as connection:
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")


def _check_and_migrate(backup: Database, name: str) -> None:
    try:
        with backup.transaction() as connection:
            is_whole = connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
            if not is_whole or _revision_of(connection) is None:
                raise SetupError(f"{name} is damaged, or is not a backup of gpengine.")
        backup.migrate()
    except UnavailableError as error:
        raise SetupError(f"{name} can't be restored. {error}") from error


def _advance_sequences(target: sa.Connection) -> None:
    """Move PostgreSQL's sequences past the copied rows' numbers. SQLite does that itself."""
    if target.dialect.name != "postgresql":
        return
    for table in metadata.sorted_tables:
        if (column := table.autoincrement_column) is not None:
            sequence = sa.func.pg_get_serial_sequence(table.name, column.name)
            target.execute(sa.select(sa.func.setval(sequence, sa.func.max(column))))
