from contextlib import ExitStack, closing
from functools import cached_property

import pytest

from gpengine_service.settings import Settings
from gpengine_service.store import Database
from tests.service.harness import VIABILITY, Server


def new_data_dir(folders):
    return folders.mktemp("store") / "a folder?%"


@pytest.fixture(
    scope="session", params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)]
)
def store_kind(request):
    """A test that uses this, or a fixture below, runs on both kinds of database."""
    return request.param


@pytest.fixture(scope="session")
def new_store(request, store_kind, tmp_path_factory):
    """A function that gives the settings of an empty database."""
    if store_kind == "sqlite":
        return lambda: {"data_dir": new_data_dir(tmp_path_factory)}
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


class Shared(ExitStack):
    """The servers and the model that tests share on one store, each made when first needed."""

    def __init__(self, folders, **store):
        super().__init__()
        self._folders, self._store = folders, store

    def _serve(self, **settings):
        server = Server(self._folders.mktemp("server"), **settings)

        @self.callback
        def check_log():
            assert "Traceback" not in server.log, server.log

        return self.enter_context(server)

    @cached_property
    def server(self):
        return self._serve(with_worker=True, **self._store)

    @cached_property
    def twin(self):
        return self._serve(**self.server.store)

    @cached_property
    def viability(self):
        reply = self.server.post(
            "/models",
            params={"wait": 120},
            files={"file": VIABILITY.read_bytes()},
            data={"target": "viability", "name": "viability"},
        )
        assert reply.status_code == 201, reply.text
        return reply.json()


# Two fixtures, since pytest would end a parametrised one whenever the kind of store changed.
@pytest.fixture(scope="session")
def shared_on_sqlite(tmp_path_factory):
    with Shared(tmp_path_factory, data_dir=new_data_dir(tmp_path_factory)) as shared:
        yield shared


@pytest.fixture(scope="session")
def shared_on_postgres(postgres, tmp_path_factory):
    with Shared(tmp_path_factory, database_url=postgres.new_database()) as shared:
        yield shared


@pytest.fixture(scope="session")
def shared(request, store_kind):
    return request.getfixturevalue(f"shared_on_{store_kind}")


@pytest.fixture(scope="session")
def server(shared):
    """One server for the tests that leave it as they found it, but for models of their own."""
    return shared.server


@pytest.fixture(scope="session")
def twin(shared):
    """A second server process on the same database."""
    return shared.twin


@pytest.fixture(scope="session")
def viability(shared):
    return shared.viability
