"""The context of the current request, which its threads, the store and the log can read."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

ANONYMOUS = "anonymous"


@dataclass(slots=True)
class Caller:
    """Who is asking, and under which request id."""

    actor: str = ANONYMOUS
    request_id: str | None = None
    may_read_rows: bool = False
    """Whether a reply may quote a training table."""


CALLER: ContextVar[Caller] = ContextVar("caller")


def current_caller() -> Caller:
    return CALLER.get(None) or Caller()


@contextmanager
def acting_as(actor: str) -> Iterator[None]:
    """Set the caller for work that no request asked for, so that the audit trail can name it."""
    token = CALLER.set(Caller(actor))
    try:
        yield
    finally:
        CALLER.reset(token)
