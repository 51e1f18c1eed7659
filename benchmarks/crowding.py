"""Cheap requests, while eight costly questions are being answered.

    python -m benchmarks.crowding [--requests 500]

Eight clients each ask again and again for 100 suggestions from a simulated model of 500 rows.
One more times one-row forecasts and comparisons, as it did when the service was idle.
"""

import argparse
import tempfile
import threading
import time
from contextlib import suppress

import httpx
import numpy as np

from benchmarks.friedman import COLUMNS
from benchmarks.serving import HOST, serving, train

CROWD, SETTLING_SECONDS, WARM_UP = 8, 8, 20
ROW = dict.fromkeys(COLUMNS, 0.5)
CHEAP = {"/predict": {"rows": [ROW]}, "/compare": {"a": ROW, "b": dict.fromkeys(COLUMNS, 0.4)}}


def client_of(port: int) -> httpx.Client:
    return httpx.Client(base_url=f"http://{HOST}:{port}", timeout=600, trust_env=False)


def p99s(port: int, requests: int) -> dict[str, float]:
    found = {}
    with client_of(port) as client:
        for route, body in CHEAP.items():
            each = [
                client.post(route, json={"model": "friedman"} | body)
                for _ in range(WARM_UP + requests)
            ]
            seconds = [reply.raise_for_status().elapsed.total_seconds() for reply in each[WARM_UP:]]
            found[route] = float(np.quantile(seconds, 0.99))
    return found


def keep_asking(port: int, done: threading.Event) -> None:
    with client_of(port) as client, suppress(httpx.TransportError):
        while not done.is_set():
            client.post("/suggest", json={"model": "friedman", "n": 100})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=500)
    requests, done = parser.parse_args().requests, threading.Event()
    with (
        tempfile.TemporaryDirectory() as folder,
        serving("gpengine_service", "serve", "--data-dir", folder, "--workers", "1") as port,
    ):
        train(port)
        idle = p99s(port, requests)
        for _ in range(CROWD):
            threading.Thread(target=keep_asking, args=(port, done), daemon=True).start()
        time.sleep(SETTLING_SECONDS)
        busy = p99s(port, requests)
        done.set()
    for route, seconds in idle.items():
        times = f"{1e3 * seconds:.1f} ms idle, {1e3 * busy[route]:.1f} ms crowded"
        print(f"{route}: p99 {times}, or {busy[route] / seconds:.1f} times (target: at most 3)")


if __name__ == "__main__":
    main()
