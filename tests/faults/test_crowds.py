"""Many uploads at once, through two server processes on one store."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.faults.workload import ASKED, all_models, table
from tests.service.harness import PLAIN, Server, codes, errors_of

CROWD = 20


@pytest.fixture(scope="module")
def servers(new_store, tmp_path_factory):
    settings = new_store() | {"max_queued_fits": CROWD}
    with (
        Server(tmp_path_factory.mktemp("first"), with_worker=True, **settings) as first,
        Server(tmp_path_factory.mktemp("second"), **settings) as second,
    ):
        yield first, second
    assert "Traceback" not in first.log + second.log


def upload_at_once(servers, count, **fields):
    together = threading.Barrier(count)

    def upload(k):
        together.wait()
        return servers[k % 2].upload(table(10, seed=k), **PLAIN | fields)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(upload, range(count)))


def test_uploads_of_one_name_get_a_version_each(servers):
    replies = upload_at_once(servers, CROWD, name="crowd")
    assert [reply.status_code for reply in replies] == [201] * CROWD
    versions = [reply.json()["version"] for reply in replies]
    assert sorted(versions) == list(range(1, CROWD + 1))
    for seed, version in enumerate(versions):
        assert servers[0].table(f"crowd@{version}") == table(10, seed)


def test_a_full_queue_is_a_429_until_it_drains(servers):
    first, second = servers
    ready = first.fit(table(10), **PLAIN)
    with ExitStack() as held:
        for server in servers:
            if server.workers():
                held.enter_context(server.fits_held())
        replies = upload_at_once(servers, CROWD + 10, name="queue", wait=0)
        accepted = [reply.json() for reply in replies if reply.status_code == 202]
        assert len(accepted) == CROWD
        refused = [reply for reply in replies if reply.status_code != 202]
        for reply in (*refused, second.observe(ready["id"], table(2, seed=99), wait=0)):
            assert codes(errors_of(reply, 429)) == ["queue_full"]
            assert int(reply.headers["retry-after"]) > 0
        assert len(second.predict(ready, ASKED)) == len(ASKED)
        assert sum(model["name"] == "queue" for model in all_models(second)) == CROWD
    assert {first.outcome(model)["status"] for model in accepted} == {"ready"}
    assert second.fit(table(10), name="queue", **PLAIN)["version"] == CROWD + 1
