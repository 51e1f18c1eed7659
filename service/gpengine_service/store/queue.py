"""Procrastinate's tables, which live in the same PostgreSQL database as the models."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import psycopg
import sqlalchemy as sa
from procrastinate import App, SyncPsycopgConnector
from procrastinate.exceptions import ConnectorException
from procrastinate.schema import SchemaManager

from gpengine_service.store.dialect import from_later_release
from gpengine_service.store.projects import project_of
from gpengine_service.store.records import Job

TASK = "gpengine.work"

# Never opened: each job is deferred on its caller's connection.
_DEFERRER = App(connector=SyncPsycopgConnector())

_jobs = sa.table(
    "procrastinate_jobs",
    *map(sa.column, ("task_name", "queue_name", "priority", "status")),
    sa.column("args", sa.JSON),
)
# Procrastinate ships its migrations as SQL files, and leaves it to us to know which have run.
_applied = sa.Table(
    "procrastinate_migrations", sa.MetaData(), sa.Column("name", sa.Text, primary_key=True)
)


def migrate(connection: sa.Connection) -> None:
    """Create Procrastinate's tables, or run those of its migrations that are new."""
    shipped = {path.name: path for path in Path(SchemaManager.get_migrations_path()).glob("*.sql")}
    _applied.create(connection, checkfirst=True)
    applied = set(connection.scalars(sa.select(_applied.c.name)))
    if unknown := applied - shipped.keys():
        raise from_later_release(f"its queue has had the migration {max(unknown)}")
    if not (new := sorted(shipped.keys() - applied)):
        return
    scripts = [shipped[name].read_text(encoding="utf-8") for name in new]
    with _driver(connection) as driver:
        for script in scripts if applied else [SchemaManager.get_schema()]:
            driver.execute(script.encode())
    connection.execute(_applied.insert(), [{"name": name} for name in new])


def defer(connection: sa.Connection, job: Job) -> None:
    """Put a job behind its project's others, as part of the connection's transaction."""
    project = project_of(connection, job.model_id)
    last = connection.scalar(sa.select(sa.func.min(_jobs.c.priority)).where(*_waiting(project)))
    turn = 0 if last is None else last - 1
    with _driver(connection) as driver:
        task = _DEFERRER.configure_task(TASK, connection=driver, queue=project, priority=turn)
        task.defer(**job._asdict())


def end_turn(connection: sa.Connection, job: Job) -> None:
    """Once a job has started, put its project's next behind those of the projects that wait."""
    project, priority = project_of(connection, job.model_id), _jobs.c.priority
    front = connection.scalar(sa.select(sa.func.max(priority)).where(*_waiting(project))) or 0
    moved = sa.case((_jobs.c.queue_name == project, priority - front), else_=priority + 1)
    connection.execute(_jobs.update().where(*_waiting()).values(priority=moved))


def _waiting(project: str | None = None) -> list[sa.ColumnElement[bool]]:
    own = [_jobs.c.queue_name == project] if project else []
    return [_jobs.c.task_name == TASK, _jobs.c.status == sa.literal_column("'todo'"), *own]


def deferred(connection: sa.Connection) -> set[Job]:
    """The jobs that wait or run. One that has ended is deleted."""
    arguments = connection.scalars(sa.select(_jobs.c.args).where(_jobs.c.task_name == TASK))
    return {Job(**each) for each in arguments}


@contextmanager
def _driver(connection: sa.Connection) -> Iterator[psycopg.Connection[Any]]:
    """psycopg's own connection, in the same transaction, with errors as SQLAlchemy gives them."""
    try:
        yield cast(psycopg.Connection[Any], connection.connection.driver_connection)
    except (psycopg.Error, ConnectorException) as error:
        cause = error.__cause__ if isinstance(error, ConnectorException) else error
        raise sa.exc.DatabaseError(None, None, cause or error) from error
