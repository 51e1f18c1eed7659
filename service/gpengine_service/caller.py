"""Who the work in hand is for. It follows a request into its threads, the store and the log."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

ANONYMOUS = "anonymous"


@dataclass(slots=True)
class Caller:
    actor: str = ANONYMOUS
    request_id: str | None = None
    may_read_rows: bool = False
    """Whether a reply may quote a training table."""


CALLER: ContextVar[Caller] = ContextVar("caller")


def current_caller() -> Caller:
    return CALLER.get(None) or Caller()


@contextmanager
def acting_as(actor: str) -> Iterator[None]:
    """For work that no request asked for."""
    token = CALLER.set(Caller(actor))
    try:
        yield
    finally:
        CALLER.reset(token)
