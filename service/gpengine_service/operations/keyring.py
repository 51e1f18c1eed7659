"""Authentication by API key, against a copy of the keys in memory."""

import asyncio
import math
from concurrent.futures import ThreadPoolExecutor
from time import monotonic
from typing import NamedTuple

from gpengine_service.errors import SetupError, UnauthorizedError
from gpengine_service.store.keys import KeyScope, KeyStore, digest_of

# No request is judged by keys read longer ago than this. `gpengine keys` waits as long after a
# change, so when it returns the change holds in every process.
KEY_TTL_SECONDS = 1.0
SHORTEST_KEY = 12
SETTING_ACTOR = "env:GPENGINE_API_KEY"


class Principal(NamedTuple):
    """The owner of a key: its name in the audit trail, its scopes and any project."""

    actor: str
    scopes: frozenset[KeyScope]
    project: str | None = None


class Keyring:
    """A cache of the API keys, so that no request costs a query. Only the event loop may use it."""

    def __init__(self, store: KeyStore, admin_key: str | None) -> None:
        self._store = store
        self._from_setting: dict[str, Principal | None] = {}
        if admin_key is not None:
            principal = Principal(SETTING_ACTOR, KeyScope.ADMIN.included)
            self._from_setting[digest_of(_checked(admin_key))] = principal
        # Its own thread, so that no request waits behind the loading of large models.
        self._reader = ThreadPoolExecutor(1, "keyring")
        self._reading: asyncio.Future[None] | None = None
        self.is_required = False
        self._read()

    def require(self) -> None:
        """Require a key from now on, and read the keys again at the next request."""
        self.is_required, self._read_at = True, -math.inf

    async def refresh(self) -> None:
        """Wait until the keys are fresh. They are read ahead, so steady traffic never waits."""
        now = monotonic()
        if now - self._read_at > KEY_TTL_SECONDS / 2:
            self._start_reading()
        while now - self._read_at >= KEY_TTL_SECONDS:
            await asyncio.shield(self._start_reading())

    def authenticate(self, secret: bytes) -> Principal:
        """The owner of a key, or else a 401."""
        if not secret:
            raise UnauthorizedError(
                "key_required",
                "Send an API key, as 'Authorization: Bearer KEY' or 'X-API-Key: KEY'. "
                "`gpengine keys create` on the server makes one.",
            )
        # The look-up's timing can tell only of the digest, which doesn't lead to the key.
        if principal := self._principals.get(digest_of(secret)):
            return principal
        raise UnauthorizedError(
            "invalid_key",
            "The API key is unknown or revoked. `gpengine keys create` on the server makes one.",
        )

    def _read(self) -> None:
        started = monotonic()
        stored = {
            key.digest: None
            if key.revoked_at
            else Principal(f"key:{key.name}", key.scope.included, key.project)
            for key in self._store.every()
        }
        # Clients read the same variable, so a stored key found there keeps its scope and its fate.
        self._principals = self._from_setting | stored
        # It never goes back, even if the database is swapped for one with no keys.
        self.is_required |= bool(self._principals)
        self._read_at = started

    def _start_reading(self) -> asyncio.Future[None]:
        if self._reading is None or self._reading.done():
            self._reading = asyncio.get_running_loop().run_in_executor(self._reader, self._read)
            # A read ahead may fail with nobody waiting. The next request tries again.
            self._reading.add_done_callback(lambda read: read.cancelled() or read.exception())
        return self._reading


def _checked(key: str) -> bytes:
    key = key.strip()
    if len(key) < SHORTEST_KEY or not (key.isascii() and key.isprintable()):
        raise SetupError(
            f"GPENGINE_API_KEY must be at least {SHORTEST_KEY} printable ASCII characters. "
            "`openssl rand -hex 32` makes a good one."
        )
    return key.encode()
