"""A table and its fields, from any of the three bodies: JSON, a form, or the file itself."""

import re
from collections.abc import Collection

from fastapi import Request

from gpengine import InputError
from gpengine_service.api.parsing.bodies import FORM, JSON, media_type_of, read_json
from gpengine_service.api.parsing.field_errors import Shape, validate
from gpengine_service.api.parsing.forms import decode_fields, query_fields, read_form
from gpengine_service.api.schemas.requests import NoFields
from gpengine_service.errors import MediaTypeError
from gpengine_service.operations.creation import Table

# The library tells the formats apart by content. Windows calls a CSV `vnd.ms-excel`.
_FILE_TYPE = re.compile(
    r"(text|application)/(x-)?(csv|tsv|(comma|tab)-separated-values)"
    r"|application/(vnd\.openxmlformats-officedocument\.spreadsheetml\.sheet|vnd\.ms-excel)"
)
# What curl and HTTP libraries send when they aren't told, whatever the body is.
_VAGUE_TYPES = ("", "application/x-www-form-urlencoded", "application/octet-stream", "text/plain")
_JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*+\{\s*+["}]')
_SIGN_OF_A_TABLE = re.compile(rb"\APK|[\r\n]")
_EMPTY = (
    "The request's body is empty. Send JSON, a form, or a table with a header and rows. With curl, "
    "check that the file after the @ exists and holds something."
)


async def read_upload(
    request: Request, as_json: type[Shape], beside_file: type[Shape], own: Collection[str] = ()
) -> tuple[Table, Shape]:
    """Read a request's table and its other fields, whichever body it has.

    `as_json` is `beside_file` with `rows`. `own` are the route's own query parameters.
    """
    media_type = media_type_of(request)
    query = query_fields(request, own)
    if media_type == JSON:
        validate(dict(query), NoFields)
        fields = await read_json(request, as_json)
        return vars(fields)["rows"], fields
    if media_type == FORM:
        return await read_form(request, beside_file, query)
    if (is_file := _FILE_TYPE.fullmatch(media_type)) or media_type in _VAGUE_TYPES:
        body = await request.body()
        if not body or body.isspace():
            raise InputError.of("empty_file", _EMPTY)
        if is_file or _may_be_a_table(body):
            return body, decode_fields(query, beside_file)
    raise MediaTypeError(
        "unsupported_media_type",
        f"Send the body as {JSON} (with curl, -H 'Content-Type: {JSON}'), as {FORM} (-F), or as "
        "a CSV, TSV or XLSX file with the fields in the query string (--data-binary @PATH, since "
        "-d drops line breaks).",
    )


def _may_be_a_table(body: bytes) -> bool:
    return not _JSON_START.match(body) and bool(_SIGN_OF_A_TABLE.search(body))
