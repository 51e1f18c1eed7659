"""Aliases, such as `production`. Each points at one ready version of its name."""

from collections import defaultdict
from collections.abc import Sequence

import sqlalchemy as sa

from gpengine_service.store import audit
from gpengine_service.store.database import Store
from gpengine_service.store.names import lock_name
from gpengine_service.store.projects import qualified
from gpengine_service.store.records import Identity, Status
from gpengine_service.store.tables import aliases, models


class AliasStore(Store):
    def point(self, alias: str, model: Identity, reason: str | None = None) -> bool:
        """Create or move an alias. False, with nothing changed, if the model is no longer ready."""
        ready = sa.select(models.c.id).where(
            models.c.id == model.id, models.c.status == Status.READY
        )
        with self._database.transaction() as connection:
            lock_name(connection, model.name)
            if connection.scalar(ready) is None:
                return False
            audit.record_promotion(connection, alias, model, reason)
            connection.execute(_removal(model.name, alias))
            connection.execute(
                aliases.insert().values(name=qualified(model.name), alias=alias, model_id=model.id)
            )
            return True

    def remove(self, name: str, alias: str, reason: str | None = None) -> bool:
        """Remove an alias. False if there was none."""
        with self._database.transaction() as connection:
            lock_name(connection, name)
            audit.record_alias_removal(connection, name, alias, reason)
            return connection.execute(_removal(name, alias)).rowcount == 1


def aliases_of(connection: sa.Connection, model_ids: Sequence[str]) -> defaultdict[str, list[str]]:
    """The aliases that point to each of these models."""
    query = sa.select(aliases).where(aliases.c.model_id.in_(model_ids))
    found = defaultdict(list)
    # Sorted here, since each database has its own collation.
    for row in sorted(connection.execute(query), key=lambda row: row.alias):
        found[row.model_id].append(row.alias)
    return found


def _removal(name: str, alias: str) -> sa.Delete:
    return aliases.delete().where(aliases.c.name == qualified(name), aliases.c.alias == alias)
