"""Running the application under uvicorn."""

import json
import os
import shlex
import socket
from pathlib import Path
from typing import Any

import uvicorn

from gpengine.numerics.threads import limit_threads
from gpengine_service.api.schemas import examples
from gpengine_service.app import create_app
from gpengine_service.logs import configure_logging
from gpengine_service.settings import Settings

# Under the ten seconds that Docker allows before it kills a container.
SHUTDOWN_GRACE_SECONDS = 8
FIRST_KEY_FILE = "first-key"


class Server(uvicorn.Server):
    """A uvicorn server that prints how to begin, and stops its fits before it drains requests."""

    def __init__(self, settings: Settings) -> None:
        configure_logging(settings.log_level, settings.log_format)
        limit_threads(settings.predict_threads)
        self._app = create_app(settings)
        # At once: a start that fails later, as on a port in use, must not lose the only key.
        if first_key := self._app.state.access.first_key:
            print(_write_first_key(first_key, settings.data_dir), flush=True)
        super().__init__(
            uvicorn.Config(
                self._app,
                host=settings.host,
                port=settings.port,
                log_config=None,
                access_log=False,  # AccessMiddleware writes it, without the query string
                lifespan="on",
                server_header=False,
                ws="none",
                timeout_graceful_shutdown=SHUTDOWN_GRACE_SECONDS,
            )
        )

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            # Only now is it known which port 0 became, and true that the commands work.
            host, port = self.servers[0].sockets[0].getsockname()[:2]
            state = self._app.state
            place, needs_key = state.backend.database.location, state.access.keyring.is_required
            print(_welcome(_url(host, port), place, needs_key), flush=True)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # First, so that uploads waiting for a fit get their 202 and don't hold up the exit.
        self._app.state.backend.runner.stop()
        await super().shutdown(sockets)


def _url(host: str, port: int) -> str:
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{reachable}]:{port}" if ":" in reachable else f"http://{reachable}:{port}"


def _write_first_key(key: str, folder: Path) -> str:
    """Write the key to a private file, and return a message that says where but omits the key."""
    file = folder.resolve() / FIRST_KEY_FILE
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
        with open(file, "x", opener=lambda path, flags: os.open(path, flags, 0o600)) as out:
            print(key, file=out)
    except OSError as error:
        return (
            f"\nThe service needs an API key, and {file} can't be written: {error.strerror}. "
            "`gpengine keys create NAME --scope admin` makes one."
        )
    return (
        "\nThere was no API key, so an admin key is in this file. Keep it, and delete the file.\n\n"
        f'export GPENGINE_API_KEY="$(cat {shlex.quote(str(file))})"'
    )


def _welcome(url: str, place: str, needs_key: bool) -> str:
    # The shell fills the key in, so that it is never printed.
    key = ' -H "Authorization: Bearer $GPENGINE_API_KEY"' if needs_key else ""

    def curl(path: str, body: dict[str, Any]) -> str:
        text = json.dumps(body, separators=(",", ":"))
        content = shlex.join(["-H", "Content-Type: application/json", "-d", text])
        return f"curl {shlex.quote(url + path)}{key} {content}"

    opening = "With your key in GPENGINE_API_KEY, fit" if needs_key else "Fit"
    return (
        f"\ngpengine is serving at {url}\n"
        f"Open that in a browser to fit a spreadsheet.\n"
        f"The API page is {url}/docs, and models are kept in {place}\n\n"
        f"{opening} a small simulated table, then ask for a forecast:\n\n"
        f"{curl('/models', examples.FIT)}\n\n"
        f"{curl('/predict', examples.of('predict'))}\n"
    )
