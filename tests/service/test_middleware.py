"""What holds for every request, on a service with no key."""

import re

import pytest

from gpengine_service.api.middleware.scopes import SCOPES
from tests.service.harness import CURVE, PLAIN, Server, codes, errors_of
from tests.service.keyed import trail


@pytest.fixture(scope="module")
def keyless(tmp_path_factory):
    hosts = "gp.lab.example, Portal.example:8443"
    with Server(tmp_path_factory.mktemp("keyless"), allowed_hosts=hosts) as server:
        server.fit(CURVE, name="curve", **PLAIN)
        yield server
    assert "Traceback" not in server.log, server.log


@pytest.mark.parametrize(
    ("host", "origin", "code"),
    [
        ("localhost:8000", None, None),
        ("[::1]:8000", "http://[::1]:8000", None),
        ("LOCALHOST:9", "http://localhost:9", None),
        ("gp.lab.example", "https://gp.lab.example", None),
        ("127.0.0.1:8000", "https://portal.example:8443", None),
        ("rebound.example:8000", "http://rebound.example:8000", "foreign_host"),
        ("localhost.example", None, "foreign_host"),
        ("127.0.0.1.example", None, "foreign_host"),
        ("other.example@localhost", None, "foreign_host"),
        ("[", None, "foreign_host"),
        ("localhost:8000", "https://other.example", "foreign_origin"),
        ("localhost:8000", "http://localhost:3000", "foreign_origin"),
        ("localhost:8000", "http://gp.lab.example.other.example", "foreign_origin"),
        ("localhost:8000", "null", "foreign_origin"),
        ("localhost:8000", "http://[", "foreign_origin"),
    ],
)
def test_a_web_page_cannot_drive_it(keyless, host, origin, code):
    headers = {"Host": host} | ({"Origin": origin} if origin else {})
    body = {"model": "curve", "rows": [{"x": 2}]}
    for reply in (
        keyless.post("/predict", json=body, headers=headers),
        keyless.get("/docs", headers=headers),
    ):
        if code:
            assert codes(errors_of(reply, 403)) == [code]
        else:
            assert reply.status_code == 200


@pytest.mark.parametrize(
    ("headers", "code"),
    [({"Host": "rebound.example"}, "foreign_host"), ({"Origin": "null"}, "foreign_origin")],
)
def test_no_route_is_left_out_of_those_checks(keyless, headers, code):
    for method, path in map(str.split, SCOPES):
        reply = keyless.request(method, re.sub(r"\{\w+\}", "curve", path), headers=headers)
        assert codes(errors_of(reply, 403)) == [code], path


@pytest.mark.parametrize("route", ["/predict", "/samples"])
def test_a_forecast_has_a_request_id_and_names_its_version(keyless, route):
    replies = [keyless.ask("curve", [{"x": 2}], route) for _ in range(2)]
    ids = [reply.json()["request_id"] for reply in replies]
    assert ids == [reply.headers["X-Request-ID"] for reply in replies]
    assert len(set(ids)) == 2
    model = keyless.get("/models/curve").json()
    assert replies[0].json()["model"] == {"id": model["id"], "name": "curve", "version": 1}
    assert [entry["action"] for entry in trail(keyless)] == ["train"]


@pytest.mark.parametrize(
    ("given", "is_kept"),
    [
        (b"lims:run-7.a_1", True),
        (b"a" * 128, True),
        (b"a" * 129, False),
        (b'a" level="error', False),
        (b"=1+1", False),
        (b"-1", False),
        (b"\xff", False),
        (b"id-gpe_0123", False),
    ],
)
def test_a_clients_id_is_kept_only_if_harmless(keyless, given, is_kept):
    answered = keyless.get("/nowhere", headers={"X-Request-ID": given}).headers["X-Request-ID"]
    assert answered == given.decode() if is_kept else len(bytes.fromhex(answered)) == 16


@pytest.mark.parametrize(
    ("path", "allowed"),
    [
        ("/models", "GET, POST"),
        ("/models/curve", "DELETE, GET"),
        ("/models/import", "POST"),
        ("/models/curve/aliases/live", "DELETE, PUT"),
        ("/predict", "POST"),
    ],
)
def test_a_405_lists_every_method_of_the_path(keyless, path, allowed):
    reply = keyless.patch(path)
    assert codes(errors_of(reply, 405)) == ["method_not_allowed"]
    assert reply.headers["Allow"] == allowed


def test_a_trailing_slash_is_redirected(keyless):
    assert keyless.get("/models/").headers["Location"] == f"{keyless.url}/models"
