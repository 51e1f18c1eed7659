"""A backup taken while serving restores the whole service, into either kind of store."""

import errno
import os
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from gpengine_service.errors import SetupError
from gpengine_service.settings import Settings
from gpengine_service.store import Database, ModelStore, backup
from gpengine_service.store.backup import back_up, restore
from gpengine_service.store.keys import KeyScope, KeyStore
from tests.faults.workload import ASKED, all_items, all_models, submit, table
from tests.service.harness import GPENGINE, PLAIN, Server, environment, errors_of, run

MOST_UPLOADS = 300


def succeed(store, *arguments):
    done = run(*arguments, **store)
    assert done.returncode == 0, done.stderr


def restore_from(path, **store):
    with path.open("rb") as file:
        return restore(Settings(**store), file)


@contextmanager
def uploads_arriving(server):
    done = threading.Event()

    def upload():
        for _ in range(MOST_UPLOADS):
            submit(server, table(4), name="meanwhile")
            if done.wait(0.05):
                return

    submit(server, table(4), name="meanwhile")  # so that the quickest backup catches one
    with ThreadPoolExecutor(1) as pool:
        uploading = pool.submit(upload)
        try:
            yield
        finally:
            done.set()
        uploading.result()


@pytest.fixture(scope="module")
def original(new_store, tmp_path_factory):
    """A backup, and what its service answered just before."""
    folder, store = tmp_path_factory.mktemp("original"), new_store()
    with closing(Database(Settings(**store))) as database:
        database.migrate()
        keys = KeyStore(database)
        key, revoked = (keys.create(name, KeyScope.ADMIN) for name in ("kept", "gone"))
        keys.revoke("gone")
    with Server(folder, with_worker=True, **store) as server:
        server.headers["X-API-Key"] = key
        for seed in range(3):
            server.fit(table(10, seed), name="assay", **PLAIN)
        server.point("assay", "production", 1).raise_for_status()
        server.delete("/models/assay@3").raise_for_status()
        with server.fits_held():
            unfinished = submit(server, table(10), name="unfinished")
            seen = SimpleNamespace(
                file=folder / "backup.db",
                key=key,
                revoked=revoked,
                unfinished=unfinished,
                models=all_items(server, "/models?name=assay"),
                trail=all_items(server, "/audit"),
                forecasts={r: server.predict(r, ASKED) for r in ("assay", "assay@production")},
            )
            with uploads_arriving(server):
                succeed(store, "backup", seen.file)
    return seen


@pytest.fixture(params=["into sqlite", "into postgres"])
def empty(request, tmp_path):
    if request.param == "into sqlite":
        return {"data_dir": tmp_path / "restored"}
    return {"database_url": request.getfixturevalue("postgres").new_database()}


def test_the_restored_service_carries_on(original, empty, tmp_path):
    succeed(empty, "restore", original.file)
    with Server(tmp_path, with_worker=True, **empty) as server:
        for headers in ({}, {"X-API-Key": original.revoked}):
            assert errors_of(server.get("/models", headers=headers), 401)
        server.headers["X-API-Key"] = original.key
        assert all_items(server, "/models?name=assay") == original.models
        assert {r: server.predict(r, ASKED) for r in original.forecasts} == original.forecasts
        assert server.outcome(original.unfinished)["status"] == "ready"
        assert server.fit(table(10), name="assay", **PLAIN)["version"] == 4

        # The backup is of one moment: each upload that it caught has its plan and its entry.
        trail = all_items(server, "/audit")
        assert trail[-len(original.trail) :] == original.trail
        caught = [model for model in all_models(server) if model["name"] == "meanwhile"]
        assert {server.outcome(model)["status"] for model in caught} == {"ready"}
        entries = trail[1 : -len(original.trail)]
        assert [entry["model"]["id"] for entry in entries] == [model["id"] for model in caught]
    assert "Traceback" not in server.log


def test_a_store_in_use_is_never_overwritten(original, empty):
    restore_from(original.file, **empty)
    with pytest.raises(SetupError, match="already holds"):
        restore_from(original.file, **empty)


def test_a_backup_can_be_piped_in(original, tmp_path):
    command, store = [*GPENGINE, "restore", "-"], {"data_dir": tmp_path / "restored"}
    subprocess.run(command, env=environment(**store), input=original.file.read_bytes(), check=True)
    with closing(Database(Settings(**store))) as database:
        assert ModelStore(database).resolve("assay@production").version == 1
    assert store["data_dir"].stat().st_mode & 0o777 == 0o700


