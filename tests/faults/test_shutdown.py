"""SIGTERM, as a container's stop or a rolling upgrade sends it."""

import json
import socket
from http.client import HTTPResponse

from tests.faults.workload import ASKED, start_long_fit, submit, table
from tests.service.harness import PLAIN, Server, is_gone, until


def begin_request(address, route, fields):
    """The connection once the server is waiting for the body, and that body."""
    body = json.dumps(fields).encode()
    connection = socket.create_connection(address, timeout=120)
    connection.sendall(
        f"POST {route} HTTP/1.1\r\nHost: {address[0]}\r\nContent-Type: application/json\r\n"
        f"Content-Length: {len(body)}\r\nExpect: 100-continue\r\n\r\n".encode()
    )
    assert connection.recv(100).startswith(b"HTTP/1.1 100 ")
    return connection, body


def finish_request(connection, body):
    with connection, HTTPResponse(connection) as reply:
        connection.sendall(body)
        reply.begin()
        return reply.status, json.load(reply)


def is_refusing(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) != 0


def test_requests_in_flight_finish_and_fits_resume(new_store, tmp_path):
    # One attempt, since a shutdown is not the fit's fault.
    settings = new_store() | {"with_worker": True, "fit_attempts": 1}
    with Server(tmp_path, **settings) as server:
        ready = server.fit(table(10), **PLAIN)
        before = server.predict(ready, ASKED)
        address = server.base_url.host, server.base_url.port
        forecast = begin_request(address, "/predict", {"model": ready["id"], "rows": ASKED})
        upload = begin_request(address, "/models?wait=3600", {"target": "y", "rows": table(10)})
        running, queued = start_long_fit(server), submit(server, table(10))
        processes = server.workers()

        commands = list(filter(None, (server.worker, server)))
        for command in commands:
            command.process.terminate()
        until(lambda: is_refusing(address))
        status, reply = finish_request(*forecast)
        assert (status, reply["predictions"]) == (200, before)
        status, late = finish_request(*upload)
        assert (status, late["status"]) == (202, "queued")
        until(lambda: all(command.process.poll() is not None for command in commands))
        until(lambda: all(map(is_gone, processes)))
    assert "Traceback" not in server.log

    with Server(tmp_path, **settings) as server:
        for model in (running, queued, late):
            assert server.outcome(model)["status"] == "ready"
