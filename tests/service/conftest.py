import pytest

from tests.service.harness import VIABILITY, Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for the tests that leave it as they found it, but for models of their own."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running
    assert "Traceback" not in running.log, running.log


@pytest.fixture(scope="session")
def twin(server, tmp_path_factory):
    """A second server process on the same database."""
    with Server(tmp_path_factory.mktemp("twin"), data_dir=server.database.parent) as running:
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
