"""Real server and worker processes, and the requests that tests make again and again."""

import csv
import itertools
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from gpengine_service.settings import Settings
from gpengine_service.store import Database
from tests.service.launcher import Fork, Launcher

PROJECT = Path(__file__).resolve().parents[2]
VIABILITY = PROJECT / "examples" / "viability.csv"
GPENGINE = (sys.executable, "-m", "gpengine_service")
UNFORKED = (Path(sys.executable).with_name("gpengine"),)
"""The same command with its whole start, for tests of that or of a process's memory."""
PATIENCE_SECONDS = 120
# Without cached bytecode, each of the tests' many processes takes three times as long to start.
NOT_INHERITED = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE")


def until(condition):
    """The first true value of `condition()`. The deadline only stops a broken test from hanging."""
    started = time.monotonic()
    while not (value := condition()):
        if (waited := time.monotonic() - started) > PATIENCE_SECONDS:
            raise TimeoutError("the condition never held")
        # The pauses grow, or the asking would take the core from the fit that it waits for.
        time.sleep(min(0.01 + waited / 10, 0.1))
    return value


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def environment(**settings):
    """This process's environment, with only these gpengine settings, no proxy and one thread."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GPENGINE_") and name not in NOT_INHERITED
    }
    own = {f"GPENGINE_{name.upper()}": str(value) for name, value in settings.items()}
    return kept | own | {"no_proxy": "*", "OPENBLAS_NUM_THREADS": "1"}


_LAUNCHER = Launcher(PROJECT, environment())


def start(command, cwd, env, stdout, stderr):
    """A process whose output is appended to the two files. On Linux, a Python one is forked."""
    if sys.platform == "linux" and command[0] == sys.executable and command[1] != "-c":
        return Fork(_LAUNCHER, command[1:], cwd=cwd, env=env, stdout=stdout, stderr=stderr)
    with stdout.open("a") as out, stderr.open("a") as err:
        streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err}
        return subprocess.Popen(command, cwd=cwd, env=env, **streams)


def run(*arguments, command=GPENGINE, cwd=None, **settings):
    """Run `gpengine` to its end, and give its exit code and its output."""
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "stdout"), Path(folder, "stderr")
        process = start([*command, *arguments], cwd or Path.cwd(), environment(**settings), *files)
        try:
            code = process.wait(PATIENCE_SECONDS)
        finally:
            process.kill()
        return subprocess.CompletedProcess(arguments, code, *(f.read_text("utf-8") for f in files))


class Command:
    """A `gpengine` process that works in `folder`, with its output in a file there."""

    def _launch(self, arguments, folder, log_name, settings):
        self._log = folder / log_name
        self._log.write_text("")
        env = environment(**{"workers": 1, "fit_threads": 1} | settings)
        self.process = start(arguments, folder, env, self._log, self._log)

    def _await_output(self, pattern):
        def found():
            assert self.process.poll() is None, self.log
            return re.search(pattern, self.log, re.DOTALL)

        try:
            return until(found)
        except BaseException:
            self.stop()
            raise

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
        """The child processes that run fits."""

        def is_worker(child):
            with suppress(psutil.Error):
                return "--multiprocessing-fork" in child.cmdline()

        return [child for child in psutil.Process(self.process.pid).children() if is_worker(child)]


class Worker(Command):
    """`gpengine worker`, once it takes jobs. It needs the setting `database_url`."""

    _numbers = itertools.count(1)

    def __init__(self, folder, command=GPENGINE, **settings):
        self._launch([*command, "worker"], folder, f"worker-{next(self._numbers)}.log", settings)
        self._await_output("Taking jobs")

    def __enter__(self):
        return self

    def __exit__(self, *details):
        self.stop()


class Server(Command, httpx.Client):
    """`gpengine serve` on a free port, and a client of it.

    On PostgreSQL, `with_worker` adds one `gpengine worker`, whose log and fit processes count as
    the server's. The two then act as the embedded server does.
    """

    def __init__(self, folder, command=GPENGINE, with_worker=False, **settings):
        data_dir = folder / settings.get("data_dir", "gpengine-data")
        self.database = data_dir / "gpengine.db"
        self.store = {"data_dir": data_dir}
        """The settings that put another process on the same database."""
        if url := settings.get("database_url"):
            self.store = {"database_url": url}
        self.worker = None
        self._launch([*command, "serve", "--port", "0"], folder, "server.log", settings)
        try:
            if url and with_worker:
                self.worker = Worker(folder, command, **settings)
        except BaseException:
            self.stop()
            raise
        self.url = self._await_output(r"is serving at (\S+)\n.*/predict .*\n")[1]
        # It is plain HTTP, so loading certificates would only take time.
        super().__init__(base_url=self.url, timeout=PATIENCE_SECONDS, trust_env=False, verify=False)

    def __exit__(self, *details):
        super().__exit__(*details)
        self.stop()

    def stop(self):
        try:
            super().stop()
        finally:
            if self.worker:
                self.worker.stop()

    @property
    def log(self):
        return super().log + (self.worker.log if self.worker else "")

    def workers(self):
        return self.worker.workers() if self.worker else super().workers()

    def open_database(self):
        return closing(Database(Settings(**self.store)))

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
