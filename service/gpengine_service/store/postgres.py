"""The shared database. Importing this needs the `postgres` extra."""

from typing import Any

import psycopg
import sqlalchemy as sa
from psycopg.conninfo import conninfo_to_dict
from pydantic import SecretStr
from sqlalchemy.dialects import postgresql

from gpengine_service.errors import UnavailableError
from gpengine_service.store import queue
from gpengine_service.store.dialect import Insert, Lock, disk_full, unusable
from gpengine_service.store.records import Job

# So that a server that has vanished is an error within seconds. The URL can override each.
CONNECTION_DEFAULTS = {
    "application_name": "gpengine",
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 15_000,
}
MOST_CONNECTIONS = 10
CONNECTION_WAIT_SECONDS = 10


class PostgreSQL:
    """The `Dialect` for PostgreSQL."""

    def __init__(self, url: SecretStr, **engine_options: Any) -> None:
        parameters = connection_parameters(url)
        place = ":".join(parameters[part] for part in ("host", "port") if part in parameters)
        self.location = f"postgresql://{place}/{parameters.get('dbname', '')}"
        self.engine = sa.create_engine(
            "postgresql+psycopg://",
            connect_args=parameters,
            # Whatever waited for a lock must then see what the lock's holder wrote.
            isolation_level="READ COMMITTED",
            pool_size=MOST_CONNECTIONS,
            max_overflow=0,
            pool_timeout=CONNECTION_WAIT_SECONDS,
            pool_pre_ping=True,
            **engine_options,
        )
        sa.event.listen(self.engine, "connect", _configure)

    def prepare(self) -> None:
        """Do nothing: an administrator creates the database."""

    def begin_migration(self, connection: sa.Connection) -> None:
        if (encoding := connection.scalar(sa.text("SHOW server_encoding"))) != "UTF8":
            raise unusable(f"its encoding is {encoding}. Create it with ENCODING 'UTF8'")
        connection.exec_driver_sql("SET LOCAL lock_timeout = 0")
        self.lock(connection, Lock.MIGRATION)
        queue.migrate(connection)

    def insert(self, table: sa.Table) -> Insert:
        return postgresql.insert(table)

    def lock(self, connection: sa.Connection, lock: Lock) -> None:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(lock.value)))

    def enqueue(self, connection: sa.Connection, job: Job) -> None:
        queue.defer(connection, job)

    def erase_deleted(self, at_any_size: bool) -> None:
        """Do nothing: the server's files, log and archives are its administrator's."""

    def data_version(self) -> None:
        return None

    def explain(self, cause: BaseException) -> UnavailableError:
        if isinstance(cause, psycopg.errors.DiskFull):
            return disk_full()
        # The rest of a server's message can quote a row, and the driver's names hosts and users.
        if isinstance(cause, psycopg.Error) and cause.sqlstate:
            return unusable(cause.diag.message_primary)
        message = "The database can't be reached. Try again shortly."
        return UnavailableError("store_unavailable", message)

    def close(self) -> None:
        self.engine.dispose()


def connection_parameters(url: SecretStr) -> dict[str, Any]:
    """Parse the database's URL with libpq, so that it takes whatever psql takes."""
    try:
        given = conninfo_to_dict(url.get_secret_value())
    except (psycopg.Error, UnicodeError):  # its message can quote the password
        given = None
    if given is None or _has_spilt_password(given):
        raise UnavailableError(
            "store_unavailable",
            "GPENGINE_DATABASE_URL should be like postgresql://user:password@host:5432/name. "
            "In the password, write @ as %40, / as %2F and % as %25.",
        )
    return CONNECTION_DEFAULTS | given | {"client_encoding": "UTF8"}


def _has_spilt_password(given: dict[str, Any]) -> bool:
    """Whether an unescaped @ or / left part of the password in a field that errors quote."""
    ports = given.get("port", "").replace(",", "")
    return "@" in given.get("host", "") + given.get("dbname", "") or bool(ports.strip("0123456789"))


def _configure(connection: psycopg.Connection[Any], _record: object) -> None:
    # A process that freezes while it holds a name's lock must not hold up the others for good.
    connection.execute("SET lock_timeout = '30s'; SET idle_in_transaction_session_timeout = '60s'")
    connection.commit()
