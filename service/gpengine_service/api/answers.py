"""Replies whose bodies are worked out by the pool of question processes."""

import asyncio
import hashlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from io import BufferedIOBase
from typing import Any, BinaryIO, cast

from anyio import to_thread
from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from starlette.requests import ClientDisconnect

from gpengine_service.api.parsing.parameters import backend_of
from gpengine_service.questions.process import BLOCK_BYTES, Work, new_spool
from gpengine_service.store import Identity

Record = Callable[[Callable[[], Any]], None]
"""Adds to the audit trail. It is given a function for the body's hash."""

_FEWER_ROWS = "Send fewer rows at a time."
ADVICE = {
    "sample": "Send fewer rows, or ask for fewer `n_samples`.",
    "suggest": "Ask for a smaller `n`, or send fewer `candidates` or `objectives`.",
    "best": "Ask for a smaller `n`, or send fewer `candidates` or `objectives`.",
    "design": "Ask for a smaller `n`, or give fewer constraints.",
    "solve": "Ask about fewer levels with `fixed`, or send fewer values.",
    "potency": "Ask about fewer curves with `fixed`.",
    "predict": _FEWER_ROWS,
    "evaluate": _FEWER_ROWS,
}
OTHER_ADVICE = "Use a model of a smaller table, or raise GPENGINE_QUESTION_SECONDS."


async def answered(
    request: Request,
    name: str,
    work: Work,
    models: Sequence[Identity],
    headers: Mapping[str, str],
    record: Record | None = None,
) -> Response:
    """Work out a whole reply and then send it, so that a fault in its last row is still a 422.

    The work stops if the client leaves. The request's body must have been read.
    """
    with ExitStack() as on_failure:
        body, pool = on_failure.enter_context(new_spool()), backend_of(request).questions
        ids, advice = [model.id for model in models], ADVICE.get(name, OTHER_ADVICE)
        working = asyncio.create_task(pool.answer(work, ids, body, advice))
        leaving = asyncio.create_task(_until_gone(request))
        try:
            await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            leaving.cancel()
            working.cancel()
        # Not on a shutdown, whose 503 can't wait.
        await asyncio.gather(working, leaving, return_exceptions=True)
        if working.cancelled():
            raise ClientDisconnect
        headers = {**headers, **working.result()}
        if record:
            await to_thread.run_sync(record, partial(_digest, body))
        if (size := body.seek(0, os.SEEK_END)) <= BLOCK_BYTES:
            body.seek(0)
            return Response(body.read(), headers=headers)
        on_failure.pop_all()
    return StreamingResponse(_blocks(body), headers=headers | {"Content-Length": str(size)})


async def _until_gone(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


def _digest(body: BinaryIO) -> Any:
    body.seek(0)
    return hashlib.file_digest(cast(BufferedIOBase, body), "sha256")


def _blocks(body: BinaryIO) -> Iterator[bytes]:
    with body:
        body.seek(0)
        yield from iter(partial(body.read, BLOCK_BYTES), b"")