def test_a_backup_is_one_private_file_without_the_keys(original):
    assert [path.name for path in original.file.parent.glob("*backup*")] == ["backup.db"]
    assert original.file.stat().st_mode & 0o777 == 0o600
    assert original.key.encode() not in original.file.read_bytes()


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda content: b"", id="empty"),
        pytest.param(lambda content: b"x,y\n1,2\n" * 100, id="a table"),
        pytest.param(lambda content: content[: len(content) // 2], id="cut short"),
        pytest.param(lambda content: content[:8192] + bytes(8192) + content[16384:], id="a hole"),
    ],
)
def test_a_damaged_backup_restores_nothing(original, tmp_path, damage):
    (file := tmp_path / "damaged.db").write_bytes(damage(original.file.read_bytes()))
    with pytest.raises(SetupError, match=r"damaged\.db"):
        restore_from(file, data_dir=tmp_path / "restored")
    assert list(tmp_path.iterdir()) == [file]


@pytest.fixture
def settings(tmp_path):
    made = Settings(data_dir=tmp_path / "data")
    with closing(Database(made)) as database:
        database.migrate()
    return made


@pytest.mark.parametrize("has_links", [True, False])
def test_of_two_backups_to_one_name_one_fails(settings, tmp_path, monkeypatch, has_links):
    both_copied, finish = threading.Barrier(2), backup._leave_one_file

    def no_link(*paths):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(backup, "_leave_one_file", lambda db: (finish(db), both_copied.wait(60)))
    if not has_links:
        monkeypatch.setattr(Path, "hardlink_to", no_link)
    # Alembic runs one migration at a time in a process.
    one_at_a_time, migrate = threading.Lock(), Database.migrate

    def migrate_in_turn(database):
        with one_at_a_time:
            migrate(database)

    monkeypatch.setattr(Database, "migrate", migrate_in_turn)
    with ThreadPoolExecutor(2) as pool:
        tries = [pool.submit(back_up, settings, tmp_path / "a.db") for _ in range(2)]
    (failure,) = [each.exception() for each in tries if each.exception()]
    assert "never replaces" in str(failure)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.db", "data"]
    assert restore_from(tmp_path / "a.db", data_dir=tmp_path / "restored") == 0


STOPPED_AFTER_COPYING = """
import os, signal, sys
from gpengine_service.cli import main
from gpengine_service.store import backup

signal.signal(signal.SIGINT, signal.default_int_handler)  # as in a terminal
copy, stop = backup._copy, int(sys.argv.pop(1))
backup._copy = lambda *ends: (copy(*ends), os.kill(os.getpid(), stop))[0]
main()
"""


def stopped(stop, *arguments, temporary, **store):
    (script := temporary.with_name("stopped.py")).write_text(STOPPED_AFTER_COPYING)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", str(temporary))
        ended = run(str(stop.value), *arguments, command=(sys.executable, script), **store)
    assert ended.returncode in (-stop, 128 + stop), ended.stderr


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL], ids=str)
def test_a_stopped_restore_leaves_no_copy_and_can_be_run_again(original, tmp_path, stop):
    (temporary := tmp_path / "tmp").mkdir()
    store = {"data_dir": tmp_path / "restored"}
    stopped(stop, "restore", original.file, temporary=temporary, **store)
    assert list(temporary.iterdir()) == []
    undisturbed = restore_from(original.file, data_dir=tmp_path / "undisturbed")
    assert restore_from(original.file, **store) == undisturbed >= 4


def test_what_a_stopped_backup_leaves_is_removed(settings, tmp_path):
    (folder := tmp_path / "backups").mkdir()
    where = {"temporary": folder, "data_dir": settings.data_dir}
    stopped(signal.SIGTERM, "backup", folder / "a.db", **where)
    assert list(folder.iterdir()) == []
    stopped(signal.SIGKILL, "backup", folder / "a.db", **where)
    (partial,) = folder.iterdir()
    back_up(settings, folder / "a.db")
    for path in (*partial.iterdir(), partial):
        os.utime(path, (0, 0))
    back_up(settings, folder / "b.db")
    assert sorted(path.name for path in folder.iterdir()) == ["a.db", "b.db"]


def test_a_backup_needs_a_store_of_this_release_and_a_new_name(tmp_path):
    settings, file = Settings(data_dir=tmp_path / "data"), tmp_path / "backup.db"
    with pytest.raises(SetupError, match="no store"):
        back_up(settings, file)
    with closing(Database(settings)) as database:
        database.migrate()
        with pytest.raises(SetupError, match="no folder"):
            back_up(settings, tmp_path / "absent" / "backup.db")
        assert back_up(settings, file) == 0
        with pytest.raises(SetupError, match="never replaces"):
            back_up(settings, file)
        with database.transaction() as connection:
            connection.exec_driver_sql("UPDATE alembic_version SET version_num = 'later'")
    with pytest.raises(SetupError, match="release that serves it"):
        back_up(settings, tmp_path / "other.db")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["backup.db", "data"]

    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = 'later'")
    with pytest.raises(SetupError, match="later release"):
        restore_from(file, data_dir=tmp_path / "restored")
