"""Services and workers on loopback, for benchmarks/operations.py."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import httpx
import psutil
from fastapi import FastAPI

from benchmarks.friedman import COLUMNS, FIELDS, friedman
from benchmarks.serving import HOST, serving
from gpengine.numerics.threads import limit_threads
from gpengine_service.api.middleware.access import AccessMiddleware
from gpengine_service.app import create_app
from gpengine_service.settings import PREFIX, Settings

PATIENCE_SECONDS = 120
SERVE = ("gpengine_service", "serve")


def whole_app() -> FastAPI:
    limit_threads(1)
    return create_app(Settings())


def bare_app() -> FastAPI:
    """The application without the one middleware that does keys, metrics and request ids."""
    app = whole_app()
    (access,) = (each for each in app.user_middleware if each.cls is AccessMiddleware)
    app.user_middleware.remove(access)
    return app


def under_uvicorn(factory: str) -> tuple[str, ...]:
    quiet = ("--log-level", "warning", "--no-access-log")
    return ("uvicorn", "--factory", f"{__name__}:{factory}", *quiet)


def environment(**settings: object) -> dict[str, str]:
    """Only these settings, so that the caller's own database is never used."""
    others = {name: value for name, value in os.environ.items() if not name.startswith(PREFIX)}
    return others | {f"{PREFIX}{name.upper()}": str(value) for name, value in settings.items()}


class Service:
    def __init__(self, port: int, client: httpx.Client) -> None:
        self.port, self.client = port, client
        children = psutil.Process().children()
        (self.process,) = (each for each in children if each.cmdline()[-1:] == [str(port)])

    def submit(self, rows: int, seed: int = 0, fields: dict[str, Any] = FIELDS, **more: str) -> str:
        x, y = friedman(rows, seed)
        table = [
            dict(zip(COLUMNS, a, strict=True), y=b) for a, b in zip(x.tolist(), y, strict=True)
        ]
        body = fields | more | {"target": "y", "rows": table}
        return self.client.post("/models?wait=0", json=body).raise_for_status().json()["id"]

    def status(self, model: str) -> str:
        return self.client.get(f"/models/{model}").raise_for_status().json()["status"]

    def wait(self, model: str, wanted: str = "ready") -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (status := self.status(model)) not in (wanted, "ready"):
            if status == "failed" or time.monotonic() > deadline:
                raise SystemExit(f"A model is {status}, not {wanted}.")
            time.sleep(0.05)

    def ask(self, requests: list[bytes]) -> tuple[list[float], int]:
        """One after another: the seconds that each took, and how many failed."""
        seconds, failures = [], 0
        with (
            socket.create_connection((HOST, self.port), PATIENCE_SECONDS) as connection,
            connection.makefile("rb") as replies,
        ):
            for request in requests:
                started = time.perf_counter()
                connection.sendall(request)
                head = replies.readline()
                while (line := replies.readline()).strip():
                    head += line
                replies.read(int(head.split(b"content-length:")[1].split()[0]))
                seconds.append(time.perf_counter() - started)
                failures += not head.startswith(b"HTTP/1.1 200")
        return seconds, failures


@contextmanager
def running(command: tuple[str, ...] = SERVE, **settings: object) -> Iterator[Service]:
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.dict(os.environ, environment(data_dir=folder, **settings), clear=True),
        serving(*command) as port,
        httpx.Client(
            base_url=f"http://{HOST}:{port}",
            headers={"X-API-Key": str(settings.get("api_key", ""))},
            timeout=PATIENCE_SECONDS,
            trust_env=False,
        ) as client,
    ):
        yield Service(port, client)


@contextmanager
def working(database_url: str) -> Iterator[None]:
    """One `gpengine worker`, which fits one model at a time on one thread."""
    env = environment(database_url=database_url, workers=1, fit_threads=1, log_level="warning")
    with subprocess.Popen([sys.executable, "-m", "gpengine_service", "worker"], env=env) as process:
        try:
            yield
        finally:
            process.terminate()
