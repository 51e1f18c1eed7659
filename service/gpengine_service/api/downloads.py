"""Replies that are files."""

import io
from urllib.parse import quote

from fastapi import Response

from gpengine.tables import Table
from gpengine.tables.files.writing import write_table
from gpengine_service.api.parsing.negotiation import MEDIA_TYPES, VARY, Format
from gpengine_service.store import Identity


def attachment(model: Identity | None, ending: str) -> dict[str, str]:
    """The header that has a browser save the reply under the model's name and version."""
    # A header can't hold a name in any alphabet as it is (RFC 6266).
    file_name = f"{model.name}-v{model.version}{ending}" if model else ending
    encoded = quote(file_name)
    disposition = f'filename="{encoded}"' if encoded == file_name else f"filename*=utf-8''{encoded}"
    return {"Content-Disposition": f"attachment; {disposition}"}


def headers_for(format: Format, model: Identity | None, ending: str) -> dict[str, str]:
    """Those of a reply in a format that the client chose. A table is saved as a file."""
    if format == "json":
        return VARY | {"Content-Type": "application/json"}
    media_type = MEDIA_TYPES[format] + "; charset=utf-8" * MEDIA_TYPES[format].startswith("text/")
    return VARY | {"Content-Type": media_type} | attachment(model, f"{ending}.{format}")


def table_reply(table: Table, format: Format, model: Identity, ending: str = "") -> Response:
    write_table([table], out := io.BytesIO(), format)
    return Response(out.getvalue(), headers=headers_for(format, model, ending))
