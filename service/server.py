"""Running the application under uvicorn."""

import json
import shlex
import socket
from typing import Any

import uvicorn

from gpengine.numerics.threads import limit_threads
from service.api import examples
from service.app import create_app
from service.logs import configure_logging
from service.settings import Settings

# Under the ten seconds that Docker allows before it kills a container.
SHUTDOWN_GRACE_SECONDS = 8


class Server(uvicorn.Server):
    def __init__(self, settings: Settings) -> None:
        configure_logging(settings.log_level)
        limit_threads(settings.predict_threads)
        self._settings = settings
        self._app = create_app(settings)
        super().__init__(
            uvicorn.Config(
                self._app,
                host=settings.host,
                port=settings.port,
                log_config=None,
                access_log=settings.access_log,
                lifespan="on",
                ws="none",
                timeout_graceful_shutdown=SHUTDOWN_GRACE_SECONDS,
            )
        )

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            # Only now is it known which port 0 became, and true that the commands work.
            host, port = self.servers[0].sockets[0].getsockname()[:2]
            print(_welcome(_url(host, port), self._settings), flush=True)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # First, so that uploads waiting for a fit get their 202 and don't hold up the exit.
        self._app.state.backend.runner.stop()
        await super().shutdown(sockets)


def _url(host: str, port: int) -> str:
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{reachable}]:{port}" if ":" in reachable else f"http://{reachable}:{port}"


def _welcome(url: str, settings: Settings) -> str:
    def curl(path: str, body: dict[str, Any]) -> str:
        text = json.dumps(body, separators=(",", ":"))
        return shlex.join(["curl", url + path, "-H", "Content-Type: application/json", "-d", text])

    return (
        f"\ngpengine is serving at {url}\n"
        f"The API page is {url}/docs, and models are kept in {settings.data_dir.resolve()}\n\n"
        "Fit a small simulated table, then ask for a forecast:\n\n"
        f"{curl('/models', examples.FIT)}\n\n"
        f"{curl('/predict', examples.PREDICT)}\n"
    )
