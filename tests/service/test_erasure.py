"""A store's files are private, and a deleted model leaves nothing in them."""

import gzip
import json
import os
import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
import sqlalchemy as sa

from gpengine_service.settings import Settings
from gpengine_service.store import Claim, Database, ModelStore, ReceiptStore, Ref, Status, erasure
from gpengine_service.store.backup import back_up, restore
from gpengine_service.store.tables import receipts
from tests.service.harness import CURVE, PLAIN, Server, until
from tests.service.make_fixture import FOLDER

LABEL = "Compound-Zq-7731"
ROWS = [row | {"lab": lab} for row in CURVE for lab in (LABEL, "other")]


def holding(folder):
    return [file.name for file in folder.iterdir() if LABEL.encode() in file.read_bytes()]


def modes(folder):
    return {file.name: file.stat().st_mode & 0o777 for file in folder.iterdir()}


@pytest.fixture
def released(tmp_path):
    """Revision 0004, after a keyed upload was deleted and a fit cancelled, with no zeroing."""
    file = tmp_path / "store" / "gpengine.db"
    file.parent.mkdir()
    with gzip.open(FOLDER / "0004.db.gz") as packed, file.open("wb") as out:
        shutil.copyfileobj(packed, out)
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute("PRAGMA secure_delete = OFF")
        kept, text = connection.execute("SELECT id, description FROM models").fetchone()
        description = json.loads(text)
        labelled = description | {"features": [{"column": "lab", "levels": [LABEL]}]}
        for key, model_id, about in (("gone", "0" * 32, labelled), ("kept", kept, description)):
            model = {"id": model_id, "error": None, "description": about}
            connection.execute(
                "INSERT INTO receipts (key, fingerprint, expires_at, model, answered) "
                "VALUES (?, '', '2999-01-01 00:00:00', ?, 1)",
                (key, json.dumps(model)),
            )
        connection.execute(
            "INSERT INTO models (id, name, version, status, progress, crashes, created_at, "
            "description) VALUES (?, 'curve', 9, 'cancelled', 0, 0, '2026-01-05 09:30:00', ?)",
            ("1" * 32, json.dumps(labelled)),
        )
        connection.execute("INSERT INTO payloads VALUES (?, ?, NULL)", ("1" * 32, LABEL * 5000))
        connection.commit()
        connection.execute("DELETE FROM payloads WHERE model_id = ?", ("1" * 32,))
    return file


def test_a_released_store_is_made_private_and_cleared_when_it_is_served(released, tmp_path):
    released.chmod(0o644)
    assert released.read_bytes().count(LABEL.encode()) > 1000
    with Server(tmp_path, data_dir=released.parent) as server:
        assert server.get("/models/curve@9").json()["status"] == "cancelled"
        assert holding(released.parent) == []
        assert set(modes(released.parent).values()) == {0o600}


def test_a_released_backup_restores_without_its_deleted_models(released, store_settings, tmp_path):
    with released.open("rb") as backup:
        restore(Settings(**store_settings), backup)
    with closing(Database(Settings(**store_settings))) as database:
        with database.transaction() as connection:
            kept = {row.key: row for row in connection.execute(sa.select(receipts))}
        living = ModelStore(database).find(Ref(id=kept["kept"].model_id))
    assert kept["kept"].model["description"] == living.description
    assert kept["gone"].model["description"]["features"] == []
    back_up(Settings(**store_settings), tmp_path / "later.db")
    assert LABEL.encode() not in (tmp_path / "later.db").read_bytes()


def test_the_files_are_private_in_a_folder_that_is_not(tmp_path):
    tmp_path.chmod(0o755)
    private = dict.fromkeys(("gpengine.db", "gpengine.db-wal", "gpengine.db-shm"), 0o600)
    umask = os.umask(0)
    try:
        with closing(Database(Settings(data_dir=tmp_path))) as database:
            database.migrate()
            assert modes(tmp_path) == private
            for name in private:
                (tmp_path / name).chmod(0o664)
            database.migrate()
            assert modes(tmp_path) == private
    finally:
        os.umask(umask)


def test_a_deleted_model_is_in_no_file_and_no_later_backup(server, tmp_path):
    def upload(key, wait):
        body = {"rows": ROWS, "target": "y", "name": "erased"} | PLAIN
        headers = {"Idempotency-Key": key}
        return server.post("/models", params={"wait": wait}, json=body, headers=headers).json()

    ready = upload("erased-ready", 120)
    assert server.get("/models/erased/diagnostics?wait=120").status_code == 200
    saved = server.get("/models/erased/artifact").content
    back_up(Settings(**server.store), tmp_path / "earlier.db")
    earlier = (tmp_path / "earlier.db").read_bytes()
    assert (LABEL.encode() in earlier, saved[200:240] in earlier) == (True, True)
    with server.fits_held():
        first = server.upload(CURVE, wait=0, **PLAIN).json()
        for model in (upload("erased-queued", 0), ready):
            assert server.delete(f"/models/{model['id']}").status_code == 204
    server.outcome(first)
    back_up(Settings(**server.store), tmp_path / "later.db")
    files = [tmp_path / "later.db", *server.database.parent.glob("gpengine.db*")]
    content = b"".join(file.read_bytes() for file in files)
    assert LABEL.encode() not in content
    assert saved[200:240] not in content


def test_a_request_that_still_waits_cannot_write_the_labels_back(database):
    store, kept = ModelStore(database), ReceiptStore(database)
    claim = Claim("key", "", timedelta(days=1))
    model = store.add("a", {"features": [LABEL]}, plan=b"plan", claim=claim)
    store.delete(model.id)
    kept.keep_answer("key", model)
    replayed = kept.find("key").model
    assert (replayed.status, replayed.description["features"]) == (Status.CANCELLED, [])


def test_a_large_store_is_cleared_once_a_long_reader_has_left(tmp_path, monkeypatch):
    monkeypatch.setattr(erasure, "QUICK_REBUILD_BYTES", 0)
    monkeypatch.setattr(erasure, "FIRST_WAIT_MS", 1)
    log = tmp_path / "gpengine.db-wal"
    with closing(Database(Settings(data_dir=tmp_path))) as database:
        database.migrate()
        model = ModelStore(database).add("a", {"labels": LABEL}, artifact=LABEL.encode() * 5000)
        with database.transaction() as reader:
            reader.exec_driver_sql("BEGIN")
            assert reader.exec_driver_sql("SELECT count(*) FROM models").scalar() == 1
            ModelStore(database).delete(model.id)
            database.erase_deleted()
            assert LABEL.encode() in log.read_bytes()
        until(lambda: log.stat().st_size == 0)
    assert holding(tmp_path) == []
