"""Questions that take long leave the server free for the rest, and don't hold up its exit."""

import sys
from http.client import HTTPResponse

import pytest

from gpengine_service.api.route_classes import MOST_AT_ONCE
from tests.faults.test_shutdown import begin_request, finish_request
from tests.faults.workload import ASKED, table
from tests.service.harness import PLAIN, Server, until

MORE_THAN_THE_THREADS = 45
# The real service, whose suggestions each leave a mark and then wait for a file.
HELD = """
import functools
import time
import uuid
from pathlib import Path

from gpengine.model.questions import QUESTIONS
from gpengine_service.cli import main

@functools.wraps(QUESTIONS["suggest"].answer)
def suggest_when_told(forecaster, suggest=QUESTIONS["suggest"].answer, **asked):
    Path(f"began-{uuid.uuid4()}").touch()
    while not Path("go").exists():
        time.sleep(0.05)
    return suggest(forecaster, **asked)

vars(QUESTIONS["suggest"])["answer"] = suggest_when_told
if __name__ == "__main__":
    from gpengine_service import server

    assert server.SHUTDOWN_GRACE_SECONDS < 10  # what Docker allows
    server.SHUTDOWN_GRACE_SECONDS = 1
    main()
"""


@pytest.fixture
def server(new_store, tmp_path):
    (script := tmp_path / "held.py").write_text(HELD)
    with Server(tmp_path, (sys.executable, str(script)), True, **new_store()) as running:
        running.fit(table(10), name="a", **PLAIN)
        yield running
    assert "Traceback" not in running.log, running.log


def begin(server):
    address = server.base_url.host, server.base_url.port
    return begin_request(address, "/suggest", {"model": "a", "candidates": ASKED})


def begun(folder):
    return len(list(folder.glob("began-*")))


def test_a_crowd_of_them_takes_turns(server, tmp_path):
    stalled = [begin(server) for _ in range(MOST_AT_ONCE)]
    crowd = [begin(server) for _ in range(MORE_THAN_THE_THREADS)]
    for connection, body in crowd:
        connection.sendall(body)
    until(lambda: begun(tmp_path) >= MOST_AT_ONCE)
    assert server.get("/ready").status_code == 200
    assert len(server.predict("a", ASKED)) == len(ASKED)
    assert begun(tmp_path) == MOST_AT_ONCE

    (tmp_path / "go").touch()
    replies = [finish_request(connection, b"") for connection, _ in crowd]
    replies += [finish_request(*request) for request in stalled]
    assert {status for status, _ in replies} == {200}


def test_one_that_outlasts_a_shutdown_is_told_to_retry(server, tmp_path):
    connection, body = begin(server)
    with connection, HTTPResponse(connection) as reply:
        connection.sendall(body)
        until(lambda: begun(tmp_path))
        server.process.terminate()
        reply.begin()
        assert (reply.status, reply.getheader("Retry-After")) == (503, "5")
        assert b'"code":"shutting_down"' in reply.read()
    until(lambda: server.process.poll() is not None)
