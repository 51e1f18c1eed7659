import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import sqlalchemy as sa

from gpengine_service.store.tables import receipts
from tests.service.harness import CURVE, PLAIN, codes, errors_of

CSV = "x,y\n1,2.1\n2,3.9\n3,5.2\n4,5.8\n"
MORE = {"rows": [{"x": 7, "y": 3.0}]}


@pytest.fixture
def name():
    return f"keyed-{uuid.uuid4().hex[:8]}"


def post(server, key, route="/models", wait=120, **body):
    return server.post(route, params={"wait": wait}, headers={"Idempotency-Key": key}, **body)


def table(name):
    return {"name": name, "target": "y", "rows": CURVE} | PLAIN


def count(server, name):
    return len(server.get("/models", params={"name": name}).json()["items"])


def test_a_retry_of_a_form_replays_the_first_reply(server, twin, name):
    form = {"files": {"file": CSV}, "data": {"name": name, "target": "y"} | PLAIN}
    first, again = post(server, name, **form), post(twin, name, **form)
    assert first.request.headers["content-type"] != again.request.headers["content-type"]
    assert (again.status_code, again.json()) == (201, first.json())
    assert again.headers["location"] == first.headers["location"]
    assert [r.headers.get("idempotent-replayed") for r in (first, again)] == [None, "true"]
    assert count(server, name) == 1


def test_the_reply_is_replayed_whatever_became_of_the_model(server, name):
    first = post(server, name, wait=0, json=table(name))
    server.outcome(first.json())
    again = post(server, name, json=table(name))
    assert (again.status_code, again.json()) == (202, first.json())
    server.delete(first.headers["location"])
    again = post(server, name, json=table(name))
    assert (again.status_code, again.json()["id"]) == (202, first.json()["id"])
    assert (again.json()["features"], codes(again.json()["warnings"])) == ([], ["model_deleted"])
    assert count(server, name) == 0


def test_retries_at_once_make_one_model(server, twin, name):
    with ThreadPoolExecutor(8) as pool:
        for route, body, versions in (
            ("/models", table(name), 1),
            (f"/models/{name}/observations", MORE, 2),
        ):
            sent = [
                pool.submit(post, s, route + name, route, json=body) for s in (server, twin) * 4
            ]
            replies = [each.result() for each in sent]
            assert {(r.status_code, r.json()["version"]) for r in replies} == {(201, versions)}
            assert count(server, name) == versions
    assert len(server.table(name)) == 7


def test_an_import_is_made_once(server, viability, name):
    form = {"files": {"file": server.get("/models/viability/artifact").content}}
    first, again = (post(server, name, "/models/import", **form) for _ in range(2))
    assert (again.status_code, again.json()) == (201, first.json())


def test_a_key_serves_one_request(server, name):
    post(server, name, json=table(name))
    for route, body in (
        ("/models", table(name) | {"seed": 1}),
        ("/models", table(name) | {"rows": CURVE[1:]}),
        (f"/models/{name}/observations", MORE),
    ):
        reply = post(server, name, route, json=body)
        assert codes(errors_of(reply, 422)) == ["idempotency_key_reused"]
    assert count(server, name) == 1


def test_a_refused_request_leaves_its_key_free(server, name):
    errors_of(post(server, name, json=table(name) | {"target": "absent"}), 422)
    assert post(server, name, json=table(name)).status_code == 201


def test_a_key_expires(server, name):
    post(server, name, json=table(name))
    with server.open_database() as database, database.transaction() as connection:
        this_key = receipts.c.key == name
        expiry = connection.scalar(sa.select(receipts.c.expires_at).where(this_key))
        connection.execute(
            receipts.update().where(this_key).values(expires_at=expiry - timedelta(days=1))
        )
    assert post(server, name, json=table(name) | {"seed": 1}).json()["version"] == 2


def test_a_key_is_any_short_text(server, name):
    assert post(server, "'; é %s".encode(), json=table(name)).status_code == 201
    (error,) = errors_of(post(server, "k" * 256, json=table(name)), 422)
    assert error["field"] == "Idempotency-Key"
