"""The context of the current request, which its threads, the store and the log can read."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace

ANONYMOUS = "anonymous"
DEFAULT_PROJECT = "default"


@dataclass(slots=True)
class Caller:
    """Who is asking, and under which request id."""

    actor: str = ANONYMOUS
    request_id: str | None = None
    may_read_rows: bool = False
    """Whether a reply may quote a training table."""
    is_admin: bool = False
    project: str = DEFAULT_PROJECT
    """The store shows and changes only this project's models."""
    oversees_all: bool = False
    """Whether /metrics is for every project."""

    def sees(self, project: str) -> bool:
        return self.oversees_all or project == self.project


CALLER: ContextVar[Caller] = ContextVar("caller")


def current_caller() -> Caller:
    return CALLER.get(None) or Caller()


@contextmanager
def acting_as(actor: str | None = None, project: str = DEFAULT_PROJECT) -> Iterator[None]:
    """Set the caller for work that no request asked for, or that is for another project."""
    caller = current_caller()
    token = CALLER.set(replace(caller, actor=actor or caller.actor, project=project))
    try:
        yield
    finally:
        CALLER.reset(token)
