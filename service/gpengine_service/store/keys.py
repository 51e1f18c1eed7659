"""API keys. Only a digest of each is kept."""

import hashlib
import re
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from gpengine_service.caller import DEFAULT_PROJECT, acting_as
from gpengine_service.errors import ConflictError, NotFoundError, RequestError
from gpengine_service.store import audit
from gpengine_service.store.database import Store, utc_now
from gpengine_service.store.projects import checked_project
from gpengine_service.store.tables import api_keys

# So that a secret scanner, or a person, can tell what it is.
KEY_PREFIX = "gpe_"
FIRST_KEY_NAME = "first"
_NAME = re.compile(rf"(?!{KEY_PREFIX})[A-Za-z0-9][A-Za-z0-9_.-]{{0,63}}")
_NAME_RULE = (
    "A key's name is 1 to 64 ASCII letters, digits, '_', '-' or '.'. It starts with a letter or a "
    f"digit, and not with '{KEY_PREFIX}'."
)


class KeyScope(StrEnum):
    """What a key may do. Each scope includes those before it."""

    PREDICT = "predict"
    TRAIN = "train"
    ADMIN = "admin"

    @property
    def included(self) -> frozenset["KeyScope"]:
        ladder = list(KeyScope)
        return frozenset(ladder[: ladder.index(self) + 1])


@dataclass(frozen=True)
class KeyRecord:
    name: str
    scope: KeyScope
    digest: str
    created_at: datetime
    revoked_at: datetime | None
    project: str | None


def digest_of(secret: bytes) -> str:
    """A key's SHA-256. A key is 256 random bits, so a salt or a slow hash would add only time."""
    return hashlib.sha256(secret).hexdigest()


class KeyStore(Store):
    def create(self, name: str, scope: KeyScope, project: str | None = None) -> str:
        """Make a key, and return its secret, which can't be read again."""
        if not _NAME.fullmatch(name):
            raise RequestError("invalid_key_name", _NAME_RULE)
        if (
            secret := self._insert(
                name, scope, None if project is None else checked_project(project)
            )
        ) is None:
            message = f"The name {name} belongs to another key, even if revoked. Choose a new one."
            raise ConflictError("key_name_taken", message)
        return secret

    def create_first(self) -> str | None:
        """Make an admin key if there has never been a key. Of racing processes, only one does."""
        return None if self.every() else self._insert(FIRST_KEY_NAME, KeyScope.ADMIN, None)

    def every(self) -> list[KeyRecord]:
        """All keys, including revoked ones, oldest first."""
        with self._database.transaction() as connection:
            rows = connection.execute(sa.select(api_keys).order_by(api_keys.c.created_at))
            return [_record(row) for row in rows]

    def revoke(self, name: str) -> KeyRecord:
        """Revoke a key. Doing so again changes nothing."""
        named = api_keys.c.name == name
        revoking = api_keys.update().where(named, api_keys.c.revoked_at.is_(None))
        if _NAME.fullmatch(name):
            with self._database.transaction() as connection:
                revoked = revoking.values(revoked_at=utc_now()).returning(api_keys.c.project)
                for project in connection.scalars(revoked).all():
                    with acting_as(None, project or DEFAULT_PROJECT):
                        audit.record(connection, audit.Action.REVOKE_KEY, None, key=name)
                if row := connection.execute(sa.select(api_keys).where(named)).first():
                    return _record(row)
        # Not quoted, in case it is the key itself.
        raise NotFoundError("unknown_key", "No key has that name. `gpengine keys list` has them.")

    def _insert(self, name: str, scope: KeyScope, project: str | None) -> str | None:
        secret = KEY_PREFIX + secrets.token_hex(32)
        adding = self._database.dialect.insert(api_keys).values(
            name=name,
            scope=scope.value,
            digest=digest_of(secret.encode()),
            created_at=utc_now(),
            project=project,
        )
        unless_taken = adding.on_conflict_do_nothing().returning(api_keys.c.name)
        with (
            acting_as(None, project or DEFAULT_PROJECT),
            self._database.transaction() as connection,
        ):
            if not connection.execute(unless_taken).all():
                return None
            audit.record(connection, audit.Action.CREATE_KEY, None, key=name, scope=scope)
        return secret


def _record(row: sa.Row[Any]) -> KeyRecord:
    created, revoked = row.created_at, row.revoked_at and row.revoked_at.replace(tzinfo=UTC)
    return KeyRecord(
        row.name, KeyScope(row.scope), row.digest, created.replace(tzinfo=UTC), revoked, row.project
    )
