"""What the store hands out: plain values, with no connection behind them."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from gpengine.model.description import targets_of


class Status(StrEnum):
    QUEUED = "queued"
    FITTING = "fitting"
    READY = "ready"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = (Status.QUEUED, Status.FITTING)
VIABLE = (*UNFINISHED, Status.READY)


class Job(NamedTuple):
    """Work for a worker process. It only names its model, and the store has the rest."""

    kind: Literal["fit", "diagnose"]
    model_id: str

    def __str__(self) -> str:
        return f"The {'fit' if self.kind == 'fit' else 'diagnosis'} of model {self.model_id}"


@dataclass(frozen=True)
class Identity:
    """Which model a reference names, and whether it can answer."""

    id: str
    name: str
    version: int
    status: Status

    @property
    def label(self) -> dict[str, Any]:
        """How a reply names the model."""
        return {"id": self.id, "name": self.name, "version": self.version}


@dataclass(frozen=True)
class Lineage:
    """Where a version made by adding rows came from."""

    parent_id: str
    parent_version: int
    origin: str
    """The id of the upload or import that began this line of versions."""
    skipped: list[int]
    """The versions since the parent whose rows are not in this one."""
    aliases: dict[str, str] = field(default_factory=dict)
    """The id that each of the name's aliases pointed to, when the rows were added."""


@dataclass(frozen=True)
class ModelRecord(Identity):
    position: int
    """Grows with each upload to its project, so it orders and pages the list."""
    progress: float
    created_at: datetime
    description: dict[str, Any]
    """What the library says of the plan or, once ready, of the model."""
    error: dict[str, Any] | None
    lineage: Lineage | None
    aliases: list[str]
    unchanged_by: list[dict[str, Any]] | None = None
    """If it is the reply to a batch that changed nothing: that batch's warnings."""

    @property
    def origin(self) -> str:
        return self.lineage.origin if self.lineage else self.id

    @property
    def targets(self) -> list[str]:
        return [target["column"] for target in targets_of(self.description)]
