import hashlib

import pytest
import sqlalchemy as sa

from gpengine_service.errors import UnavailableError
from gpengine_service.store import ModelStore
from gpengine_service.store.audit import AuditStore
from gpengine_service.store.tables import audit
from tests.service.harness import CURVE, PLAIN, Server, codes, errors_of
from tests.service.keyed import trail


def test_a_models_whole_life_stays_in_the_trail(server):
    name = "audité"
    body = {"rows": CURVE, "target": "y", "name": name} | PLAIN
    first = server.post("/models", json=body, headers={"X-Request-ID": "life-1"}).json()
    second = server.observe(name, [{"x": 7, "y": 3.0}]).json()
    saved = server.get(f"/models/{name}/artifact").content
    server.post("/models/import", files={"file": saved}, data={"name": name})
    server.point(name, "live", 1)
    server.point(name, "live", 2)
    refused = [
        server.delete(f"/models/{name}@2"),
        server.point(name, "live", 9),
        server.delete(f"/models/{name}/aliases/absent"),
        server.upload(CURVE, "x", name=name),
    ]
    assert [reply.status_code for reply in refused] == [409, 404, 404, 409]
    server.delete(f"/models/{name}/aliases/live")
    server.delete(f"/models/{name}@1")

    entries = trail(server, name=name)
    grown = {"n_rows": 7, "data_sha256": second["data_sha256"]}
    assert [(e["action"], e["model"]["version"], e["details"]) for e in entries] == [
        ("train", 1, {"n_rows": 6, "data_sha256": first["data_sha256"]}),
        ("add_rows", 2, grown | {"parent_version": 1}),
        ("download", 2, {"what": "artifact"}),
        ("import", 3, grown),
        ("promote", 1, {"alias": "live", "previous_version": None}),
        ("promote", 2, {"alias": "live", "previous_version": 1}),
        ("remove_alias", 2, {"alias": "live"}),
        ("delete", 1, {"status": "ready"}),
    ]
    assert {entry["actor"] for entry in entries} == {"anonymous"}
    assert len({entry["request_id"] for entry in entries}) == len(entries)

    assert trail(server, request_id="life-1") == entries[:1]
    assert trail(server, model_id=first["id"]) == [entries[k] for k in (0, 4, 7)]
    assert trail(server, name=name, action="promote", version=2) == [entries[5]]
    assert trail(server, name=name, actor="key:nobody") == []
    since, until = entries[1]["time"], entries[4]["time"]
    assert trail(server, name=name, since=since, until=until) == entries[1:4]
    assert trail(server, name=name, until=until.replace("Z", "+05:00")) == []

    page, paged = server.get("/audit", params={"name": name, "limit": 2, "since": since}), []
    while following := page.json()["next"]:
        paged += page.json()["items"]
        server.point(name, "later", 2)
        page = server.get(following)
    assert (paged + page.json()["items"])[::-1] == entries[1:]


@pytest.mark.parametrize(
    "query",
    [
        "actor=%00",
        "action=fly",
        "version=2147483648",
        "since=0001-01-01T00:00:00%2B23:00",
        "until=soon",
        "model_id=1",
        "request_id=%00",
    ],
)
def test_a_bad_filter_is_refused(server, query):
    assert codes(errors_of(server.get(f"/audit?{query}"), 422)) == ["invalid_field"]


def test_the_database_refuses_to_change_an_entry(database):
    ModelStore(database).add("kept", {}, artifact=b"saved")
    (entry,) = AuditStore(database).newest(10)
    other = "INSERT OR REPLACE INTO audit SELECT * FROM audit"
    other = "TRUNCATE audit" if database.is_remote else other
    for change in (audit.update().values(actor="someone"), audit.delete(), sa.text(other)):
        with pytest.raises(UnavailableError) as refusal, database.transaction() as connection:
            connection.execute(change)
        assert "append-only" in str(refusal.value.__cause__)
    assert AuditStore(database).newest(10) == [entry]


def hide_the_trail(database):
    with database.transaction() as connection:
        connection.exec_driver_sql("ALTER TABLE audit RENAME TO hidden")


@pytest.mark.slow
def test_predictions_are_recorded_if_asked_and_nothing_goes_unrecorded(store_settings, tmp_path):
    with Server(tmp_path, with_worker=True, audit_predictions=True, **store_settings) as server:
        model = server.fit(CURVE, name="curve", **PLAIN)
        replies = [
            server.ask("curve", [{"x": 2}]),
            server.post("/predict?model=curve", content="x\n2\n", headers={"Accept": "text/csv"}),
            server.ask("curve", [{"x": 2}], "/samples"),
            server.post("/suggest", json={"model": "curve"}),
            server.post("/solve", json={"model": "curve", "column": "x", "value": 4}),
            server.post("/compare", json={"model": "curve", "a": {"x": 2}, "b": {"x": 3}}),
        ]
        assert server.ask("curve", [{"x": "two"}]).status_code == 422
        _, *entries = trail(server)
        actions = ["predict", "predict", "sample", "suggest", "solve", "compare"]
        assert [entry["action"] for entry in entries] == actions
        for entry, reply in zip(entries, replies, strict=True):
            digest = hashlib.sha256(reply.content).hexdigest()
            assert entry["details"] == {"ref": "curve", "reply_sha256": digest}
            assert entry["request_id"] == reply.headers["X-Request-ID"]
            assert entry["model"] == {"id": model["id"], "name": "curve", "version": 1}

        with server.open_database() as database:
            hide_the_trail(database)
        refused = [
            server.ask("curve", [{"x": 2}]),
            server.post("/suggest", json={"model": "curve"}),
            server.upload(CURVE, name="curve"),
            server.point("curve", "live", 1),
            server.delete("/models/curve@1"),
        ]
        assert [reply.status_code for reply in refused] == [503] * 5
        assert server.get("/models").json()["items"] == [model]
