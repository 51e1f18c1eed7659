"""The web page. It is static files, and does all its work through the public routes."""

import mimetypes
from importlib.resources import files
from os import stat_result
from typing import Any

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from gpengine.report import PLOTLY_SCRIPT

PAGE = files("gpengine_service") / "web"
PLOTLY_FOLDER, PLOTLY_FILE = PLOTLY_SCRIPT.split("/")
# Plotly sets styles inline, paints a heat map as a data URL, and saves a picture through a blob.
POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
# A browser asks each time whether a file has changed, so it never mixes two releases' scripts.
HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
# Windows's registry may call a script plain text, which browsers refuse to run.
MEDIA_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".html": "text/html",
}


class _Files(StaticFiles):
    def file_response(self, *arguments: Any, **named: Any) -> Response:
        reply = super().file_response(*arguments, **named)
        reply.headers.update(HEADERS)
        return reply


class _Plotly(_Files):
    """Serves Plotly's script, but not the sample data that lies beside it."""

    def lookup_path(self, path: str) -> tuple[str, stat_result | None]:
        return super().lookup_path(path) if path == PLOTLY_FILE else ("", None)


def add_page(app: FastAPI) -> None:
    """Serve the page at /, its files under /web, and Plotly's script under /plotly."""
    for ending, media_type in MEDIA_TYPES.items():
        mimetypes.add_type(media_type, ending)

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    def page() -> Response:
        return FileResponse(str(PAGE / "index.html"), headers=HEADERS)

    app.mount("/web", _Files(directory=str(PAGE)))
    app.mount("/plotly", _Plotly(directory=str(files("plotly") / PLOTLY_FOLDER)))
