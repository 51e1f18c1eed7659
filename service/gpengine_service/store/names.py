"""A name's row, which is both its version counter and its lock.

Whatever adds or deletes a version, or moves an alias, first writes that row. So such changes to
one name happen one at a time, from any number of processes.
"""

import sqlalchemy as sa

from gpengine_service.store.database import Database
from gpengine_service.store.projects import qualified
from gpengine_service.store.tables import names


def take_version(database: Database, connection: sa.Connection, name: str) -> int:
    """Lock a name, and take its next version number."""
    connection.execute(
        database.dialect.insert(names)
        .values(name=qualified(name), last_version=1)
        .on_conflict_do_update(
            index_elements=[names.c.name], set_={"last_version": names.c.last_version + 1}
        )
    )
    counter = sa.select(names.c.last_version).where(names.c.name == qualified(name))
    return connection.execute(counter).scalar_one()


def lock_name(connection: sa.Connection, name: str | sa.ScalarSelect[str]) -> None:
    """Lock a name until the transaction ends, by a write, because SQLite has no FOR UPDATE."""
    name = qualified(name) if isinstance(name, str) else name
    connection.execute(
        names.update().where(names.c.name == name).values(last_version=names.c.last_version)
    )
