from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from gpengine.errors import Notice
from service.errors import UnavailableError
from service.store import Database, FitStore, ModelStore, Ref, Status
from service.store.tables import metadata


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path / "a folder?%")) as opened:
        opened.migrate()
        yield opened


def test_the_migrations_build_the_declared_schema(database):
    database.migrate()
    with database.transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_database_from_a_later_release_is_refused(database):
    with database.transaction() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(UnavailableError, match="later release"):
        database.migrate()


def test_a_damaged_database_is_unavailable(tmp_path):
    (tmp_path / "gpengine.db").write_text("not a database" * 100)
    with closing(Database(tmp_path)) as damaged:
        with pytest.raises(UnavailableError):
            ModelStore(damaged).newest(1, None, None)
        with pytest.raises(UnavailableError):
            ModelStore(damaged).resolve("a")


def test_a_reference_follows_another_connections_changes(database, tmp_path):
    store = ModelStore(database)
    first = store.add("a", {}, artifact=b"1")
    assert store.resolve("a").id == first.id
    with closing(Database(tmp_path / "a folder?%")) as other:
        second = ModelStore(other).add("a", {}, artifact=b"2")
        assert store.resolve("a").id == second.id
        ModelStore(other).delete(second.id)
        assert store.resolve("a").id == first.id


def test_a_ready_model_never_changes(database):
    store, fits = ModelStore(database), FitStore(database)
    model = store.add("a", {}, plan=b"plan")
    assert fits.start(model.id) == b"plan"
    fits.finish(model.id, {"run": 1}, b"first")
    fits.finish(model.id, {"run": 2}, b"second")
    fits.fail(model.id, Notice("fit_failed", "Too late."))
    assert fits.requeue_unfinished() == []
    found = store.find(Ref(id=model.id))
    assert (found.status, found.description) == (Status.READY, {"run": 1})
    assert store.artifact(model.id) == b"first"


def test_a_cancelled_fit_cannot_come_back(database):
    store, fits = ModelStore(database), FitStore(database)
    model = store.add("a", {}, plan=b"plan")
    store.delete(model.id)
    assert fits.start(model.id) is None
    assert not fits.report(model.id, 0.5)
    assert fits.count_crash(model.id) is None
    fits.finish(model.id, {}, b"artifact")
    assert store.find(Ref(id=model.id)).status is Status.CANCELLED
    assert store.artifact(model.id) is None
