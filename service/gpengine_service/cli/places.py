"""Where a command does its work: on local files, or on a service."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gpengine.client import Client
    from gpengine_service.cli.local import Local
    from gpengine_service.cli.remote import Remote


def connect(url: str) -> "Client":
    from gpengine.client import Client

    return Client(url, api_key=os.environ.get("GPENGINE_API_KEY"))


@contextmanager
def place(url: str | None) -> Iterator["Local | Remote"]:
    """Both have the same methods, and answer in the shapes of the HTTP API."""
    if url is None:
        from gpengine_service.cli.local import Local

        yield Local()
    else:
        from gpengine_service.cli.remote import Remote

        with connect(url) as client:
            yield Remote(client)
