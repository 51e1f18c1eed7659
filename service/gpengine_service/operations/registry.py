"""The model registry: finding, loading and deleting stored models."""

import reprlib

from anyio import to_thread

import gpengine
from gpengine.limits import Limits
from gpengine_service.caller import current_caller
from gpengine_service.errors import ConflictError, NotFoundError, RequestError
from gpengine_service.operations.backend import Backend
from gpengine_service.store import Identity, Job, ModelRecord, ModelStore, Ref, Status

MOST_ALIASES_LISTED = 20

_quoting = reprlib.Repr()
_quoting.maxstring = 120


def find(store: ModelStore, text: str) -> ModelRecord:
    """The model that a reference such as `name@3` means, or else a 404."""
    if (ref := Ref.parse(text)) and (record := store.find(ref)):
        return record
    raise _missing(store, text)


def find_ready(store: ModelStore, text: str) -> ModelRecord:
    """As `find`, but a model that isn't ready is a 409."""
    if (record := find(store, text)).status is not Status.READY:
        raise not_ready(record)
    return record


def read_artifact(store: ModelStore, model_id: str) -> bytes:
    if (artifact := store.artifact(model_id)) is None:  # deleted since it was found
        raise unknown(model_id)
    return artifact


def load(store: ModelStore, limits: Limits, model_id: str) -> gpengine.Model:
    return gpengine.load(read_artifact(store, model_id), limits=limits)


async def resolve_ready(backend: Backend, text: str) -> Identity:
    """The ready model that a reference means.

    The store resolves the reference each time, so a deleted or superseded model is never served.
    """
    if backend.database.is_remote:
        identity = await to_thread.run_sync(backend.store.resolve, text)
    else:
        identity = backend.store.resolve(text)
    if identity is None:
        raise await to_thread.run_sync(_missing, backend.store, text)
    if identity.status is not Status.READY:
        raise not_ready(identity)
    return identity


async def delete(backend: Backend, text: str) -> None:
    """Delete one version, stop its jobs, and erase it from the cache and the database's files."""
    record = await to_thread.run_sync(find, backend.store, text)
    if (ref := Ref.parse(text)) and not ref.is_exact:
        raise RequestError(
            "version_required",
            "A name or an alias can move, so it doesn't say which version to delete. Give an id, "
            f"or a version such as {record.name}@{record.version}.",
        )
    await to_thread.run_sync(backend.store.delete, record.id, not current_caller().is_admin)
    backend.runner.cancel(Job("fit", record.id))
    backend.runner.cancel(Job("diagnose", record.id))
    backend.cache.discard(record.id)
    backend.questions.discard(record.id)
    await to_thread.run_sync(backend.database.erase_deleted)


def unknown(text: str) -> NotFoundError:
    message = f"There is no model {_quoting.repr(text)}. GET /models lists them."
    return NotFoundError("unknown_model", message)


def _missing(store: ModelStore, text: str) -> NotFoundError:
    """The 404 for a reference. If the name exists, it says which versions or aliases do."""
    ref = Ref.parse(text)
    if not (ref and ref.name and (newest := store.newest(1, before=None, name=ref.name))):
        return unknown(text)
    if ref.alias is None:
        message = (
            f"There is no model {text!r}. The newest version is {newest[0].version}, and "
            f"GET /models?name={ref.name} lists them all."
        )
    elif aliases := store.aliases(ref.name):
        more = ", …" if len(aliases) > MOST_ALIASES_LISTED else "."
        listed = ", ".join(aliases[:MOST_ALIASES_LISTED])
        message = f"{ref.name} has no alias {ref.alias!r}. Its aliases: {listed}{more}"
    else:
        message = (
            f"{ref.name} has no aliases. PUT /models/{ref.name}/aliases/{ref.alias} makes one."
        )
    return NotFoundError("unknown_model", message)


def not_ready(model: Identity) -> ConflictError:
    return ConflictError(
        "model_not_ready",
        f"Model {model.name}@{model.version} is not ready: its status is {model.status}. "
        f"GET /models/{model.id} has more.",
    )
