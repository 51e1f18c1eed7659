"""The service's JSON as Python objects. Fields that a later service adds are no error."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, Literal

from gpengine.errors import Choice, Notice


@dataclass(frozen=True, kw_only=True)
class ModelInfo:
    """One version of a model, as GET /models/{ref} described it when it was read."""

    id: str
    name: str
    version: int
    status: Literal["queued", "fitting", "ready", "failed", "cancelled"]
    progress: float = field(repr=False)
    created_at: datetime = field(repr=False)
    aliases: tuple[str, ...]
    n_rows: int
    data_sha256: str = field(repr=False)
    target: dict[str, Any] = field(repr=False)
    features: list[dict[str, Any]] = field(repr=False)
    fit: dict[str, Any] | None = field(repr=False)
    warnings: tuple[Notice, ...] = field(repr=False)
    error: Notice | None = field(repr=False)
    _reply: dict[str, Any] = field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The whole reply, with the fields that have no attribute."""
        return deepcopy(self._reply)


def model_info(reply: dict[str, Any]) -> ModelInfo:
    converted: dict[str, Any] = {
        "created_at": datetime.fromisoformat(reply["created_at"]),
        "aliases": tuple(reply.get("aliases", ())),
        "warnings": notices(reply["warnings"]),
        "error": reply["error"] and notice(reply["error"]),
        "_reply": reply,
    }
    return ModelInfo(**known_fields(ModelInfo, reply) | converted)


def notices(items: Iterable[Mapping[str, Any]]) -> tuple[Notice, ...]:
    return tuple(map(notice, items))


def notice(item: Mapping[str, Any]) -> Notice:
    known = known_fields(Notice, item)
    known["choices"] = tuple(Choice(**known_fields(Choice, c)) for c in item.get("choices") or ())
    return Notice(**known)


def known_fields(shape: Any, reply: Mapping[str, Any]) -> dict[str, Any]:
    return {known.name: reply[known.name] for known in fields(shape) if known.name in reply}
