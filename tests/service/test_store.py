import json
import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic import command, config
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import gpengine
from gpengine.errors import Notice
from gpengine_service.errors import UnavailableError
from gpengine_service.settings import Settings
from gpengine_service.store import Database, FitStore, ModelStore, Ref, Status
from gpengine_service.store.tables import metadata
from tests.service.harness import CURVE, PLAIN, Server

FITTED = {"fit": {"seconds": 0.5}}


def is_ours(name, kind, _parents):
    return not (kind == "table" and name.startswith("procrastinate_"))


def test_the_migrations_build_the_declared_schema(database):
    database.migrate()
    with database.transaction() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_ours})
        assert compare_metadata(context, metadata) == []


@pytest.mark.slow
@pytest.mark.parametrize("revision", ["0001", "0002", "0003"])
def test_an_earlier_database_is_upgraded_whole(tmp_path, revision):
    model = gpengine.fit(CURVE, "y", **PLAIN)
    later_fields = ("settings", "seed", "library_version")
    description = {k: v for k, v in model.describe().items() if k not in later_fields}
    stored = {"id": "a" * 32, "description": json.dumps(description), "saved": model.to_bytes()}
    alembic = config.Config()
    alembic.set_main_option("script_location", "gpengine_service.store:migrations")
    with (
        closing(Database(Settings(data_dir=tmp_path))) as earlier,
        earlier.transaction() as connection,
    ):
        alembic.attributes["connection"] = connection
        command.upgrade(alembic, revision)
        for row in (
            "names VALUES ('old', 3)",
            "models (id, name, version, status, progress, crashes, created_at, description) "
            "VALUES (:id, 'old', 2, 'ready', 1, 0, '2026-01-05 09:30:00', :description)",
            "payloads VALUES (:id, NULL, :saved)",
        ):
            connection.execute(sa.text(f"INSERT INTO {row}"), stored)
    with Server(tmp_path, data_dir=tmp_path) as server:
        old = server.get("/models/old@2").json()
        assert (old["parent"], old["aliases"], old["fit"]) == (None, [], description["fit"])
        assert server.point("old", "production", 2).is_success
        (forecast,) = server.predict("old@production", [{"x": 2.5}])
        assert forecast["mean"] == pytest.approx(model.predict({"x": 2.5}).mean[0])
        child = server.observe("old", [{"x": 7, "y": 3}]).json()
        assert (child["version"], child["parent"]["id"], child["n_rows"]) == (4, old["id"], 7)


def test_a_database_from_a_later_release_is_refused(database):
    with database.transaction() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(UnavailableError, match="later release"):
        database.migrate()


def test_a_damaged_database_is_unavailable(tmp_path):
    (tmp_path / "gpengine.db").write_text("not a database" * 100)
    with closing(Database(Settings(data_dir=tmp_path))) as damaged:
        with pytest.raises(UnavailableError):
            ModelStore(damaged).newest(1, None, None)
        with pytest.raises(UnavailableError):
            ModelStore(damaged).resolve("a")


def test_a_reference_follows_another_connections_changes(database, store_settings):
    store = ModelStore(database)
    first = store.add("a", {}, artifact=b"1")
    assert store.resolve("a").id == first.id
    with closing(Database(Settings(**store_settings))) as other:
        second = ModelStore(other).add("a", {}, artifact=b"2")
        assert store.resolve("a").id == second.id
        ModelStore(other).delete(second.id)
        assert store.resolve("a").id == first.id


def test_a_ready_model_never_changes(database):
    store, fits = ModelStore(database), FitStore(database)
    model = store.add("a", {}, plan=b"plan")
    assert fits.start(model.id) == b"plan"
    fits.finish(model.id, FITTED | {"run": 1}, b"first")
    fits.finish(model.id, FITTED | {"run": 2}, b"second")
    fits.fail(model.id, Notice("fit_failed", "Too late."))
    assert fits.requeue_unfinished() == {}
    found = store.find(Ref(id=model.id))
    assert (found.status, found.description) == (Status.READY, FITTED | {"run": 1})
    assert store.artifact(model.id) == b"first"


def test_a_cancelled_fit_cannot_come_back(database):
    store, fits = ModelStore(database), FitStore(database)
    model = store.add("a", {}, plan=b"plan")
    store.delete(model.id)
    assert fits.start(model.id) is None
    assert not fits.report(model.id, 0.5)
    assert fits.count_crash(model.id) is None
    fits.finish(model.id, FITTED, b"artifact")
    assert store.find(Ref(id=model.id)).status is Status.CANCELLED
    assert store.artifact(model.id) is None


def test_a_description_may_hold_any_text_or_number(database):
    store = ModelStore(database)
    labels = ["a\x00b", "\ud800", "µg 😀"]
    store.add("a", {"labels": labels, "figures": [float("nan"), 10**30]}, artifact=b"1")
    assert store.find(Ref(name="a")).description == {"labels": labels, "figures": [None, 10**30]}
    assert len(store.newest(5, before=2**53 - 1, name=None)) == 1


def test_an_sqlite_that_is_too_old_is_refused_at_the_start(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(UnavailableError, match=r"3\.35 or later"):
        Database(Settings(data_dir=tmp_path)).migrate()


def test_sqlite_flushes_through_the_disks_own_cache(tmp_path):
    with closing(Database(Settings(data_dir=tmp_path))) as opened, opened.transaction() as own:
        assert own.exec_driver_sql("PRAGMA fullfsync").scalar() == 1
