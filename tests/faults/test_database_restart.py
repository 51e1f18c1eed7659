"""PostgreSQL goes away and comes back, under a server and a worker that keep running."""

import pytest

from tests.faults.workload import ASKED, all_models, start_long_fit, submit, table
from tests.postgres import Postgres
from tests.service.harness import PLAIN, Server, codes, errors_of, until


@pytest.fixture(scope="module")
def database():
    with Postgres() as running:
        yield running


@pytest.fixture(scope="module")
def server(database, tmp_path_factory):
    # One attempt, since an outage is not the fit's fault.
    settings = {"database_url": database.new_database(), "fit_attempts": 1}
    with Server(tmp_path_factory.mktemp("restart"), with_worker=True, **settings) as running:
        yield running
    assert database.password not in running.log


@pytest.mark.parametrize("mode", ["fast", "immediate"], ids=["shutdown", "crash"])
def test_a_503_meanwhile_and_then_recovery(database, server, mode):
    ready = server.fit(table(10), name="steady", **PLAIN)
    before = server.predict("steady", ASKED)
    running, queued = start_long_fit(server), submit(server, table(10))
    stored = {model["id"] for model in all_models(server)}

    database.stop(mode)
    try:
        for reply in (
            server.get("/ready"),
            server.get("/models"),
            server.ask("steady", ASKED),
            server.upload(table(10)),
            server.delete(f"/models/{ready['id']}"),
        ):
            assert codes(errors_of(reply, 503)) == ["store_unavailable"]
            assert int(reply.headers["retry-after"]) > 0
            assert database.password not in reply.text
        assert server.get("/health").status_code == 200
        # The running fit meets the outage, whether as it reports progress or as it ends.
        (process,) = until(server.workers)
        until(lambda: not process.is_running() or process.cpu_percent(0.5) == 0)
    finally:
        database.start()

    until(lambda: server.get("/ready").is_success)
    assert server.predict("steady", ASKED) == before
    assert {model["id"] for model in all_models(server)} == stored
    assert [server.outcome(model)["status"] for model in (running, queued)] == ["ready", "ready"]
    assert server.fit(table(10), **PLAIN)["status"] == "ready"
    assert (server.process.poll(), server.worker.process.poll()) == (None, None)
