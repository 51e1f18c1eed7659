"""What each idempotency key made, and what its request was told. Each caller has its own keys."""

from datetime import timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic import TypeAdapter

from service.caller import current_caller
from service.errors import ConflictError
from service.store.database import Database, utc_now
from service.store.records import ModelRecord
from service.store.tables import receipts

_RECORD = TypeAdapter(ModelRecord)


class Claim(NamedTuple):
    """A request's bid for a key."""

    key: str
    fingerprint: str
    lifetime: timedelta


class Receipt(NamedTuple):
    fingerprint: str
    model: ModelRecord
    """As the first reply gave it or, until there is one, as it was added."""
    answered: bool


class ReceiptStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def find(self, key: str) -> Receipt | None:
        query = sa.select(receipts).where(_is_callers(key), receipts.c.expires_at > utc_now())
        with self._database.transaction() as connection:
            row = connection.execute(query).first()
        if row is None:
            return None
        return Receipt(row.fingerprint, _RECORD.validate_python(row.model), row.answered)

    def keep_answer(self, key: str, model: ModelRecord) -> None:
        """Only the first is kept."""
        unanswered = _is_callers(key), ~receipts.c.answered
        with self._database.transaction() as connection:
            row = connection.execute(sa.select(receipts).where(*unanswered)).first()
            # The key may have expired, and gone to another request, during a long wait. The id is
            # compared here because PostgreSQL can't look into JSON that holds a NUL.
            if row is not None and row.model["id"] == model.id:
                same = receipts.update().where(*unanswered, receipts.c.expires_at == row.expires_at)
                connection.execute(same.values(model=_as_json(model), answered=True))


def issue_receipt(connection: sa.Connection, claim: Claim, model: ModelRecord) -> None:
    """In the transaction that adds the model, so that the primary key lets only one be added."""
    now = utc_now()
    connection.execute(receipts.delete().where(receipts.c.expires_at <= now))
    issuing = receipts.insert().values(
        actor=current_caller().actor,
        key=claim.key,
        fingerprint=claim.fingerprint,
        expires_at=now + claim.lifetime,
        model=_as_json(model),
        answered=False,
    )
    try:
        connection.execute(issuing)
    except sa.exc.IntegrityError:
        message = "Another request took this Idempotency-Key at the same moment. Try again."
        raise ConflictError("idempotency_key_in_use", message) from None


def _is_callers(key: str) -> sa.ColumnElement[bool]:
    return sa.and_(receipts.c.actor == current_caller().actor, receipts.c.key == key)


def _as_json(model: ModelRecord) -> Any:
    return _RECORD.dump_python(model, mode="json")
