"""Reading a JSON body into a pydantic model.

Routes read their own bodies: FastAPI's reader parses on the event loop however large the body is,
and gives a route only one media type.
"""

from anyio import to_thread
from fastapi import Request
from pydantic_core import from_json
from starlette.requests import ClientDisconnect

from gpengine_service.api.parsing.field_errors import Shape, validate
from gpengine_service.api.parsing.parameters import backend_of
from gpengine_service.errors import MediaTypeError, RequestError, TooLargeError

JSON = "application/json"
FORM = "multipart/form-data"
# Up to this size, parsing costs less than the trip to a thread.
SMALL_BODY_BYTES = 16 * 2**10
# A row needs one. The rest is room for brackets in cells.
BRACKETS_PER_ROW = 10
# Likewise for commas that follow no named value.
ITEMS_PER_ROW = 50


def media_type_of(request: Request) -> str:
    # Not `request.headers`, which a one-row forecast would feel.
    for name, value in request.scope["headers"]:
        if name == b"content-type":
            return value.partition(b";")[0].strip().lower().decode("latin-1")
    return ""


def require_media_type(request: Request, wanted: str) -> None:
    if media_type_of(request) != wanted:
        hint = "-F" if wanted == FORM else f"-H 'Content-Type: {wanted}'"
        message = f"Send the body as {wanted} (with curl, {hint})."
        raise MediaTypeError("unsupported_media_type", message)


async def read_json(request: Request, shape: type[Shape]) -> Shape:
    """It uses the body up."""
    require_media_type(request, JSON)
    # Windows tools often start a file with a byte-order mark.
    body = (await _receive_all(request)).removeprefix(b"\xef\xbb\xbf")
    if len(body) <= SMALL_BODY_BYTES:
        return _parse(body, shape)
    await to_thread.run_sync(_refuse_swarms, body, backend_of(request).limits.max_rows)
    return await to_thread.run_sync(_parse, body, shape)


async def _receive_all(request: Request) -> bytes:
    """As `request.body()`, without its async generator, and without keeping a copy."""
    chunks, has_more = [], True
    while has_more:
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunks.append(message.get("body", b""))
        has_more = message.get("more_body", False)
    return b"".join(chunks)


def _refuse_swarms(body: bytes, max_rows: int) -> None:
    """Millions of tiny items fit under the body limit, and would take a gigabyte to parse."""
    brackets, items = body.count(b"{") + body.count(b"["), body.count(b",") - body.count(b":")
    excess = max(brackets - BRACKETS_PER_ROW * max_rows, items - ITEMS_PER_ROW * max_rows)
    if excess > SMALL_BODY_BYTES:
        message = f"The body holds more objects and items than {max_rows:,} rows do (max_rows)."
        raise TooLargeError("too_many_rows", message, max=max_rows)


def _parse(body: bytes, shape: type[Shape]) -> Shape:
    # Not model_validate_json, which would hold the rows twice.
    try:
        fields = from_json(body)
    except ValueError as error:
        fault = f"is not valid JSON: {error}" if body else "is empty. Send a JSON object"
        raise RequestError("invalid_json", f"The body {fault}.") from None
    if not isinstance(fields, dict):
        raise RequestError("invalid_body", "The body must be a JSON object.")
    return validate(fields, shape)
