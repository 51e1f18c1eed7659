"""One-row /predict requests a second, beside a minimal FastAPI wrapper round scikit-learn.

    python -m benchmarks.serving [--rounds 5] [--requests 3000]

Each server is one uvicorn process on loopback, with one BLAS thread and no access log, and holds a
Matérn 5/2 model of 500 simulated rows. They alternate, and the median round counts. The peer is
tried as a `def` and as an `async def` route, and the faster one counts.
"""

import argparse
import asyncio
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import httpx
from fastapi import FastAPI
from pydantic import BaseModel
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from benchmarks.friedman import COLUMNS, FIELDS, friedman

HOST = "127.0.0.1"
TRAINING_ROWS = 500
CONNECTIONS = (1, 8)
WARM_UP_REQUESTS = 100
LONGEST_ROUND_SECONDS = 10
LONGEST_START_SECONDS = 120


class PeerRequest(BaseModel):
    rows: list[dict[str, float]]


def peer_app() -> FastAPI:
    # A forecast costs the same whatever the hyperparameters are, so they aren't optimised.
    kernel = ConstantKernel() * Matern([1.0] * len(COLUMNS), nu=2.5) + WhiteKernel(0.05)
    model = GaussianProcessRegressor(kernel, optimizer=None, normalize_y=True)
    model.fit(*friedman(TRAINING_ROWS, seed=0))
    app = FastAPI()

    @app.post("/threaded")
    def threaded(request: PeerRequest) -> dict[str, list[float]]:
        x = [[row[column] for column in COLUMNS] for row in request.rows]
        mean, sd = model.predict(x, return_std=True)
        return {"mean": mean.tolist(), "sd": sd.tolist()}

    @app.post("/inline")
    async def inline(request: PeerRequest) -> dict[str, list[float]]:
        return threaded(request)

    return app


@contextmanager
def serving(*arguments: str) -> Iterator[int]:
    """Run `python -m ARGUMENTS` on a free port, until the block ends."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", *arguments, "--host", HOST, "--port", str(port)]
    quiet = {"OPENBLAS_NUM_THREADS": "1", "GPENGINE_LOG_LEVEL": "warning"}
    with subprocess.Popen(command, env=os.environ | quiet, stdout=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + LONGEST_START_SECONDS
            while not is_listening(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise SystemExit(f"{arguments[0]} did not start")
                time.sleep(0.1)
            yield port
        finally:
            process.terminate()


def is_listening(port: int) -> bool:
    with suppress(OSError), socket.create_connection((HOST, port), timeout=1):
        return True
    return False


def train(port: int) -> None:
    x, y = friedman(TRAINING_ROWS, seed=0)
    rows = [dict(zip(COLUMNS, a, strict=True), y=b) for a, b in zip(x.tolist(), y, strict=True)]
    body = FIELDS | {"name": "friedman", "target": "y", "rows": rows}
    url = f"http://{HOST}:{port}/models?wait=100"
    httpx.post(url, json=body, timeout=120, trust_env=False).raise_for_status()


def requests_to(path: str, count: int, model: str = "friedman", key: str = "") -> Iterator[bytes]:
    """Ready-made bytes, since an HTTP client library would cost as much as the servers do."""
    for point in friedman(count, seed=1)[0].tolist():
        body = json.dumps({"model": model, "rows": [dict(zip(COLUMNS, point, strict=True))]})
        head = f"POST {path} HTTP/1.1\r\nHost: {HOST}\r\nContent-Type: application/json"
        head += f"\r\nAuthorization: Bearer {key}" if key else ""
        yield f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


async def rate(port: int, path: str, count: int, connections: int, key: str = "") -> float:
    waiting, answered = list(requests_to(path, count, key=key)), 0
    started = time.perf_counter()

    async def converse() -> None:
        nonlocal answered
        reader, writer = await asyncio.open_connection(HOST, port)
        while waiting and time.perf_counter() - started < LONGEST_ROUND_SECONDS:
            writer.write(waiting.pop())
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
            if not head.startswith(b"HTTP/1.1 200"):
                raise RuntimeError(f"{path} answered {body!r}")
            answered += 1
        writer.close()

    async with asyncio.timeout(2 * LONGEST_ROUND_SECONDS):
        await asyncio.gather(*(converse() for _ in range(connections)))
    return answered / (time.perf_counter() - started)


def compare(routes: dict[str, int], connections: int, rounds: int, count: int) -> None:
    rates: dict[str, list[float]] = {path: [] for path in routes}
    for size in (WARM_UP_REQUESTS, *[count] * rounds):
        for path, port in routes.items():
            rates[path].append(asyncio.run(rate(port, path, size, connections)))
    ours, threaded, inline = (statistics.median(each[1:]) for each in rates.values())
    ratio = ours / max(threaded, inline)
    print(f"{connections:11}{ours:10.0f}{threaded:10.0f}{inline:12.0f}{ratio:7.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--requests", type=int, default=3000, help="in each round")
    options = parser.parse_args()
    peer_command = ("uvicorn", "--factory", "benchmarks.serving:peer_app", "--log-level", "warning")
    with (
        tempfile.TemporaryDirectory() as folder,
        serving("gpengine_service", "serve", "--data-dir", folder, "--workers", "1") as ours,
        serving(*peer_command, "--no-access-log") as peer,
    ):
        train(ours)
        print("One-row requests a second. The target is a ratio of at least 0.8.")
        print("connections  gpengine  peer def  peer async  ratio")
        for connections in CONNECTIONS:
            routes = {"/predict": ours, "/threaded": peer, "/inline": peer}
            compare(routes, connections, options.rounds, options.requests)


if __name__ == "__main__":
    main()
