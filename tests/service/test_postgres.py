"""Opening a PostgreSQL database: its address, its encoding, and the queue's tables."""

import sys
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
import sqlalchemy as sa
from procrastinate.schema import SchemaManager

from gpengine_service.errors import ConflictError, UnavailableError
from gpengine_service.settings import Settings
from gpengine_service.store import Claim, Database, Job, ModelStore, queue
from tests.service.harness import run

WITHOUT_THE_EXTRA = (
    sys.executable,
    "-c",
    "import sys; sys.modules.update(psycopg=None, procrastinate=None); "
    "import gpengine_service.__main__",
)


@pytest.fixture
def empty(postgres):
    with closing(Database(Settings(database_url=postgres.new_database()))) as database:
        yield database


def refusal(folder, *arguments, **settings):
    result = run(*arguments, cwd=folder, port=0, **settings)
    assert result.returncode == 2, result.stderr
    assert "Traceback" not in result.stderr
    return result.stdout + result.stderr


def test_a_worker_needs_postgres(tmp_path):
    assert "GPENGINE_DATABASE_URL" in refusal(tmp_path, "worker")
    said = refusal(tmp_path, "worker", database_url="mysql://me:hunter2@127.0.0.1/lab")
    assert "postgresql://" in said
    assert "hunter2" not in said


@pytest.mark.parametrize("name", ["serve", "worker"])
def test_a_missing_extra_is_explained(postgres, tmp_path, name):
    said = refusal(tmp_path, name, command=WITHOUT_THE_EXTRA, database_url=postgres.url("lab"))
    assert "gpengine[postgres]" in said


def test_a_wrong_password_is_explained_and_not_shown(postgres, tmp_path):
    url = postgres.url("postgres").replace(postgres.password, "hunter2")
    said = refusal(tmp_path, "serve", database_url=url)
    assert "password authentication failed" in said
    assert "hunter2" not in said


@pytest.mark.parametrize("password", ["hun@ter2", "hun/ter2", "hun%ter2", "12/ter2", "hun?a/ter2"])
def test_an_unescaped_password_is_refused_and_not_shown(password):
    with pytest.raises(UnavailableError, match="%40") as refused:
        Database(Settings(database_url=f"postgresql://me:{password}@127.0.0.1/lab"))
    assert "ter2" not in str(refused.value)
    assert refused.value.__context__ is None


def test_an_encoding_that_would_refuse_some_names_is_refused(postgres):
    url = postgres.new_database("ENCODING 'LATIN1' TEMPLATE template0")
    with (
        closing(Database(Settings(database_url=url))) as database,
        pytest.raises(UnavailableError, match="UTF8"),
    ):
        database.migrate()


def test_a_job_is_kept_only_if_its_model_is(empty):
    empty.migrate()
    store, claim = ModelStore(empty), Claim("key", "fingerprint", timedelta(days=1))
    kept = store.add("a", {}, plan=b"plan", claim=claim)
    with pytest.raises(ConflictError):  # the last step of the transaction
        store.add("a", {}, plan=b"plan", claim=claim)
    with empty.transaction() as connection:
        assert queue.deferred(connection) == {Job("fit", kept.id)}


def test_each_later_migration_of_the_queue_runs_once(empty, monkeypatch, tmp_path):
    empty.migrate()
    with monkeypatch.context() as later_release:
        for path in Path(SchemaManager.get_migrations_path()).glob("*.sql"):
            (tmp_path / path.name).write_bytes(path.read_bytes())
        (tmp_path / "99.00.00_01_pre.sql").write_text("CREATE TABLE later AS SELECT '1%' AS a;")
        (tmp_path / "99.00.00_50_post.sql").write_text("INSERT INTO later VALUES ('2%');")
        later_release.setattr(SchemaManager, "get_migrations_path", lambda: str(tmp_path))
        empty.migrate()
        empty.migrate()
    with empty.transaction() as connection:
        assert list(connection.scalars(sa.text("SELECT a FROM later"))) == ["1%", "2%"]
    with pytest.raises(UnavailableError, match="later release"):
        empty.migrate()
