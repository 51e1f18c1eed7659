"""The store's disk, a small tmpfs, fills up and is then cleared."""

import errno
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from tests.faults.workload import ASKED, all_items, all_models, submit, table
from tests.postgres import Postgres
from tests.service.harness import PLAIN, Server, codes, errors_of, run, until

MOST_UPLOADS = 100


@pytest.fixture
def disk():
    if not shutil.which("mount"):
        pytest.skip("needs mount, for a small tmpfs")
    # Not pytest's folder, which PostgreSQL's user can't enter.
    with tempfile.TemporaryDirectory(prefix="gpengine-disk-") as folder:
        command = ["mount", "-t", "tmpfs", "-o", "size=128m,mode=1777", "tmpfs", folder]
        if refusal := subprocess.run(command, capture_output=True, text=True).stderr:
            pytest.skip(f"can't mount a small tmpfs: {refusal.splitlines()[0]}")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, disk):
    if request.param == "postgres":
        with Postgres(parent=disk) as postgres:
            yield {"database_url": postgres.new_database()}
        return
    yield {"data_dir": disk}
    with closing(sqlite3.connect(disk / "gpengine.db")) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert connection.execute("PRAGMA foreign_key_check").fetchall() == []


@contextmanager
def filled(disk, spare_bytes=0):
    ballast = disk / "ballast"
    with ballast.open("wb", buffering=0) as file:
        try:
            while shutil.disk_usage(disk).free > spare_bytes:
                file.write(bytes(2**14))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
    try:
        yield
    finally:
        ballast.unlink()


def upload_until_refused(server):
    """A database's files have some room of their own, so the first few may still fit."""
    accepted = []
    for seed in range(MOST_UPLOADS):
        reply = server.upload(table(500, seed), name="crowding", wait=0, **PLAIN)
        if not reply.is_success:
            break
        accepted.append(reply.json())
    return accepted, reply


def test_a_clear_error_and_then_a_whole_store(disk, store, tmp_path):
    with Server(tmp_path, with_worker=True, fit_attempts=1, **store) as server:
        ready = server.fit(table(10), **PLAIN)
        before = server.predict(ready, ASKED)
        (process,) = server.workers()
        process.suspend()
        waiting = submit(server, table(500), name="crowding")
        with filled(disk):
            accepted, refusal = upload_until_refused(server)
            process.resume()
            assert codes(errors_of(refusal, 503)) == ["store_full"]
            assert "disk is full" in refusal.json()["detail"]
            assert refusal.headers["retry-after"]
            assert server.predict(ready, ASKED) == before
            # The waiting fit has now met the full disk too.
            until(lambda: not process.is_running() or process.cpu_percent(1) == 0)

        expected = [ready, waiting, *accepted, server.fit(table(10), name="crowding", **PLAIN)]
        assert [server.outcome(model)["error"] for model in expected] == [None] * len(expected)
        ids = [model["id"] for model in reversed(expected)]
        assert [model["id"] for model in all_models(server)] == ids
        assert sorted(entry["model"]["id"] for entry in all_items(server, "/audit")) == sorted(ids)
        assert expected[-1]["version"] == len(expected) - 1
        assert server.predict(ready, ASKED) == before
    assert "Traceback" not in server.log


def test_a_backup_that_does_not_fit_leaves_no_file(disk, tmp_path):
    with Server(tmp_path) as server, server.fits_held():
        for seed in range(5):
            submit(server, table(5000, seed))
        with filled(disk, spare_bytes=400_000):
            done = run("backup", disk / "backup.db", **server.store)
    assert done.returncode == 2
    assert "disk is full" in done.stderr
    assert list(disk.iterdir()) == []
