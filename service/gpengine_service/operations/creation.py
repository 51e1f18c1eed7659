"""What every request for a new model shares: making it only once, and waiting for its fit."""

import dataclasses
import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from anyio import to_thread

from gpengine import InputError
from gpengine_service.errors import RequestError, ServiceError, UnavailableError
from gpengine_service.operations.backend import Backend
from gpengine_service.store import UNFINISHED, Claim, Job, ModelRecord, Receipt, Ref, Status

Table = bytes | list[Any]
"""Never a string, which the library would take for a path on the server."""

Adder = Callable[[Claim | None], ModelRecord]
"""Checks a request and stores its model, with the claim in the same transaction."""


class Retryable(NamedTuple):
    """A request with an idempotency key: what it means, however it was encoded."""

    key: str
    route: str
    fields: dict[str, Any]
    table: Table

    def fingerprint(self) -> str:
        table = self.table
        content = hashlib.sha256(table).hexdigest() if isinstance(table, bytes) else table
        meaning = json.dumps([self.route, self.fields, content], sort_keys=True)
        return hashlib.sha256(meaning.encode()).hexdigest()


class Created(NamedTuple):
    model: ModelRecord
    replayed: bool


async def create(
    backend: Backend, add: Adder, retryable: Retryable | None, seconds: float
) -> Created:
    """The model as it stands when its fit ends or the time is up, or as it was first reported."""

    def accept() -> tuple[ModelRecord, Receipt | None]:
        model, earlier = _add_once(backend, add, retryable) if retryable else (add(None), None)
        if earlier and earlier.answered:
            return model, earlier
        model = _latest(backend, model) if earlier else model
        # A retry submits too, since it can get here first. The runner takes a job only once.
        if model.status in UNFINISHED:
            backend.runner.submit(Job("fit", model.id))
        return model, earlier

    model, earlier = await to_thread.run_sync(accept)
    if earlier and earlier.answered:
        return Created(model, replayed=True)
    # The model is stored. A 503 from here on would have the client upload it a second time.
    with suppress(UnavailableError):
        if seconds and model.status in UNFINISHED:
            await backend.runner.wait(Job("fit", model.id), seconds)
            model = await to_thread.run_sync(_latest, backend, model)
        if retryable:
            await to_thread.run_sync(backend.receipts.keep_answer, retryable.key, model)
    return Created(model, replayed=earlier is not None)


def _add_once(
    backend: Backend, add: Adder, retryable: Retryable
) -> tuple[ModelRecord, Receipt | None]:
    claim = Claim(retryable.key, retryable.fingerprint(), backend.key_lifetime)
    if (earlier := backend.receipts.find(claim.key)) is None:
        try:
            return add(claim), None
        except (ServiceError, InputError):
            # A twin that got in first takes the key, and its rows can cause other refusals too.
            if (earlier := backend.receipts.find(claim.key)) is None:
                raise
    if earlier.fingerprint != claim.fingerprint:
        raise RequestError(
            "idempotency_key_reused",
            "This Idempotency-Key was used with another route, table or fields. "
            "Give each new request a key of its own.",
        )
    return earlier.model, earlier


def _latest(backend: Backend, model: ModelRecord) -> ModelRecord:
    found = backend.store.find(Ref(id=model.id))
    return found or dataclasses.replace(model, status=Status.CANCELLED)
