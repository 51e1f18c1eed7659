"""Connections, transactions and migrations, on SQLite or on PostgreSQL."""

import json
import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import BinaryIO

import sqlalchemy as sa

from gpengine_service.errors import UnavailableError
from gpengine_service.settings import Settings
from gpengine_service.store.dialect import Dialect, from_later_release
from gpengine_service.store.scratch import Scratch
from gpengine_service.store.sqlite import SQLite

logger = logging.getLogger(__name__)

# In an outage every request fails alike, and one line of the log says as much as a thousand.
LOG_INTERVAL_SECONDS = 10


class Database:
    """The connections to either kind of database. A driver's error becomes `UnavailableError`."""

    def __init__(self, source: Settings | BinaryIO) -> None:
        """Open the store that the settings name, or a temporary copy of a backup."""
        self.dialect = _dialect_for(source)
        self._logged_at = -math.inf
        self.location = self.dialect.location
        self.is_remote = not isinstance(self.dialect, SQLite)
        """Whether any query may wait on a network, and so must stay off the event loop."""

    def migrate(self) -> None:
        """Create the tables, or bring them up to date. Of several processes, the first does it."""
        # Imported here because fit processes open the database too, and never migrate it.
        from alembic import command, config, util

        self.dialect.prepare()
        alembic = config.Config()
        alembic.set_main_option("script_location", "gpengine_service.store:migrations")
        with self.transaction() as connection:
            self.dialect.begin_migration(connection)
            alembic.attributes["connection"] = connection
            try:
                command.upgrade(alembic, "head")
            except util.CommandError as error:
                raise from_later_release(error) from error

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """A READ COMMITTED transaction, so lock a row before deciding anything by it."""
        try:
            with self.dialect.engine.begin() as connection:
                yield connection
        except sa.exc.DBAPIError as error:
            raise self._unavailable(error.orig or error) from error
        except sa.exc.TimeoutError as error:  # no connection came free
            raise self._unavailable(error) from error

    def erase_deleted(self, at_any_size: bool = False) -> None:
        """Erase deleted models from the files. Only with `at_any_size` is a large file rebuilt."""
        self.dialect.erase_deleted(at_any_size)

    def close(self) -> None:
        self.dialect.close()

    def _unavailable(self, cause: BaseException) -> UnavailableError:
        if time.monotonic() - self._logged_at > LOG_INTERVAL_SECONDS:
            self._logged_at = time.monotonic()
            # Later lines can quote a row.
            logger.warning("The database failed: %s", str(cause).partition("\n")[0])
        return self.dialect.explain(cause)


class Store:
    """The base of the classes that each hold the queries on one subject."""

    def __init__(self, database: Database) -> None:
        self._database = database


def utc_now() -> datetime:
    """The time in UTC, without its zone, as the columns hold it."""
    return datetime.now(UTC).replace(tzinfo=None)


def _dialect_for(source: Settings | BinaryIO) -> Dialect:
    # Parameters hold users' tables, which must stay out of the logs.
    options = {"hide_parameters": True, "json_serializer": _strict_json}
    if not isinstance(source, Settings):
        return Scratch(source, **options)
    if source.database_url is None:
        return SQLite(source.data_dir, **options)
    try:
        from gpengine_service.store.postgres import PostgreSQL
    except ImportError as error:
        message = "PostgreSQL needs more packages: pip install 'gpengine[postgres]'."
        raise UnavailableError("store_unavailable", message) from error
    return PostgreSQL(source.database_url, **options)


def _strict_json(value: object) -> str:
    """JSON with null for NaN and Infinity, which PostgreSQL refuses."""
    return json.dumps(json.loads(json.dumps(value), parse_constant=lambda _: None))
