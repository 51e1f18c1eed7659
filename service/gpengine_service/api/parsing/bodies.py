"""Reading a JSON body into a pydantic model.

FastAPI's own reader puts no bound on a body's items or errors, and accepts half a character.
"""

from codecs import BOM_UTF8

from fastapi import Request
from pydantic_core import from_json

from gpengine_service.api.parsing.field_errors import Shape, validate
from gpengine_service.api.parsing.parameters import backend_of
from gpengine_service.errors import MediaTypeError, RequestError, TooLargeError

JSON = "application/json"
FORM = "multipart/form-data"
# A row needs one. The rest allow for brackets in cells.
BRACKETS_PER_ROW = 10
# Likewise for commas that follow no named value.
ITEMS_PER_ROW = 50
# For the fields beside the rows.
SPARE_ITEMS = 2**14


def media_type_of(request: Request) -> str:
    """`Content-Type` in lower case, without its parameters."""
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def require_media_type(request: Request, wanted: str) -> None:
    if media_type_of(request) != wanted:
        hint = "-F" if wanted == FORM else f"-H 'Content-Type: {wanted}'"
        message = f"Send the body as {wanted} (with curl, {hint})."
        raise MediaTypeError("unsupported_media_type", message)


async def read_json(request: Request, shape: type[Shape]) -> Shape:
    """Parse and validate a JSON body. No thread is used, since the parser holds the GIL."""
    require_media_type(request, JSON)
    # Windows tools often start a file with a byte-order mark.
    body = (await request.body()).removeprefix(BOM_UTF8)
    _check_item_count(body, backend_of(request).limits.max_rows)
    # Not model_validate_json, which would hold the rows twice.
    try:
        fields = from_json(body)
    except ValueError as error:
        fault = f"is not valid JSON: {error}" if body else "is empty. Send a JSON object"
        raise RequestError("invalid_json", f"The body {fault}.") from None
    if not isinstance(fields, dict):
        raise RequestError("invalid_body", "The body must be a JSON object.")
    return validate(fields, shape)


def _check_item_count(body: bytes, max_rows: int) -> None:
    """Refuse millions of tiny items, which fit the body limit but take a gigabyte to parse."""
    brackets, items = body.count(b"{") + body.count(b"["), body.count(b",") - body.count(b":")
    if max(brackets - BRACKETS_PER_ROW * max_rows, items - ITEMS_PER_ROW * max_rows) > SPARE_ITEMS:
        message = f"The body holds more objects and items than {max_rows:,} rows do (max_rows)."
        raise TooLargeError("too_many_rows", message, max=max_rows)
