"""Replies that are files."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, cast
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import StreamingResponse

from gpengine.tables import Table
from gpengine.tables.files.writing import write_table
from gpengine_service.api.parsing.negotiation import MEDIA_TYPES, VARY, Format
from gpengine_service.store import Identity

MOST_BYTES_IN_MEMORY = 16 * 2**20
BLOCK_BYTES = 2**20


def attachment(model: Identity, ending: str) -> dict[str, str]:
    """The header that has a browser save the reply under the model's name and version."""
    # A header can't hold a name in any alphabet as it is (RFC 6266).
    file_name = f"{model.name}-v{model.version}{ending}"
    encoded = quote(file_name)
    disposition = f'filename="{encoded}"' if encoded == file_name else f"filename*=utf-8''{encoded}"
    return {"Content-Disposition": f"attachment; {disposition}"}


def table_reply(table: Table, format: Format, model: Identity, ending: str = "") -> Response:
    write_table([table], out := io.BytesIO(), format)
    headers = VARY | attachment(model, f"{ending}.{format}")
    return Response(out.getvalue(), media_type=MEDIA_TYPES[format], headers=headers)


def spooled_reply(
    write: Callable[[BinaryIO], object], media_type: str, headers: dict[str, str]
) -> Response:
    """Write a whole file and then stream it, so that a fault in its last row is still a 422.

    `write` may add to `headers`.
    """
    with ExitStack() as on_failure:
        spool = cast(BinaryIO, on_failure.enter_context(SpooledTemporaryFile(MOST_BYTES_IN_MEMORY)))
        write(spool)
        length = {"Content-Length": str(spool.seek(0, os.SEEK_END))}
        on_failure.pop_all()
    return StreamingResponse(_blocks(spool), media_type=media_type, headers=headers | length)


def _blocks(spool: BinaryIO) -> Iterator[bytes]:
    with spool:
        spool.seek(0)
        yield from iter(partial(spool.read, BLOCK_BYTES), b"")
