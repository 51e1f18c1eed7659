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

AddModel = Callable[[Claim | None], ModelRecord]
"""Checks a request and stores its model, with the claim in the same transaction."""


class IdempotentRequest(NamedTuple):
    """A request with an idempotency key, in a form that doesn't depend on how it was encoded."""

    key: str
    route: str
    fields: dict[str, Any]
    table: Table

    def fingerprint(self) -> str:
        table = self.table
        content = hashlib.sha256(table).hexdigest() if isinstance(table, bytes) else table
        meaning = json.dumps([self.route, self.fields, content], sort_keys=True)
        return hashlib.sha256(meaning.encode()).hexdigest()


async def create(
    backend: Backend, add: AddModel, idempotent: IdempotentRequest | None, seconds: float
) -> tuple[ModelRecord, bool]:
    """Add a model and wait up to `seconds` for its fit. Return it, and whether it is a replay."""

    def accept() -> tuple[ModelRecord, Receipt | None]:
        model, earlier = _add_once(backend, add, idempotent) if idempotent else (add(None), None)
        if earlier and earlier.answered:
            return model, earlier
        model = _latest(backend, model) if earlier else model
        # A retry submits too, since it can get here first. The runner takes a job only once.
        if model.status in UNFINISHED:
            backend.runner.submit(Job("fit", model.id))
        return model, earlier

    model, earlier = await to_thread.run_sync(accept)
    if earlier and earlier.answered:
        return model, True
    # The model is stored. A 503 from here on would have the client upload it a second time.
    with suppress(UnavailableError):
        if seconds and model.status in UNFINISHED:
            await backend.runner.wait(Job("fit", model.id), seconds)
            model = await to_thread.run_sync(_latest, backend, model)
        if idempotent:
            await to_thread.run_sync(backend.receipts.keep_answer, idempotent.key, model)
    return model, earlier is not None


def _add_once(
    backend: Backend, add: AddModel, idempotent: IdempotentRequest
) -> tuple[ModelRecord, Receipt | None]:
    """Add the model or, if the key has been used, give the earlier model and its receipt."""
    claim = Claim(idempotent.key, idempotent.fingerprint(), backend.key_lifetime)
    if (earlier := backend.receipts.find(claim.key)) is None:
        try:
            return add(claim), None
        except (ServiceError, InputError):
            # A duplicate that got in first has the key, and its rows can cause other refusals.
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
    if found is None:
        return dataclasses.replace(model, status=Status.CANCELLED)
    return dataclasses.replace(found, unchanged_by=model.unchanged_by)
