"""Reading a JSON body into a pydantic model.

Routes read their own bodies: FastAPI's reader parses on the event loop however large the body is,
and gives a route only one media type.
"""

from typing import TypeVar

from anyio import to_thread
from fastapi import Request
from pydantic import BaseModel, ValidationError

from service.api.field_errors import FieldError
from service.errors import MediaTypeError

JSON = "application/json"
FORM = "multipart/form-data"
# Up to this size, parsing costs less than the trip to a thread.
SMALL_BODY_BYTES = 16 * 2**10

Shape = TypeVar("Shape", bound=BaseModel)


def require_media_type(request: Request, *accepted: str) -> str:
    given = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if given not in accepted:
        hints = {JSON: f"-H 'Content-Type: {JSON}'", FORM: "-F"}
        ways = " or ".join(f"{kind} (with curl, {hints[kind]})" for kind in accepted)
        raise MediaTypeError("unsupported_media_type", f"Send the body as {ways}.")
    return given


async def read_json(request: Request, shape: type[Shape]) -> Shape:
    require_media_type(request, JSON)
    # Windows tools often start a file with a byte-order mark.
    body = (await request.body()).removeprefix(b"\xef\xbb\xbf")
    if len(body) <= SMALL_BODY_BYTES:
        return _parse(body, shape)
    return await to_thread.run_sync(_parse, body, shape)


def _parse(body: bytes, shape: type[Shape]) -> Shape:
    try:
        return shape.model_validate_json(body)
    except ValidationError as error:
        raise FieldError(error) from None
