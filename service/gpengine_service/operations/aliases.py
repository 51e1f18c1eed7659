"""Promoting and rolling back: pointing an alias at a version."""

from gpengine_service.errors import NotFoundError, RequestError
from gpengine_service.operations import registry
from gpengine_service.operations.backend import Backend
from gpengine_service.store import ALIAS_RULE, ModelRecord, is_alias, is_name


def point(backend: Backend, name: str, alias: str, version: int, reason: str | None) -> ModelRecord:
    """Point an alias at a ready version, and return that version."""
    if not is_alias(alias):
        raise RequestError("invalid_alias", ALIAS_RULE)
    ref = f"{name}@{version}"
    model = registry.find_ready(backend.store, ref)
    if not backend.aliases.point(alias, model, reason):  # deleted since it was found
        raise registry.unknown(ref)
    return registry.find(backend.store, ref)


def remove(backend: Backend, name: str, alias: str, reason: str | None) -> None:
    if not (is_name(name) and is_alias(alias) and backend.aliases.remove(name, alias, reason)):
        message = "That name has no such alias. GET /models lists each version's aliases."
        raise NotFoundError("unknown_alias", message)
