"""Idempotency keys: the model that each made, and its first reply. Each caller has its own."""

from datetime import timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic import TypeAdapter

from gpengine_service.caller import current_caller
from gpengine_service.errors import ConflictError
from gpengine_service.store import tombstone
from gpengine_service.store.database import Store, utc_now
from gpengine_service.store.names import lock_name
from gpengine_service.store.projects import qualified
from gpengine_service.store.records import UNFINISHED, ModelRecord, Status
from gpengine_service.store.tables import models, receipts

_RECORD = TypeAdapter(ModelRecord)


class Claim(NamedTuple):
    """An idempotency key to store with a new model, and the hash of the request that sent it."""

    key: str
    fingerprint: str
    lifetime: timedelta


class Receipt(NamedTuple):
    """What is stored under an idempotency key."""

    fingerprint: str
    model: ModelRecord
    """As the first reply gave it or, until there is one, as it was added."""
    answered: bool


class ReceiptStore(Store):
    def find(self, key: str) -> Receipt | None:
        query = sa.select(receipts).where(_is_callers(key), receipts.c.expires_at > utc_now())
        with self._database.transaction() as connection:
            row = connection.execute(query).first()
        if row is None:
            return None
        return Receipt(row.fingerprint, _RECORD.validate_python(row.model), row.answered)

    def issue(self, claim: Claim, model: ModelRecord) -> bool:
        """Store a key for a request that adds nothing. False if its model has been deleted."""
        living = sa.select(models.c.id).where(
            models.c.id == model.id, models.c.status != Status.CANCELLED
        )
        with self._database.transaction() as connection:
            lock_name(connection, model.name)
            if connection.scalar(living) is None:
                return False
            issue_receipt(connection, claim, model)
            return True

    def keep_answer(self, key: str, model: ModelRecord) -> None:
        """Store the model as a reply gave it, unless the key already has a reply."""
        # The key may have expired, and gone to another request, during a long wait.
        same = receipts.c.model_id == model.id
        keeping = receipts.update().where(_is_callers(key), same, ~receipts.c.answered)
        with self._database.transaction() as connection:
            connection.execute(keeping.values(model=_as_json(model), answered=True))


def issue_receipt(connection: sa.Connection, claim: Claim, model: ModelRecord) -> None:
    """Store a key in the transaction that adds its model. Of racing requests, only one can."""
    now = utc_now()
    connection.execute(receipts.delete().where(receipts.c.expires_at <= now))
    issuing = receipts.insert().values(
        actor=qualified(current_caller().actor),
        key=claim.key,
        fingerprint=claim.fingerprint,
        expires_at=now + claim.lifetime,
        model=_as_json(model),
        answered=False,
        model_id=model.id,
    )
    try:
        connection.execute(issuing)
    except sa.exc.IntegrityError:
        message = "Another request took this Idempotency-Key at the same moment. Try again."
        raise ConflictError("idempotency_key_in_use", message) from None


def erase_receipts(connection: sa.Connection, model_id: str) -> None:
    """Redact a deleted model's receipts, and mark them answered so that no waiter writes back."""
    its = sa.select(receipts).where(receipts.c.model_id == model_id).with_for_update()
    for row in connection.execute(its).all():
        kept = tombstone.record(row.model)
        if not row.answered and kept["status"] in UNFINISHED:
            kept["status"] = Status.CANCELLED
        erasing = receipts.update().filter_by(actor=row.actor, key=row.key)
        connection.execute(erasing.values(model=kept, answered=True))


def _is_callers(key: str) -> sa.ColumnElement[bool]:
    return sa.and_(receipts.c.actor == qualified(current_caller().actor), receipts.c.key == key)


def _as_json(model: ModelRecord) -> Any:
    return _RECORD.dump_python(model, mode="json")
