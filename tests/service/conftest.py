from contextlib import closing

import pytest

from gpengine_service.settings import Settings
from gpengine_service.store import Database
from tests.service.harness import VIABILITY, Server


@pytest.fixture(scope="session", params=["sqlite", "postgres"])
def new_store(request, tmp_path_factory):
    """A function that gives the settings of an empty database. Its users run on both kinds."""
    if request.param == "sqlite":
        return lambda: {"data_dir": tmp_path_factory.mktemp("store") / "a folder?%"}
    postgres = request.getfixturevalue("postgres")
    return lambda: {"database_url": postgres.new_database()}


@pytest.fixture
def store_settings(new_store):
    return new_store()


@pytest.fixture
def database(store_settings):
    with closing(Database(Settings(**store_settings))) as opened:
        opened.migrate()
        yield opened


@pytest.fixture(scope="session")
def server(new_store, tmp_path_factory):
    """One server for the tests that leave it as they found it, but for models of their own."""
    with Server(tmp_path_factory.mktemp("server"), with_worker=True, **new_store()) as running:
        yield running
    assert "Traceback" not in running.log, running.log


@pytest.fixture(scope="session")
def twin(server, tmp_path_factory):
    """A second server process on the same database."""
    with Server(tmp_path_factory.mktemp("twin"), **server.store) as running:
        yield running
    assert "Traceback" not in running.log, running.log


@pytest.fixture(scope="session")
def viability(server):
    reply = server.post(
        "/models",
        params={"wait": 120},
        files={"file": VIABILITY.read_bytes()},
        data={"target": "viability", "name": "viability"},
    )
    assert reply.status_code == 201, reply.text
    return reply.json()
