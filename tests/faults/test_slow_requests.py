"""Questions that take long leave the server free for the rest, and don't hold up its exit."""

import os
import sys
from http.client import HTTPResponse

import psutil
import pytest

from tests.faults.test_shutdown import begin_request, finish_request
from tests.faults.workload import ASKED, table
from tests.service.harness import PLAIN, Server, codes, errors_of, until

SLOW, WAITING = 2, 3
# The real service, whose suggestions each leave a mark and then wait for a file.
HELD = """
import functools
import os
import time
from pathlib import Path

from gpengine.model.questions import QUESTIONS
from gpengine_service.cli import main

@functools.wraps(QUESTIONS["suggest"].answer)
def suggest_when_told(forecaster, suggest=QUESTIONS["suggest"].answer, **asked):
    Path(f"began-{os.getpid()}").touch()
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
def server(request, tmp_path):
    (script := tmp_path / "held.py").write_text(HELD)
    settings = {"slow_questions": SLOW + 1, "max_queued_questions": WAITING}
    settings |= getattr(request, "param", {})
    with Server(tmp_path, (sys.executable, str(script)), **settings) as running:
        running.fit(table(10), name="a", **PLAIN)
        yield running
    assert "Traceback" not in running.log, running.log


def begin(server):
    address = server.base_url.host, server.base_url.port
    return begin_request(address, "/suggest", {"model": "a", "candidates": ASKED})


def begun(folder):
    return [int(mark.name.partition("-")[2]) for mark in folder.glob("began-*")]


def running(folder):
    return list(filter(psutil.pid_exists, begun(folder)))


def test_a_crowd_of_them_takes_turns_and_leaves_room(server, tmp_path):
    stalled, crowd = begin(server), [begin(server) for _ in range(SLOW + WAITING)]
    for connection, body in crowd:
        connection.sendall(body)
    until(lambda: (len(begun(tmp_path)), len(running(tmp_path))) == (SLOW + WAITING, SLOW))
    assert len(server.predict("a", ASKED)) == len(server.sample("a", ASKED)["samples"][0])
    refused = server.post("/suggest", json={"model": "a"})
    assert (codes(errors_of(refused, 429)), refused.headers["Retry-After"]) == (["queue_full"], "5")

    (tmp_path / "go").touch()
    replies = [finish_request(connection, b"") for connection, _ in crowd]
    assert {status for status, _ in (*replies, finish_request(*stalled))} == {200}


def test_one_stops_when_its_client_leaves(server, tmp_path):
    connection, body = begin(server)
    with connection:
        connection.sendall(body)
        (process,) = map(psutil.Process, until(lambda: running(tmp_path)))
        if sys.platform == "linux":
            until(lambda: 19 in [os.getpriority(os.PRIO_PROCESS, t.id) for t in process.threads()])
    until(lambda: not running(tmp_path))


@pytest.mark.parametrize("server", [{"question_seconds": 1.5}], indirect=True)
def test_one_stops_when_its_time_is_up(server, tmp_path):
    (error,) = errors_of(server.post("/suggest", json={"model": "a"}), 422)
    assert (error["code"], "smaller `n`" in error["message"]) == ("too_slow", True)
    until(lambda: not running(tmp_path))


def test_one_whose_process_dies_leaves_the_next_unharmed(server, tmp_path):
    connection, body = begin(server)
    connection.sendall(body)
    psutil.Process(*until(lambda: running(tmp_path))).kill()
    assert finish_request(connection, b"")[0] == 503
    assert server.sample("a", ASKED)["samples"]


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
