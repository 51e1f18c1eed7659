"""A real server process on loopback, and the requests that tests make of it again and again."""

import csv
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

PROJECT = Path(__file__).resolve().parents[2]
VIABILITY = PROJECT / "examples" / "viability.csv"
GPENGINE = (sys.executable, "-m", "service")
PATIENCE_SECONDS = 120


def until(condition):
    """The first true value of `condition()`. The deadline only stops a broken test from hanging."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("the condition never held")
        time.sleep(0.01)
    return value


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def environment(**settings):
    """This process's environment, with only the given gpengine settings, and no proxy."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GPENGINE_") and name != "PYTHONPATH"
    }
    own = {f"GPENGINE_{name.upper()}": str(value) for name, value in settings.items()}
    return kept | own | {"no_proxy": "*"}


class Server(httpx.Client):
    """`gpengine serve` on a free port, working in `folder`, and a client of it."""

    def __init__(self, folder, command=GPENGINE, **settings):
        self.database = folder / "gpengine-data" / "gpengine.db"
        self._log = folder / "server.log"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, "serve", "--port", "0"],
                cwd=folder,
                env=environment(**{"workers": 1, "fit_threads": 1} | settings),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        try:
            self.url = until(self._announced_url)
        except BaseException:
            self.stop()
            raise
        super().__init__(base_url=self.url, timeout=PATIENCE_SECONDS, trust_env=False)

    def _announced_url(self):
        assert self.process.poll() is None, self.log
        found = re.search(r"is serving at (\S+)\n.*/predict .*\n", self.log, re.DOTALL)
        return found and found[1]

    def __exit__(self, *details):
        super().__exit__(*details)
        self.stop()

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(PATIENCE_SECONDS)
        finally:
            self.process.kill()

    @property
    def log(self):
        return self._log.read_text(encoding="utf-8")

    def workers(self):
        def is_worker(child):
            with suppress(psutil.Error):
                return "--multiprocessing-fork" in child.cmdline()

        return [child for child in psutil.Process(self.process.pid).children() if is_worker(child)]

    @contextmanager
    def fits_held(self):
        """Whatever is submitted meanwhile stays queued. The worker must be idle."""
        (worker,) = until(self.workers)
        worker.suspend()
        try:
            yield
        finally:
            with suppress(psutil.NoSuchProcess):
                worker.resume()

    def upload(self, rows, target="y", wait=PATIENCE_SECONDS, **fields):
        body = {"rows": rows, "target": target} | fields
        return self.post("/models", params={"wait": wait}, json=body)

    def fit(self, rows, target="y", **fields):
        reply = self.upload(rows, target, **fields)
        assert reply.status_code == 201, reply.text
        return reply.json()

    def observe(self, ref, rows, wait=PATIENCE_SECONDS, **fields):
        body = {"rows": rows} | fields
        return self.post(f"/models/{ref}/observations", params={"wait": wait}, json=body)

    def table(self, ref):
        reply = self.get(f"/models/{ref}/data", headers={"Accept": "application/json"})
        assert reply.status_code == 200, reply.text
        return reply.json()["rows"]

    def point(self, name, alias, version):
        return self.put(f"/models/{name}/aliases/{alias}", json={"version": version})

    def ask(self, model, rows, route="/predict", **fields):
        ref = model if isinstance(model, str) else model["id"]
        return self.post(route, json={"model": ref, "rows": rows} | fields)

    def predict(self, model, rows, **fields):
        reply = self.ask(model, rows, **fields)
        assert reply.status_code == 200, reply.text
        return reply.json()["predictions"]

    def sample(self, model, rows, **fields):
        reply = self.ask(model, rows, "/samples", **fields)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def read(self, model):
        return self.get(f"/models/{model['id']}").json()

    def outcome(self, model):
        """The model once its fit has ended."""
        until(lambda: self.read(model)["status"] not in ("queued", "fitting"))
        return self.read(model)


def rows_of(**columns):
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def csv_rows(reply, delimiter=","):
    assert reply.status_code == 200, reply.text
    return list(csv.DictReader(reply.content.decode("utf-8-sig").splitlines(), delimiter=delimiter))


def codes(notices):
    return [notice["code"] for notice in notices]


def errors_of(reply, status):
    """The problems in a reply, which must be an RFC 9457 error with this status."""
    assert reply.status_code == status, reply.text[:2000]
    assert reply.headers["content-type"] == "application/problem+json"
    body = reply.json()
    assert body["status"] == status
    assert all(body[key] for key in ("type", "title", "detail", "errors"))
    assert all(error["code"] and error["message"] for error in body["errors"])
    return body["errors"]


CURVE = rows_of(x=[1, 2, 3, 4, 5, 6], y=[2.1, 3.9, 5.2, 5.8, 5.1, 4.2])
# One candidate, for tests that are about the service and not the search.
PLAIN = {
    "kernel": "matern52",
    "mean": "constant",
    "noise": "constant",
    "output_transform": "identity",
    "likelihood": "gaussian",
}
