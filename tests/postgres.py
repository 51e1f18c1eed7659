"""A private, real PostgreSQL on loopback, in a temporary folder."""

import itertools
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

REQUIRED = "REQUIRE_POSTGRES"
"""With this variable set, as `.ci/run` sets it, a missing PostgreSQL fails the tests."""
USER = "gpengine"
PATIENCE_SECONDS = 120


def find_programs():
    """The folder of `initdb`, which Debian keeps off the PATH. Without one, the test skips."""
    on_path = shutil.which("initdb")
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if found := (Path(on_path).resolve() if on_path else next(reversed(debian), None)):
        return found.parent
    end_test = pytest.fail if os.environ.get(REQUIRED) else pytest.skip
    return end_test("PostgreSQL is not installed: initdb was not found")


class Postgres:
    """It runs within a `with`. Its folder goes in `parent`, which its user must reach."""

    def __init__(self, parent=None):
        self.programs = find_programs()
        self.password = secrets.token_hex(8)
        self._parent = parent
        self._numbers = itertools.count(1)
        # PostgreSQL refuses to run as root.
        self._owner = "postgres" if os.geteuid() == 0 else None
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def __enter__(self):
        # Not pytest's folder, which only its owner can enter.
        self.folder = Path(tempfile.mkdtemp(prefix="gpengine-postgres-", dir=self._parent))
        try:
            if self._owner:
                shutil.chown(self.folder, self._owner)
            (self.folder / "password").write_text(self.password)
            login = ("--username", USER, "--pwfile=password", "--auth=scram-sha-256")
            self._run("initdb", *login, "--encoding=UTF8", "--no-locale", "--no-sync")
            with (self.folder / "data" / "postgresql.conf").open("a") as configuration:
                configuration.write(
                    f"listen_addresses = '127.0.0.1'\nport = {self.port}\n"
                    "unix_socket_directories = ''\nshared_buffers = 32MB\nfsync = off\n"
                )
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *details):
        try:
            self.stop("immediate")
        finally:
            shutil.rmtree(self.folder)

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log", "postgres.log")

    def stop(self, mode="fast"):
        """`immediate` is as a crash. It does nothing to a server that has stopped."""
        if self._run("pg_ctl", "status", check=False).returncode == 0:
            self._run("pg_ctl", "stop", "--wait", "--mode", mode)

    def restart(self, mode="fast"):
        self.stop(mode)
        self.start()

    def url(self, database):
        return f"postgresql://{USER}:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self, options=""):
        """The URL of an empty database."""
        name = f"test_{next(self._numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def _run(self, program, *arguments, check=True):
        result = subprocess.run(
            [self.programs / program, *arguments, "--pgdata", "data"],
            cwd=self.folder,
            user=self._owner,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result
